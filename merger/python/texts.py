"""Texts that are written out only if the program looks into them.

The numeral of an unbounded int takes a path for each length, which most texts are not worth: they
are only printed, returned or raised. So such a text is OPAQUE, and has a *recipe*: the operation
that made it, whose operands wait in cells of their own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from merger.debugger.python.protocol import Event
from merger.engine.trace import Trace
from merger.python import models
from merger.python.heap import Heap
from merger.python.pure import Bool, Float, Int, Model, Path, Pure, Text, Unmodelled
from merger.python.values import (
    BOOL,
    FLOAT,
    INT,
    OBJECT,
    OPAQUE,
    STRINGS,
    Atoms,
    Place,
    Value,
    text_of,
)
from merger.terms.term import Term

_SCALARS: dict[int, type[Int | Bool | Float]] = {INT: Int, BOOL: Bool, FLOAT: Float}


class Step(Path, Protocol):
    """What is needed here of `merger.python.step.Step`."""

    event: Event
    trace: Trace
    heap: Heap
    atoms: Atoms
    needs_texts: bool

    @property
    def owns_opaque(self) -> bool: ...

    def pin(self, term: Term) -> int: ...

    def atom(self, value: Value) -> Any: ...

    def load(self, place: Place) -> Value | None: ...

    def store(self, place: Place, value: Value) -> None: ...


def _joined(path: Path, *parts: Text) -> Text:
    return Text(tuple(char for part in parts for char in part.chars))


MODELS: dict[str, Model] = {**models.MODELS, "joined": _joined}


def scalar(step: Step, value: Value) -> Pure:
    """A number, a text or None, as the models take it."""
    if value.kind in _SCALARS:
        return _SCALARS[value.kind](value.terms[0])
    if text := value.text:
        return text
    if value.kind in STRINGS:
        return text_of(step.atom(value))
    if value.kind == OPAQUE and step.needs_texts:
        return written_out(step, value)
    if value.kind != OBJECT or step.atom(value) is not None:
        raise Unmodelled
    return None


def keep(step: Step, operands: Sequence[tuple[str, list[Value]]]) -> int:
    """The number of a recipe for the step's result, or 0. Each operand is a container's tag with
    its items, or no tag with the value itself. The event's last pin names this execution."""
    (name, keywords), pins = step.event.detail, step.event.pins
    leaves = [leaf for _, items in operands for leaf in items]
    can_write = name in MODELS and all(leaf.kind != FLOAT for leaf in leaves)
    if not (can_write and step.owns_opaque and pins and pins[-1][0] is None):
        return 0
    key = hash((pins[-1][1], *map(ord, name)))
    for index, leaf in enumerate(leaves):
        step.store(step.heap.local((key, f"part {index}")), leaf)
    shape = tuple((tag, len(items)) for tag, items in operands)
    return step.atoms.number((name, tuple(keywords), key, shape))


def written_out(step: Step, value: Value) -> Pure:
    recipe = step.atoms.things[step.pin(value.terms[1])] if value.terms[1:] else None
    if recipe is None:
        raise Unmodelled
    (name, keywords, key, shape), given, used = recipe, list[Pure](), 0
    step.needs_texts = True
    for tag, count in shape:
        held = (step.load(step.heap.local((key, f"part {used + at}"))) for at in range(count))
        parts, used = [scalar(step, each or step.trace.diverge()) for each in held], used + count
        if tag not in ("", "list", "tuple"):
            raise Unmodelled
        given.append(parts if tag == "list" else tuple(parts) if tag else parts[0])
    split = len(given) - len(keywords)
    try:
        return MODELS[name](step, *given[:split], **dict(zip(keywords, given[split:], strict=True)))
    except TypeError:  # the call does not fit the model's signature
        raise Unmodelled from None
