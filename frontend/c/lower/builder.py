"""The function that is being built: its blocks, its variables and the current position."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Concatenate, NamedTuple, ParamSpec

from merger.frontend.c import ir
from merger.frontend.c.lower import shapes
from merger.frontend.c.lower.code import Code
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.syntax.tokens import Span, Token, UnsupportedError, span_of
from merger.frontend.source import Position

NOTHING = ir.Constant(0, ir.INT)
"""The value of an expression of type void."""
P = ParamSpec("P")


class Window(NamedTuple):
    """`array` has `length` elements of `each` bytes, from `start` on."""

    array: tree.Expression
    length: int
    each: int
    start: ir.Operand


class Builder(ABC):
    """Code after a terminator goes to a fresh block, which `finish` drops if nothing reaches it.

    Places and calls hold expressions, and those hold statements. The abstract methods are the ways
    back up, so that imports go one way.
    """

    def __init__(self, symbols: Symbols, function: ir.Function, body: tree.Body) -> None:
        self.symbols, self.function, self.body = symbols, function, body
        self.frame = body.frame
        self.statement = (0, 0)
        self.slots: dict[tree.Slot, ir.Operand] = {}
        self.labels: defaultdict[tree.Label, ir.Block] = defaultdict(ir.Block)
        self.dispatchers: dict[tree.Frame, tuple[ir.Variable, ir.Block]] = {}
        """Where a computed goto in each frame puts its target, and where it goes on."""
        self.windows: dict[tree.Expression, Window] = {}
        """For the addresses of arrays that were lowered so far."""
        self.accessed: set[tree.Expression] = set()
        """Pointer arithmetic whose result is accessed at once, which checks it."""
        self.alignments: defaultdict[ir.Operand, ir.Alignment] = defaultdict(ir.Alignment)
        """What the latest access through each pointer asks of it. The value of an aggregate is
        only that pointer, and is copied later."""
        self.exposed: set[ir.Operand] = set()
        """The values of structs into which the current statement has made a pointer."""
        self.declared: Counter[tree.Frame] = Counter()
        """The bytes of each frame's locals."""
        self.kept: set[ir.Block] = set()
        """Blocks that enter a loop. Their jumps have the position of its condition."""
        self.exit = ir.Block()
        self.returned: ir.Variable | None = None
        """Holds the result, or points at where an aggregate result goes."""
        self.variables: dict[tree.Local, ir.Variable] = {}
        self._positions: dict[tuple[Token, tuple[int, int]], Position] = {}
        self._starts: dict[ir.Block, Position] = {}
        self._entry = self.block = ir.Block()
        self._prologue: list[ir.Instruction] = []
        self._awaited: list[ir.Block] = []
        self._refused_before: dict[ir.Block, UnsupportedError] = {}

    @abstractmethod
    def value(self, node: tree.Expression) -> ir.Operand: ...

    @abstractmethod
    def initialize(self, node: tree.Initialize) -> None: ...

    @abstractmethod
    def statement_expression(self, node: tree.Statements) -> ir.Operand: ...

    def at(self, span: Span) -> Position:
        first, last = statement = self.statement
        if not first <= (line := span.at.line.number) <= last:
            statement = line, line
        if not (position := self._positions.get(key := (span.at, statement))):
            position = self._positions[key] = span.position(statement)
        return position

    def is_users(self, span: Span) -> bool:
        return not (self.function.synthetic or span.at.line.system)

    def begin(self, span: Span) -> None:
        """Notes that something the user wrote begins here, in case a branch leads to it."""
        if self.block not in self._starts:
            self._starts[self.block] = self.at(span_of(span.first))

    def emit(self, instruction: ir.Instruction) -> None:
        self.block.instructions.append(instruction)

    def code(self, span: Span) -> Code:
        """It lasts until the block ends."""
        return Code(self.block.instructions, self.at(span), span.text)

    @contextmanager
    def initialising(self) -> Iterator[None]:
        """Around straight-line code that gives an object its first value."""
        start = len(self.block.instructions)
        yield
        self.function.initialisers.update(self.block.instructions[start:])

    def end(self, terminator: ir.Terminator) -> None:
        self.block.terminator = terminator
        self._awaited += self.block.successors
        self.block = ir.Block()

    def jump(self, target: ir.Block, span: Span) -> None:
        self.end(ir.Jump(self.at(span), target))

    def branch(self, condition: ir.Variable, then: ir.Block, other: ir.Block, span: Span) -> None:
        at = self.at(span)
        self.end(ir.Branch(at, condition, then, other, at, at))

    @contextmanager
    def if_equal(self, left: ir.Operand, right: ir.Operand, name: Span, at: Span) -> Iterator[None]:
        """A hidden branch, around code that ends in a jump."""
        hit, miss, position = ir.Block(), ir.Block(), self.at(at)
        same = Code(self.block.instructions, position, name.text).compute(left, "==", right)
        self.end(ir.Branch(position, same, hit, miss, position, position, hidden=True))
        self.block = hit
        yield
        self.block = miss

    def refuse(self, error: UnsupportedError) -> None:
        self.emit(ir.Refuse(error.at, error.what))
        self.end(ir.Unreachable(error.at))
        self._refused_before |= dict.fromkeys(self._awaited, error)
        self._awaited.clear()

    def variable(self, local: tree.Local) -> ir.Variable:
        """Holds the local, or its address if it is in memory."""
        if local not in self.variables:
            name, is_array = local.name, isinstance(local.type, types.Array)
            self.variables[local] = (
                ir.Variable(name if is_array else f"&{name}", ir.POINTER, temporary=True)
                if local.in_memory
                else ir.Variable(name, shapes.scalar(local.type), temporary=local.hidden)
            )
        return self.variables[local]

    def temporary(
        self, type_: ir.Scalar, span: Span, into: ir.Variable | None = None
    ) -> ir.Variable:
        """`into` if it has this type, or else a new variable."""
        if into is not None and into.type == type_:
            return into
        return ir.Variable(span.text, type_, temporary=True)

    def define(
        self,
        span: Span,
        type_: ir.Scalar,
        into: ir.Variable | None,
        kind: Callable[Concatenate[Position, ir.Variable, P], ir.Instruction],
        *rest: P.args,
        **named: P.kwargs,
    ) -> ir.Variable:
        """Emits an instruction of this `kind`, and gives its result."""
        result = self.temporary(type_, span, into)
        self.emit(kind(self.at(span), result, *rest, **named))
        return result

    def convert(
        self,
        value: ir.Operand,
        type_: ir.Scalar,
        span: Span,
        into: ir.Variable | None = None,
        implicit: bool = False,
    ) -> ir.Operand:
        if value.type == type_:
            return value
        if isinstance(value, ir.Constant) and "float" not in (value.type.kind, type_.kind):
            return ir.Constant(types.wrap(value.value, type_.bits, type_.signed), type_)
        return self.define(span, type_, into, ir.Move, value, implicit and self.is_users(span))

    def offset(
        self,
        pointer: ir.Operand,
        index: ir.Operand,
        scale: int,
        span: Span,
        into: ir.Variable | None = None,
        kept: bool = False,
    ) -> ir.Operand:
        if isinstance(index, ir.Constant):
            distance = index.value * scale
            if not distance:
                return pointer
            if isinstance(pointer, ir.Address) and abs(distance) < 1 << 31:
                return ir.Address(pointer.symbol, pointer.offset + distance)
        kept = kept and self.is_users(span)
        return self.define(span, ir.POINTER, into, ir.Offset, pointer, index, scale, kept)

    def moved(self, pointer: ir.Operand, distance: int, span: Span) -> ir.Operand:
        return self.offset(pointer, ir.Constant(distance, ir.LONG), 1, span)

    def copy(self, target: ir.Operand, source: ir.Operand, size: int, span: Span) -> None:
        if size:
            wanted = self.alignments[target], self.alignments[source]
            self.emit(ir.Copy(self.at(span), target, source, size, *wanted))

    def allocation(self, name: str, type_: types.Type, span: Span) -> ir.Allocate:
        """An object that the user did not declare. The caller emits the instruction."""
        pointer = ir.Variable(f"&{name}", ir.POINTER, temporary=True)
        size = ir.Constant(types.size_of(type_), ir.SIZE)
        alignment = types.alignment_of(type_)
        return ir.Allocate(self.at(span), pointer, name, shapes.shape(type_), size, alignment)

    def scratch(self, type_: types.Type, span: Span) -> ir.Variable:
        """Room for an aggregate value. It lasts as long as the function, because an expression
        has no scope that every path through it enters and leaves."""
        allocation = self.allocation(span.text, type_, span)
        self._prologue.append(allocation)
        return allocation.result

    @contextmanager
    def full_expression(self, span: Span) -> Iterator[None]:
        """Ends the life of each `exposed` value with its statement, unless that has branches."""
        around, self.exposed = self.exposed, set()
        block, start = self.block, len(self.block.instructions)
        yield
        for step in self._prologue[:] if self.exposed and self.block is block else ():
            if isinstance(step, ir.Allocate) and step.result in self.exposed:
                self._prologue.remove(step)
                block.instructions.insert(start, step)
                self.emit(ir.Release(self.at(span), step.result))
        self.exposed = around

    def finish(self) -> None:
        # A refusal in one arm of `?:`, `&&` or `||` leaves the rest of the expression unwritten.
        for block, error in list(self._refused_before.items()):
            if not hasattr(block, "terminator"):
                self.block = block
                self.refuse(error)
        self._entry.instructions[:0] = self._prologue
        blocks = reachable(self._entry)
        start_of = _past_jumps(lambda block: block not in self._starts)
        for block in blocks:
            if isinstance(branch := block.terminator, ir.Branch):
                sides = map(start_of, block.successors)
                starts = (self._starts.get(side) or side.terminator.at for side in sides)
                branch.then_at, branch.otherwise_at = starts
        _skip_empty_blocks(blocks, self.kept)
        _join_straight_lines(reachable(self._entry))
        self.function.blocks = reachable(self._entry)


