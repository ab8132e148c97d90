"""The IR's view of C's types and constants."""

from __future__ import annotations

from functools import cache

from merger.frontend.c import ir
from merger.frontend.c.semantics import floats, types
from merger.frontend.c.semantics.types import Type

_scalar = cache(ir.Scalar)


def scalar(type_: Type) -> ir.Scalar:
    """An aggregate is handled through a pointer."""
    if isinstance(type_, types.Integer):
        return _scalar("int", type_.size, type_.signed)
    if isinstance(type_, types.Float):
        return _scalar("float", type_.size)
    return ir.POINTER


def result(type_: Type) -> ir.Scalar | None:
    return scalar(type_) if types.is_scalar(type_) else None


def constant(value: int | floats.Real, type_: Type) -> ir.Constant:
    if isinstance(type_, types.Float):
        value = floats.encode(floats.rounded(value, type_.digits), type_.digits)
    return ir.Constant(int(value), scalar(type_))


def shape(type_: Type) -> ir.Shape:
    match type_:
        case types.Array():
            return ir.Array(shape(type_.element), type_.count)
        case types.Record() if types.is_complete(type_):
            fields = () if type_.tag.union else type_.layout.fields
            members = (ir.Member(f.name, f.offset, shape(f.type)) for f in fields if not f.width)
            return ir.Record(tuple(members), type_.layout.size)
        case types.Opaque():
            return ir.Record((), type_.size)
    return scalar(type_)
