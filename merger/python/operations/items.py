"""The items of a list, tuple, set, range or slice, or a dict's keys and values in turn."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from merger.debugger.python.protocol import Described
from merger.frontend.python.sites import BARE
from merger.python import models, texts
from merger.python.heap import Contents
from merger.python.pure import Pure, Slice, Text, Unmodelled
from merger.python.step import Step
from merger.python.values import FLOAT, OBJECT, OPAQUE, STRINGS, Value, word
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term


class Items:
    """An item that followed code has not written is taken from the child's snapshot."""

    def __init__(self, step: Step, seen: Described) -> None:
        self._step, self._seen, self.tag = step, seen, seen[1]
        self._contents = step.contents(seen)
        self.additions = self._contents.owner.additions
        length = step.pinned(self._contents.length)
        self.written = bool(length)
        self.length = length - 1 if length else len(self.base)

    @cached_property
    def base(self) -> tuple[Described, ...]:
        return self._step.atoms.things[self._step.pinned(self._contents.owner.base)] or ()

    def get(self, index: int) -> Value:
        found = self._step.load(self._contents.place(index)) if self.written else None
        return self._step.atoms.value(self.base[index]) if found is None else found

    def all(self, start: int = 0, stride: int = 1) -> list[Value]:
        return [self.get(index) for index in range(start, self.length, stride)]

    def put(self, start: int, values: Iterable[Value], length: int | None = None) -> None:
        if length is None:
            length = self.length
        elif self.tag == "deque":  # its iterators notice every change but that of one item
            self.count_addition()
        _fill(self._step, self._step.changing(self._seen), start, values, length)

    def count_addition(self) -> None:
        trace = self._step.trace
        trace.assign(self.additions, integers.add(trace.read(self.additions), integers.ONE))

    def splice(self, start: int, removed: int, added: list[Value]) -> None:
        rest = self.all(start + removed)
        self.put(start, added + rest, start + len(added) + len(rest))


def _fill(step: Step, contents: Contents, start: int, values: Iterable[Value], length: int) -> None:
    for index, value in enumerate(values, start):
        step.store(contents.place(index), value)
    step.trace.assign(contents.length, word(length + 1))


def make(step: Step, values: list[Value]) -> None:
    """The step's result is a container of `values`."""
    if contents := step.made():
        _fill(step, contents, 0, values, len(values))


def as_pure(step: Step, value: Value) -> Pure:
    if value.kind != OBJECT or (seen := step.atom(value)) is None:
        return texts.scalar(step, value)
    if seen[1] == "bytearray":
        return Text(tuple(item.terms[0] for item in Items(step, seen).all()), binary=True)
    if seen[1] not in ("list", "tuple", "slice"):
        raise Unmodelled
    parts = [as_pure(step, part) for part in Items(step, seen).all()]
    return Slice(*parts) if seen[1] == "slice" else tuple(parts) if seen[1] == "tuple" else parts


def _equivalent(step: Step, key: Value) -> Value | list[int]:
    """The number or text that a key such as a Decimal is equal to, or else a fraction's parts."""
    seen = step.atom(key) if key.kind == OBJECT else None
    if not seen or seen[0] not in (step.event.detail or ()):
        return key
    step.depend_on_type(key)
    equal = step.event.detail[seen[0]]
    if isinstance(equal, list):
        return equal
    return step.load(step.contents(seen).place(BARE)) or step.atoms.value(equal)


def same_key(step: Step, first: Value, second: Value) -> Term:
    """Equality of two keys, neither of which runs code to compare."""
    a, b = _equivalent(step, first), _equivalent(step, second)
    if isinstance(a, list) or isinstance(b, list):
        return TRUE if a == b else FALSE
    if a.kind in STRINGS and b.kind in STRINGS:
        return op.equal(a.terms[0], b.terms[0])
    if OPAQUE in (a.kind, b.kind) and (known := step.same_opaque(a, b)) is not None:
        return known
    if a.kind == b.kind == FLOAT and _is_one_nan(step, a.terms[0], b.terms[0]):
        return TRUE
    if OBJECT not in (a.kind, b.kind):
        return models.equal(as_pure(step, a), as_pure(step, b))
    if a.kind != b.kind:
        return FALSE
    left, right = step.atom(a), step.atom(b)
    if left == right or not (left and right and left[1] == right[1] == "tuple"):
        return TRUE if left == right else FALSE
    ours, theirs = Items(step, left), Items(step, right)
    if ours.length != theirs.length:
        return FALSE
    return op.all_of([same_key(step, x, y) for x, y in zip(ours.all(), theirs.all(), strict=True)])


def _is_one_nan(step: Step, a: Term, b: Term) -> bool:
    """A NaN is found by its identity, which no cell holds. One term is taken for one object, and
    the run's result checks that."""
    if fold(a) is not fold(b) or not step.decide(op.and_(floats.is_nan(a), floats.is_nan(b))):
        return False
    step.trace.distrust()
    return True
