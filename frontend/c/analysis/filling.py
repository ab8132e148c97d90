"""Finds the local arrays that are written from the start upwards, and only read where written."""

from __future__ import annotations

from collections import defaultdict

from merger.frontend.c import ir
from merger.frontend.c.analysis import spans
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, bit_set, members
from merger.frontend.c.analysis.ranges import Ranges
from merger.frontend.c.analysis.spans import Span

_Leads = dict[object, int]
"""The first `value + lead` elements are written, for each value. The value of None is zero."""
_Form = tuple[object, int]
"""A value plus a constant."""


def filled_arrays(cfgs: dict[ir.Function, Cfg], aliases: Aliases, ranges: Ranges) -> int:
    """A bit set of storages."""
    arrays = ~aliases.escaped & bit_set(x.number for x in aliases.storages if _is_array(x.origin))
    reads: dict[int, set[int]] = defaultdict(set)
    for function, step in aliases.steps if arrays else ():
        if read := aliases.read(step):
            reads[read].add(aliases.storage_of[function].number)
    readers: dict[int, int] = defaultdict(int)
    for read, numbers in reads.items():
        functions = bit_set(numbers) if read & arrays else 0
        for number in members(read & arrays):
            readers[number] |= functions
    filled = 0
    for number, functions in readers.items():
        storage = aliases.storages[number]
        assert isinstance(storage.origin, ir.Allocate) and storage.owner
        array = _Array(storage.origin, cfgs[storage.owner], aliases, ranges, functions)
        # After a jump into its scope, one variable stands for the objects of several storages.
        if aliases.targets(storage.origin.result) == storage.bit:
            filled |= storage.bit * array.is_read_where_written()
    return filled


def _is_array(origin: object) -> bool:
    match origin:
        case ir.Allocate(shape=ir.Array(ir.Scalar(), int())):
            return True
    return False


def _common(old: _Leads, new: _Leads) -> _Leads:
    """A lead that shrinks falls to zero, and then away, so that a loop is soon settled."""
    shared = {key: lead for key, lead in old.items() if key in new}
    kept = {key: lead for key, lead in shared.items() if new[key] >= lead}
    fallen = {key: 0 for key in shared if new[key] >= 0}
    return fallen | kept | {None: min(old[None], new[None])}


class _UnwrittenRead(Exception):
    pass


class _Array:
    def __init__(
        self,
        made: ir.Allocate,
        cfg: Cfg,
        aliases: Aliases,
        ranges: Ranges,
        readers: int,
    ) -> None:
        """`readers` are the storages of the functions that may read it."""
        assert isinstance(made.shape, ir.Array) and made.shape.count is not None
        self._made, self._width, self._count = made, made.shape.element.size, made.shape.count
        self._cfg, self._aliases, self._ranges, self._readers = cfg, aliases, ranges, readers
        self._bit = aliases.storage_of[made].bit

    def is_read_where_written(self) -> bool:
        """Follows every way from the allocation until the array is full or dead."""
        known: dict[ir.Block, _Leads] = {}
        first = next(block for block in self._cfg.flow.graph if self._made in block.instructions)
        try:
            pending = self._walk(first, first.instructions.index(self._made) + 1, {None: 0})
            while pending:
                block, leads = pending.pop()
                if block in known and (leads := _common(known[block], leads)) == known[block]:
                    continue
                known[block] = leads
                pending += self._walk(block, 0, leads.copy())
        except _UnwrittenRead:
            return False
        return True

    def _walk(self, block: ir.Block, start: int, leads: _Leads) -> list[tuple[ir.Block, _Leads]]:
        """A variable is the key for its value at the start, and a step for its result."""
        forms: dict[ir.Operand, _Form] = {}
        elements: dict[ir.Operand, tuple[_Form, int]] = {self._made.result: ((None, 0), 0)}
        """For each pointer to an element: its index, and the most that this can be."""
        tests: dict[ir.Operand, tuple[str, _Form, int]] = {}

        def form_of(item: ir.Operand) -> _Form:
            if isinstance(item, ir.Constant):
                return None, item.value
            return forms.get(item, (item, 0))

        for step in block.instructions[start:]:
            known, form, element, test = self._ranges.operands(step), None, None, None
            match step, known:
                case ir.Release(), _ if step.pointer is self._made.result:
                    return []
                case ir.Store(), _ if step.pointer in elements:
                    (key, offset), _ = elements[step.pointer]
                    if step.value.type.size == self._width and leads.get(key) == offset:
                        leads[key] += 1
                    if leads[None] >= self._count:
                        return []
                case ir.Load(), _ if step.pointer in elements:
                    (key, offset), most = elements[step.pointer]
                    written = most < leads[None] or offset < leads.get(key, offset)
                    if not written or step.result.type.size > self._width:
                        raise _UnwrittenRead
                case ir.Offset(), [_, Span(high=most)] if step.pointer is self._made.result:
                    element = (form_of(step.index), most) if step.scale == self._width else None
                case ir.Move(), [Span() as a] if step.value.type.kind == "int":
                    form = form_of(step.value) if spans.fits(a, step.result) else None
                case ir.Binary(operator="+" | "-", right=ir.Constant()), [Span() as a, Span() as b]:
                    exact = spans.exact(step.operator, a, b)
                    if step.result.type.signed or spans.fits(exact, step.result):
                        key, offset = form_of(step.left)
                        form = key, offset + (b.low if step.operator == "+" else -b.low)
                case ir.Compare(), [_, Span(low=least)] if step.left.type.kind == "int":
                    test = step.operator, form_of(step.left), least
                case _ if self._may_read(step):
                    raise _UnwrittenRead
            if (result := ir.result_of(step)) and step is not self._made:
                forms[result] = form or (step, 0)
                elements.pop(result, None), tests.pop(result, None)
                elements |= {result: element} if element else {}
                tests |= {result: test} if test else {}

        onward = []
        for side, target in enumerate(block.successors):
            prefix = leads[None]
            if isinstance(block.terminator, ir.Branch) and block.terminator.condition in tests:
                operator, (key, offset), least = tests[block.terminator.condition]
                holding = spans.NEGATED[operator] if side else operator
                if holding in (">", ">=", "==") and key in leads:
                    prefix = max(prefix, least + (holding == ">") - offset + leads[key])
            after: _Leads = {None: prefix}
            for variable in self._cfg.named(self._cfg.live[target]):
                key, offset = form_of(variable)
                if key in leads and variable.type.kind == "int":
                    after[variable] = leads[key] - offset
            if prefix < self._count:
                onward.append((target, after))
        return onward

    def _may_read(self, step: Step) -> bool:
        aliases = self._aliases
        return bool(aliases.may_run(step) & self._readers or aliases.read(step) & self._bit)
