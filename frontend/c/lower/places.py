"""Finds the bytes that an expression designates, and reads and writes them."""

from __future__ import annotations

from typing import NamedTuple

from frontend.c import ir
from frontend.c.lower import expressions, shapes, statements, windows
from frontend.c.lower.bitfields import BitField
from frontend.c.lower.builder import Builder
from frontend.c.semantics import tree, types
from frontend.c.syntax.tokens import Span


class _Row(NamedTuple):
    """An index into an array that lies inside a larger object."""

    subscript: ir.Operand
    length: int
    array: Span
    pointer: ir.Operand


class Place(NamedTuple):
    """`offset` bytes past `pointer`. `member` and `in_union` tell how it was reached."""

    pointer: ir.Operand
    offset: int = 0
    bits: types.Field | None = None
    rows: tuple[_Row, ...] = ()
    member: bool = False
    in_union: bool = False


def variable_of(b: Builder, node: tree.Expression) -> ir.Variable | None:
    """The variable that `node` names, if it has no place in memory."""
    match node:
        case tree.Name(symbol=tree.Local(in_memory=False) as local):
            return b.variable(local)
    return None


def locate(b: Builder, node: tree.Expression) -> Place:
    """`node` is an lvalue in memory, a function, or any expression of a struct or union type."""
    match node:
        case tree.Name(symbol=tree.Local() as local):
            return Place(b.variable(local))
        case tree.Name(symbol=tree.Static() as symbol):
            return Place(b.linker.address(symbol, node.span))
        case tree.String():
            return Place(b.linker.string(node))
        case tree.Literal():
            statements.initialize(b, node.initialize)
            return Place(b.variable(node.initialize.local))
        case tree.Member(record=record, field=field):
            outer = locate(b, record)
            assert isinstance(record.type, types.Record)
            return outer._replace(
                offset=outer.offset + field.offset,
                bits=field if field.width else None,
                member=True,
                in_union=outer.in_union or record.type.tag.union,
            )
        case tree.Dereference(pointer=tree.AddressOf(decayed=True, operand=array)):
            return locate(b, array)
        case tree.Dereference(
            pointer=tree.Advance(pointer=tree.AddressOf(decayed=True, operand=array)) as step
        ) if step.scale >= 0:
            return _element(b, array, step)
        case tree.Dereference():
            return _pointed_at(b, node.pointer)
    return Place(expressions.value(b, node))


def _element(b: Builder, array: tree.Expression, step: tree.Advance) -> Place:
    outer = locate(b, array)
    first = address(b, outer, array.span)
    index = expressions.value(b, step.index)
    rows = outer.rows
    count = windows.guarded_count(array)
    if count and not (isinstance(index, ir.Constant) and 0 <= index.value < count):
        rows += (_Row(index, count, array.span, first),)
    return outer._replace(
        pointer=b.offset(first, index, step.scale, step.span), offset=0, rows=rows
    )


def _pointed_at(b: Builder, node: tree.Expression) -> Place:
    pointer = expressions.value(b, node)
    if window := windows.window_of(b, node):
        offset = windows.distance(b, window, pointer, node.span)
        if index := windows.index(b, window, offset, node.span):
            return Place(
                pointer, rows=(_Row(index, window.length, window.array.span, window.start),)
            )
    return Place(pointer)


def address(b: Builder, place: Place, span: Span, into: ir.Variable | None = None) -> ir.Operand:
    return b.offset(place.pointer, ir.Constant(place.offset, ir.LONG), 1, span, into)


def access(b: Builder, place: Place, span: Span, *, write: bool) -> Place:
    """Gets ready for reads or writes: the result has no offset left and no rows to check."""
    pointer = address(b, place, span)
    for row in place.rows:
        b.emit(ir.Bound(b.at(span), row.subscript, row.length, row.array.text, write, row.pointer))
    return place._replace(pointer=pointer, offset=0, rows=())


def load(
    b: Builder, place: Place, type_: types.Type, span: Span, into: ir.Variable | None = None
) -> ir.Operand:
    """The value of an aggregate is its address."""
    pointer = access(b, place, span, write=False).pointer
    if place.bits:
        return BitField(b, pointer, place.bits, span).load()
    if not types.is_scalar(type_):
        return pointer
    result = b.temporary(shapes.scalar(type_), span, into)
    b.emit(ir.Load(b.at(span), result, pointer, place.member and not place.in_union))
    return result


def store(b: Builder, place: Place, type_: types.Type, value: ir.Operand, span: Span) -> None:
    pointer = access(b, place, span, write=True).pointer
    if place.bits:
        BitField(b, pointer, place.bits, span).store(value)
    elif types.is_scalar(type_):
        b.emit(ir.Store(b.at(span), pointer, value))
    else:
        b.copy(pointer, value, types.size_of(type_), span)


def stored(b: Builder, place: Place, value: ir.Operand, span: Span) -> ir.Operand:
    """The value of an assignment of `value` to `place`."""
    return BitField(b, place.pointer, place.bits, span).stored(value) if place.bits else value
