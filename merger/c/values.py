"""C values as terms, and the cells that hold variables."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from merger.debugger.c.records import Observed, Pointer
from merger.engine.cells import Cell
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.term import FALSE, Term, constant


def word(value: int) -> Term:
    return constant(value, 64)


NO_OBJECT = ZERO = word(0)


class Value(NamedTuple):
    """A pointer is its offset in `term` and its object's name in `tag`. An integer or a byte that
    was copied from a pointer keeps the tag. A float is its bits."""

    term: Term
    tag: Term = NO_OBJECT
    unset: Term | None = None
    """A mask of the bits that the program has not initialised, if there can be any."""

    @property
    def parts(self) -> tuple[Term, Term]:
        return self.term, self.tag

    @property
    def is_unset(self) -> Term:
        return FALSE if self.unset is None else op.nonzero(self.unset)

    @property
    def mask(self) -> Term:
        if self.unset:
            return self.unset
        return constant(0, self.term.sort) if self.term.sort > 0 else arrays.filled(constant(0, 8))

    def resized(self, bits: int) -> Value:
        return Value(
            op.resize(self.term, bits), self.tag, self.unset and op.resize(self.unset, bits)
        )

    def when(self, condition: Term) -> Value:
        """This pointer, or else a null pointer."""
        return Value(op.ite(condition, self.term, ZERO), op.ite(condition, self.tag, ZERO))


def value_of(seen: Observed, bits: int) -> Value:
    if isinstance(seen, Pointer):
        return Value(word(seen.offset), word(seen.name))
    return Value(constant(seen, bits))


class Slot(NamedTuple):
    """The cells of a value. One that can never come from a pointer has no `tag`, and one that is
    always initialised has no `unset`."""

    term: Cell
    tag: Cell | None
    unset: Cell | None


def new_slot(
    name: str, initial: Value, tagged: bool, origin: Cell | None, signed: bool, place: Hashable = ()
) -> Slot:
    """`place` tells it from the other slots of its origin."""

    def cell(part: str, label: str, term: Term) -> Cell:
        identity = (
            None if origin and not origin.identity else (part, place, origin and origin.identity)
        )
        return Cell(label, term, origin, signed and part == "term", identity)

    return Slot(
        cell("term", f"offset({name})" if tagged else name, initial.term),
        cell("tag", f"object({name})", initial.tag) if tagged else None,
        cell("unset", f"unset({name})", initial.unset) if initial.unset else None,
    )


class Variables:
    """A key includes the call stack, so the depth of a frame is enough to tell it from others."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._slots: dict[tuple[ir.Variable, int], Slot] = {}
        wide = constant(0, 128)
        self.returned = new_slot("result", Value(wide, ZERO, wide), True, None, False, "result")
        """Holds a function's result on its way to the caller."""
        self.blind = Cell("blind to uninitialised memory", FALSE, identity="blind")
        self.transient: set[ir.Variable] = set()
        """Temporaries that are used up before any decision can come. They need no equations."""
        self._numbers: dict[ir.Variable, int] = {}
        for cfg in plan.cfgs.values():
            for variable in cfg.variables:
                self._numbers.setdefault(variable, len(self._numbers))
            lasting = 0
            for block in cfg.function.blocks:
                for step, live in cfg.live_after(block):
                    if step is block.terminator:
                        lasting |= live | cfg.live[block]
                    elif isinstance(step, ir.Call) and plan.aliases.callees(step):
                        lasting |= live & ~(cfg.bit[step.result] if step.result else 0)
            temporaries = {each for each in cfg.variables if each.temporary}
            self.transient |= temporaries.difference(cfg.named(lasting))

    def slot(self, variable: ir.Variable, depth: int) -> Slot:
        if (variable, depth) not in self._slots:
            name = f"`{variable.name}`" if variable.temporary else variable.name
            tagged = bool(self._plan.aliases.targets(variable))
            zero = constant(0, variable.type.bits)
            initial = Value(zero, ZERO, zero if self._plan.unset.has(variable) else None)
            place = self._numbers[variable], depth
            slot = new_slot(name, initial, tagged, None, variable.type.signed, place)
            self._slots[variable, depth] = slot
        return self._slots[variable, depth]