def reachable(entry: ir.Block) -> list[ir.Block]:
    """In reverse postorder, with the `then` side of a branch first."""
    order = []
    seen = {entry}
    stack = [(entry, list(entry.successors))]
    while stack:
        block, pending = stack[-1]
        if not pending:
            order.append(block)
            stack.pop()
        elif (successor := pending.pop()) not in seen:
            seen.add(successor)
            stack.append((successor, list(successor.successors)))
    return order[::-1]


def _past_jumps(is_passed: Callable[[ir.Block], bool]) -> Callable[[ir.Block], ir.Block]:
    """Finds where a chain of jumps leads, and walks each chain only once."""
    destinations: dict[ir.Block, ir.Block] = {}

    def destination(block: ir.Block) -> ir.Block:
        passed = []
        while block not in destinations:
            destinations[block] = block  # also ends the walk in an empty loop
            passed.append(block)
            if is_passed(block) and isinstance(block.terminator, ir.Jump):
                block = block.terminator.target
        destinations.update(dict.fromkeys(passed, destinations[block]))
        return destinations[block]

    return destination


def _skip_empty_blocks(blocks: list[ir.Block], kept: set[ir.Block]) -> None:
    destination = _past_jumps(lambda block: not block.instructions and block not in kept)
    for block in blocks:
        match step := block.terminator:
            case ir.Jump():
                step.target = destination(step.target)
            case ir.Branch():
                then, otherwise = destination(step.then), destination(step.otherwise)
                if then is not otherwise:
                    step.then, step.otherwise = then, otherwise


def _join_straight_lines(blocks: list[ir.Block]) -> None:
    entrances = Counter(successor for block in blocks for successor in block.successors)
    absorbed = set()
    for block in blocks:
        if block in absorbed:
            continue
        while isinstance(jump := block.terminator, ir.Jump) and entrances[jump.target] == 1:
            absorbed.add(jump.target)
            block.instructions += jump.target.instructions
            block.terminator = jump.target.terminator
