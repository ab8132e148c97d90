"""One event of a run: its operands, what it depends on, and its result."""

from __future__ import annotations

import marshal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from merger.debugger.python.protocol import FOUND, GUARDED, MADE, RAISED, Described, Event, Ref
from merger.debugger.python.session import Prefix
from merger.engine.cells import Cell
from merger.engine.trace import Trace
from merger.python import texts
from merger.python.heap import EXPOSED, OPAQUE_ARGS, PRIVATE, Contents, Heap
from merger.python.pure import Raised, Unmodelled
from merger.python.values import BOOL, FLOAT, INT, OBJECT, OPAQUE, UNTOUCHED, Place, Value, word
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term

DIVERGED = "the run diverged from what the engine predicted"
_FIRST_RANGE, _FEW_VALUES = 16, 4096
"""An int with more values than few is tried in doubling ranges, so that small ones come first."""
_FEW_ARGUMENTS = 8
"""With fewer values than this, a path for each costs less than the gap that fixing one leaves."""
LARGEST_WRITTEN = 10**sys.int_info.default_max_str_digits - 1
_LARGEST_WRITTEN_OUT = 10**40
"""Each length of a numeral is a path. This holds any int that is drawn by default."""
ORDINARY = 1 << 1023
"""A smaller limit, which the solver settles sooner."""


@dataclass
class Run:
    """What the steps of one run share."""

    trace: Trace
    heap: Heap
    place_of: Callable[[int], str]
    bug_at: Callable[[str, int], int]
    """The goal for an exception's class name at a site."""
    max_char: int
    every_path: bool
    last_own_site: int = 0
    max_int_bits: int = 128


def is_same(a: Described, b: Described) -> bool:
    return type(a) is type(b) and (a == b or (a != a and b != b))


