"""Hands immutable values to the models. The way forks for each length of a text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from merger.python import models
from merger.python.joining import containers, rows
from merger.python.joining.flow import Flow
from merger.python.joining.things import Cut, Listed
from merger.python.joining.values import (
    BYTES,
    NONE,
    OPAQUE,
    STR,
    TUPLE,
    Row,
    Single,
    Value,
    row,
)
from merger.python.models import lazy
from merger.python.models.operands import constant_text
from merger.python.operations import sizes
from merger.python.pure import Bool, Float, Int, Pure, Slice, Text, Unmodelled
from merger.python.step import ORDINARY
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.term import TRUE

_SAMPLES: dict[object, Any] = {Int: 0, Bool: False, Float: 0.0}


def is_scalar(value: Single) -> bool:
    is_text = isinstance(value, Row) and value.kind != TUPLE
    return is_text or value is NONE or isinstance(value, Int | Bool | Float)


def as_pure(flow: Flow, value: Value) -> Pure:
    match single := flow.single(value):
        case Int() | Bool() | Float():
            return single
        case Cut(parts=parts):
            return Slice(*(as_pure(flow, part) for part in parts))
        case Row(kind=kind) if kind != TUPLE:
            chars = map(flow.single, containers.fixed(flow, single))
            return Text(tuple(map(containers.index_of, chars)), kind == BYTES)
        case Row() | Listed():
            items = list(map(flow.single, containers.fixed(flow, single)))
            if all(map(is_scalar, items)):
                pures = [as_pure(flow, item) for item in items]
                return pures if isinstance(single, Listed) else tuple(pures)
    if single is not NONE:
        raise Unmodelled
    return None


def from_pure(flow: Flow, value: Pure) -> Value:
    match value:
        case Int() | Bool() | Float():
            return value
        case Text(chars, binary):
            return row(BYTES if binary else STR, list(map(Int, chars)))
        case tuple() | list():
            items = row(TUPLE, [from_pure(flow, item) for item in value])
            return items if isinstance(value, tuple) else flow.world.listed(items)
        case None:
            return NONE
    raise Unmodelled


def applied(flow: Flow, name: str, given: Sequence[Value], named: Mapping[str, Value]) -> Value:
    if name not in models.MODELS:
        raise Unmodelled

    def apply() -> Value:
        operands = [as_pure(flow, each) for each in given]
        keywords = {key: as_pure(flow, each) for key, each in named.items()}
        if not flow.decide(sizes.is_small(name, [*operands, *keywords.values()])):
            raise Unmodelled
        try:
            return from_pure(flow, models.MODELS[name](flow, *operands, **keywords))
        except TypeError:  # the call does not fit the model's signature
            raise Unmodelled from None

    return flow.step(apply)


def formatted(flow: Flow, value: Single, spec: Single) -> Value:
    """The digits of a number that differs between paths are not written out."""
    is_known = isinstance(value, Int | Bool) and value.term.is_constant
    if isinstance(value, Row) and value.kind == STR and isinstance(spec, Row) and not spec.items:
        return value
    if is_known or not (value is OPAQUE or isinstance(value, Int | Bool | Float)):
        return applied(flow, "format", [value, spec], {})

    def check() -> Value:
        try:
            format(_SAMPLES.get(type(value), ""), known_text(flow, spec))
        except (ValueError, OverflowError, MemoryError):
            raise Unmodelled from None
        lazy.CHECKS["format"](flow, lazy.UNKNOWN if value is OPAQUE else value, as_pure(flow, spec))
        check_printable(flow, value)
        if known_text(flow, spec).endswith("c") or not known_text(flow, spec).isascii():
            raise Unmodelled
        return OPAQUE

    return flow.step(check)


def check_printable(flow: Flow, value: Single) -> None:
    """Python refuses to write a very long int, or a surrogate. So no OPAQUE text has one."""
    is_fine = TRUE
    if isinstance(value, Int):
        is_fine = integers.between(value.term, -ORDINARY, ORDINARY)
    elif isinstance(value, Row) and value.kind == STR:
        chars = ((has, it.term) for has, it in rows.present(value) if isinstance(it, Int))
        surrogates = (op.and_(has, integers.between(it, 0xD800, 0xDFFF)) for has, it in chars)
        is_fine = op.not_(op.any_of(surrogates))
    if not flow.decide(is_fine):
        raise Unmodelled


def known_text(flow: Flow, value: Value) -> str:
    """A str that is the same on every path of the way."""
    if not isinstance(text := as_pure(flow, value), Text) or text.binary:
        raise Unmodelled
    return constant_text(text)
