"""What a run reports, and which words each tracepoint writes."""

from __future__ import annotations

import os
from array import array
from dataclasses import dataclass
from typing import NamedTuple

from merger.debugger.c.protocol import Note, Status
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Checkpoint, Plan, Site
from merger.frontend.c.analysis.regions import Entrance


class Pointer(NamedTuple):
    """`name` is the same for an object in every run: the storage's number for a global or a
    function, else a hash of the key at which it was made. Name 0 is no object."""

    name: int
    offset: int
    size: int
    origin: int

    @property
    def status(self) -> int:
        return self.origin & 0xFF

    @property
    def site(self) -> int:
        """Where the object was allocated."""
        return self.origin >> 8


Observed = int | Pointer
"""A number is its bits, read as unsigned."""


class Snapshot(NamedTuple):
    """An object's bytes, and the mask of its uninitialised bits."""

    data: bytes
    unset: bytes


def snapshot_of(words: list[int], size: int) -> Snapshot:
    both = array("Q", words).tobytes()
    return Snapshot(both[:size], both[len(both) // 2 :][:size])


class Passage(NamedTuple):
    """A run has `entered` a joined region, and may take any way to its outlet."""

    entered: Prefix
    outlet: Site
    depth: int

    def ends_at(self, event: Event) -> bool:
        return event.site is self.outlet and event.frame.depth == self.depth


class Prefix(NamedTuple):
    """A run's first `events` events, their hash, and the site of the last. If there is a `passage`,
    they are counted from its outlet."""

    events: int = 0
    trail: int = 0
    last: Site | None = None
    passage: Passage | None = None


@dataclass(eq=False, frozen=True, slots=True)
class Activation:
    """A frame of the target's stack, with the call that made it."""

    depth: int
    caller: Activation | None = None
    call: Site | None = None


@dataclass(slots=True)
class Event:
    """A run passed a tracepoint. `second` marks a branch taken, or the return from a call."""

    site: Site
    second: bool
    frame: Activation
    words: list[int]
    before: Prefix


@dataclass(frozen=True)
class Covered:
    side: int


@dataclass(frozen=True)
class Noted:
    """With `final`, the runtime ended the run."""

    note: Note
    site: Site | None
    final: bool


@dataclass(frozen=True)
class Fault:
    """`stack` begins at the fault. `first` and `second` depend on the kind: a size, an index and
    a count, two operands, or a signal's number."""

    kind: str
    stack: tuple[Site, ...]
    pointer: Pointer
    first: int
    second: int


@dataclass(frozen=True)
class Ended:
    """`signal` names a signal that ended the run and that is no crash."""

    signal: str | None = None


@dataclass(frozen=True)
class Hung:
    """The run went without a record for longer than its time-out."""


@dataclass(frozen=True)
class Strayed:
    """The run did not repeat the prefix that its input was made for."""


Record = Event | Covered | Noted | Fault | Ended | Hung | Strayed


class Listed(NamedTuple):
    """A live object or a function. `words` has its contents, unless it is too large."""

    pointer: Pointer
    address: int
    words: list[int]


class Listing(NamedTuple):
    """A run's memory at one event. `stack` is what `ir.Reserve` counts."""

    objects: list[Listed]
    stack: int
    stdout: int
    stderr: int


def is_keyed(site: Site, plan: Plan) -> bool:
    """Whether the site's events begin with its key and its highest loop count."""
    if effects := plan.aliases.effects.get(site.step):
        return effects.always_traced
    return isinstance(site.step, ir.Branch | Checkpoint | Entrance)


def recorded_operands(site: Site) -> dict[int, ir.Operand]:
    """By position. The driver knows constants and named callees already."""
    is_named = isinstance(site.step, ir.Call) and isinstance(site.step.callee, ir.Address)
    operands = list(enumerate(site.operands))[is_named:]
    return {index: item for index, item in operands if not isinstance(item, ir.Constant)}


def object_operands(site: Site, plan: Plan) -> list[int]:
    """The operands whose objects a tracepoint can be asked to copy into the journal."""
    match site.step:
        case ir.Load():
            return [0]
        case ir.Copy():
            return [1]
        case ir.Call() if site.step in plan.aliases.effects:
            return [i for i, item in enumerate(site.operands) if i and item.type.kind == "pointer"]
    return []


def has_result_record(site: Site, plan: Plan) -> bool:
    """A call that may enter the program again reports its result in an event of its own."""
    if effects := plan.aliases.effects.get(site.step):
        return site.traced and effects.role != "unknown"
    reports = ir.Computed | ir.Load | ir.Allocate | ir.Window | ir.Recall
    return site.traced and isinstance(site.step, reports)


def _width(scalar: ir.Scalar) -> int:
    return 4 if scalar.kind == "pointer" else (scalar.size + 7) // 8


def _width_with_mask(value: ir.Operand, plan: Plan) -> int:
    return _width(value.type) + (value.type.size + 7) // 8 * plan.unset.has(value)


def _decode_mask(words: list[int], at: int, scalar: ir.Scalar) -> int:
    at += _width(scalar)
    return words[at] | (words[at + 1] << 64 if scalar.size > 8 else 0)


def _decode(words: list[int], at: int, scalar: ir.Scalar) -> Observed:
    if scalar.kind == "pointer":
        return Pointer._make(words[at : at + 4])
    if scalar.size > 8:
        # The last six bytes of an x87 number are padding.
        bits = 80 if scalar.kind == "float" and os.uname().machine == "x86_64" else 128
        return (words[at] | words[at + 1] << 64) & (1 << bits) - 1
    return words[at] & (1 << 8 * scalar.size) - 1


class Format:
    """Finds the values in one site's records.

    An event holds the key if it has one, the operands, the result if a call has returned, and the
    objects. A result record holds the result, then the objects. A value that may be uninitialised
    is followed by its mask.
    """

    def __init__(self, site: Site, plan: Plan) -> None:
        self._site = site
        self._starts: dict[int, int] = {}
        self._end = 2 * is_keyed(site, plan)
        for index, operand in recorded_operands(site).items():
            self._starts[index] = self._end
            self._end += _width_with_mask(operand, plan)
        self._result = site.result.type if site.result else None
        self._result_end = _width_with_mask(site.result, plan) if site.result else 0
        self._objects = object_operands(site, plan)

    def operand(self, event: Event, index: int) -> Observed:
        operand = self._site.operands[index]
        if isinstance(operand, ir.Constant):
            bits = operand.value & (1 << operand.type.bits) - 1
            return Pointer(0, bits, 0, Status.NO_OBJECT) if operand.type.kind == "pointer" else bits
        return _decode(event.words, self._starts[index], operand.type)

    def operand_mask(self, event: Event, index: int) -> int:
        return _decode_mask(event.words, self._starts[index], self._site.operands[index].type)

    def result_mask(self, outcome: list[int]) -> int:
        assert self._result
        return _decode_mask(outcome, 0, self._result)

    def outcome(self, event: Event) -> list[int]:
        """The part of a returned call's event that reads like a result record."""
        return event.words[self._end :]

    def result(self, outcome: list[int]) -> Observed | None:
        return _decode(outcome, 0, self._result) if self._result else None

    def object_before(self, event: Event, index: int) -> Snapshot | None:
        return self._object(event.words, self._end, index)

    def object_after(self, outcome: list[int], index: int) -> Snapshot | None:
        return self._object(outcome, self._result_end, index)

    def _object(self, words: list[int], at: int, wanted: int) -> Snapshot | None:
        for index in self._objects:
            size = words[at] if words[at] >> 63 == 0 else None
            end = at + 1 + 2 * (((size or 0) + 7) // 8)
            if index == wanted and size is not None:
                return snapshot_of(words[at + 1 : end], size)
            at = end
        return None