class Step:
    """It is also the `Path` of the models. Nothing is known of what lies behind a Python step, so
    its guards belong to every goal."""

    goals = -1

    def __init__(self, run: Run, event: Event, resume: Prefix) -> None:
        self.run, self.event, self.resume = run, event, resume
        self.trace, self.heap, self.atoms = run.trace, run.heap, run.heap.atoms
        if event.blame < GUARDED and not run.last_own_site:  # a run has resumed inside a library
            run.last_own_site = ~event.blame
        self._site = run.last_own_site
        self._pinned: list[Term] = []
        self._contents: dict[int, Contents] = {}
        self._unborn = dict(event.news)
        self.doing = "an operation"
        """Names what runs for real, if a value has to be fixed for it."""
        self.needs_texts = False
        """Whether it looks into the texts that have only a recipe, so that they are written out."""

    @property
    def owns_opaque(self) -> bool:
        """A subclass has its own meaning for an OPAQUE value, with no recipes and no floats."""
        return type(self) is Step

    @property
    def where(self) -> str:
        return self.run.place_of(self._site)

    # Depending on concrete values

    def pin(self, term: Term) -> int:
        """The step depends on the value of a term. A symbolic one leaves the search incomplete."""
        folded = fold(term)
        if not folded.is_constant:
            self.fixed()
            return self.trace.value(term)
        if term is not folded:
            self.trace.require(op.equal(term, folded))
        self._pinned.append(folded)
        return int(folded.value)

    def fixed(self) -> None:
        self.trace.gap(f"{self.doing} ran for real, so the values that it took were fixed")

    def consume(self, value: Value) -> None:
        if value.kind == OPAQUE:
            self.fixed()
        for term in value.terms:
            if value.kind == FLOAT or fold(term).is_constant or not self._settle(value.kind, term):
                self.pin(term)

    def _settle(self, kind: int, term: Term) -> bool:
        """Whether a symbolic value need not be fixed: the path leaves it no choice, or it has so
        few that each becomes a path."""
        now = self.trace.value(term)
        known = (TRUE if now else FALSE) if kind == BOOL else integers.number(now)
        same = (term if now else op.not_(term)) if kind == BOOL else op.equal(term, known)
        low, high = (0, 1) if kind == BOOL else integers.bounds(fold(term))
        if low is not None and high is not None and high - low < _FEW_ARGUMENTS:
            self.decide(same)
        elif not self.trace.proves(same):
            return False
        self._pinned.append(known)
        return True

    def pinned(self, cell: Cell) -> int:
        return self.pin(self.trace.read(cell))

    def digest(self) -> int:
        """A number for everything that the step has depended on."""
        event = self.event
        given = marshal.dumps((event.site, event.seen, [pin[1] for pin in event.pins]), 2)
        return self.atoms.number(None, (given, *self._pinned))

    def update(self, cell: Cell, change: Callable[[Any], Any]) -> None:
        """Changes the atom in a cell. Only a step that reads the new one depends on the old."""
        old = self.trace.read(cell)
        new = self.atoms.number(change(self.atoms.things[fold(old).value]))
        self.trace.assign(cell, op.ite(op.equal(old, fold(old)), word(new), word(new + 1)))

    # Places

    def load(self, place: Place) -> Value | None:
        kind = self.pinned(place.kind)
        if kind == UNTOUCHED:
            return None
        return Value(kind, tuple([self.trace.read(cell) for cell in place.cells(kind)]))

    def store(self, place: Place, value: Value) -> None:
        self.trace.assign(place.kind, word(value.kind))
        terms = (*value.terms, word(0))[:2] if value.kind == OPAQUE else value.terms
        for cell, term in zip(place.cells(value.kind), terms, strict=True):
            self.trace.assign(cell, term)

    def atom(self, value: Value) -> Any:
        return self.atoms.things[self.pin(value.terms[0])]

    def token(self, seen: Described) -> int:
        item = self.heap.object(*seen[:2])
        if item.name in self._unborn:
            self._introduce(item.name)
        return self.pinned(item.token)

    def contents(self, seen: Described) -> Contents:
        """The cells of an object, as they stand for its present state."""
        name, tag, _ = seen
        if name not in self._contents:
            item, world, token = self.heap.object(name, tag), None, self.token(seen)
            if token & 3 == OPAQUE_ARGS:
                self.trace.gap("the arguments of an exception were fixed")
            if token & EXPOSED or tag == "foreign":
                world = self.pinned(self.heap.world)
                self.pinned(self.heap.dirty)
            self._contents[name] = item.contents(world)
        return self._contents[name]

    def changing(self, seen: Described) -> Contents:
        contents = self.contents(seen)
        if contents.exposed:
            self.update(self.heap.dirty, lambda dirty: frozenset((*(dirty or ()), seen)))
        return contents

    def set_attribute(self, seen: Described, slot: Any, value: Value) -> None:
        contents = self.changing(seen)
        self.update(contents.written, lambda slots: tuple(dict.fromkeys((*(slots or ()), slot))))
        self.store(contents.place(slot), value)

    # Operands

    def resolve(self, ref: Ref, seen: Described) -> Value:
        found = None if ref is None else self._held(ref)
        return self.atoms.value(seen) if found is None else found

    def _held(self, ref: Ref) -> Value | None:
        if type(ref) is not tuple:
            return None if ref is None else self.load(self.heap.local((self.event.frame, ref)))
        if ref[0] == "at":
            return self.load(self.heap.local(ref[1:]))
        if ref[0] == "default":
            return self.load(self.contents(self.event.detail[2]).place(ref))
        owner = self._held(ref[1])
        if owner is None:
            return None
        contents = self.contents(self.atom(owner))
        if ref[0] != "item":
            return self.load(contents.place("__self__" if ref[0] == "self" else ref[2]))
        found = self.load(contents.place(ref[2]))
        if found is None:
            self.pinned(contents.owner.base)
        return found

    def operand(self, index: int) -> Value:
        return self.resolve(self.event.refs[index], self.event.seen[index])

    def operands(self) -> list[Value]:
        return [self.operand(index) for index in range(len(self.event.refs))]

    def known(self, index: int) -> Value:
        """An operand whose value the step looks at."""
        value = self.operand(index)
        if value.kind != OPAQUE:
            return value
        with suppress(Unmodelled):
            return self.atoms.stored(texts.written_out(self, value))
        self.trace.gap("a text or a number that is not modelled is used, so it was fixed")
        return self.atoms.value(self.event.seen[index])

    def subject(self, index: int = 0) -> Described:
        """An operand that is an object."""
        value = self.operand(index)
        if value.kind != OBJECT or self.atom(value) != self.event.seen[index]:
            self.trace.diverge()
        return self.event.seen[index]

    def same_opaque(self, a: Value, b: Value) -> Term | None:
        """Equality with an OPAQUE value, for a step that knows more about such values."""
        return None

    def depend_on_type(self, value: Value) -> None:
        if value.kind == OPAQUE:
            self.pin(value.terms[0])
        elif value.kind == OBJECT and (seen := self.atom(value)) is not None:
            self.pinned(self.heap.object(*seen[:2]).token)

    def depend_on_digits(self, value: Value) -> None:
        """Writing an int in decimal raises ValueError if it is too long, so such values get a run
        of their own. What is proved stays out of the path, where it would slow each later query."""
        if value.kind != INT:
            return
        ordinary = integers.between(value.terms[0], -ORDINARY, ORDINARY)
        if fold(ordinary) is TRUE:
            self.trace.require(ordinary)
        elif not self.trace.proves(ordinary):
            self.decide(integers.between(value.terms[0], -LARGEST_WRITTEN, LARGEST_WRITTEN))

    def agrees(self, value: Value, seen: Described) -> bool:
        """On this run, without depending on it."""
        if value.kind == OPAQUE:
            return True
        numbers = [self.trace.value(term) for term in value.terms]
        return is_same(self.atoms.described(value.kind, numbers), seen)

    # Results

    @property
    def failure(self) -> str | None:
        return self.event.outcome[0] if self.event.outcome else None

    @property
    def seen_result(self) -> Described:
        return self.event.outcome[1] if self.event.outcome else None

    def result(self, value: Value | None) -> None:
        """None takes the result from the run. Anything else is checked against the run, so that a
        wrong model cannot pass for a proof."""
        if value is not None and (self.failure or not self.agrees(value, self.seen_result)):
            self.trace.gap(DIVERGED)
            value = None
        if self.event.into and not self.failure:
            place = self.heap.local(self.event.into)
            self.store(place, value or self.atoms.value(self.seen_result))

    def made(self) -> Contents | None:
        """The result, if the step has just made it. From here on the step may not fork."""
        seen = self.seen_result
        if self.failure or type(seen) is not tuple or (seen[0], MADE) not in self.event.news:
            return None
        return self.contents(seen)

    def initialise(self, slots: Mapping[Any, Value]) -> None:
        """Sets attributes of the result, if the step has just made it."""
        if self.made():
            for slot, value in slots.items():
                self.set_attribute(self.seen_result, slot, value)

    def begin(self) -> None:
        for name, items in self.event.snapshots:
            if name not in self._unborn:
                self._take(name, items)

    def finish(self) -> None:
        for name in list(self._unborn):
            self._introduce(name)

    def _introduce(self, name: int) -> None:
        """What a step has brought to light is told apart by all that the step has depended on."""
        origin = self._unborn.pop(name)
        bits = {FOUND: EXPOSED, RAISED: OPAQUE_ARGS}.get(origin, PRIVATE)
        token = 0 if origin == MADE else 4 * self.digest() + bits
        self.trace.assign(self.heap.object(name).token, word(token))
        for shown, items in self.event.snapshots:
            if shown == name:
                self._take(name, items)

    def _take(self, name: int, items: tuple[Described, ...]) -> None:
        self.trace.assign(self.heap.object(name).base, self.atoms.of_items(items))

    # The path, for models

    def decide(self, condition: Term) -> bool:
        return condition is TRUE if condition.is_constant else self.trace.choose(condition)

    def fails(self, condition: Term, error: type[BaseException]) -> None:
        """A raise that can reach a handler is a decision. Any other is a possible bug."""
        if condition is FALSE:
            return
        if self.event.blame > 0:
            self.trace.hazard(condition, self.run.bug_at(error.__name__, self.event.blame))
        elif self.decide(condition):
            raise Raised(error)

    def concrete(self, term: Term) -> int:
        limit, (low, high) = _FIRST_RANGE, integers.bounds(fold(term))
        few = low is not None and high is not None and high - low <= _FEW_VALUES
        while not few and not self.decide(integers.between(term, -limit, limit)):
            self.trace.checkpoint(limit + 1)
            limit *= 2
        value = self.trace.value(term)
        self.decide(op.equal(term, integers.number(value)))
        return value

    def bounds(self, term: Term) -> tuple[int | None, int | None]:
        low, high = integers.bounds(fold(term))
        if self.needs_texts and (low is None or high is None):
            most = _LARGEST_WRITTEN_OUT
            return (
                (-most, most) if self.decide(integers.between(term, -most, most)) else (low, high)
            )
        if low is not None:
            self.trace.require(integers.at_most(integers.number(low), term))
        if high is not None:
            self.trace.require(integers.at_most(term, integers.number(high)))
        return low, high
