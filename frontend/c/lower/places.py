"""Finds the bytes that an expression designates, and reads and writes them."""

from __future__ import annotations

from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.lower import shapes, windows
from merger.frontend.c.lower.bitfields import BitField
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.syntax.tokens import Span


class _Row(NamedTuple):
    """An index into an array that lies inside a larger object."""

    subscript: ir.Operand
    length: int
    array: Span
    pointer: ir.Operand


class Place(NamedTuple):
    """`offset` bytes past `pointer`. `member` and `in_union` tell how it was reached.

    `alignment` is what the type of the last dereference asks of `pointer`.
    """

    pointer: ir.Operand
    offset: int = 0
    bits: types.Field | None = None
    rows: tuple[_Row, ...] = ()
    member: bool = False
    in_union: bool = False
    alignment: ir.Alignment = ir.Alignment()


def variable_of(b: Builder, node: tree.Expression) -> ir.Variable | None:
    """The variable that `node` names, if it has no place in memory."""
    match node:
        case tree.Name(symbol=tree.Local(in_memory=False) as local):
            return b.variable(local)
    return None


def locate(b: Builder, node: tree.Expression, *, kept: bool = False) -> Place:
    """`node` is an lvalue in memory, a function, or any expression of a struct or union type. If
    it is `kept`, its address is taken and it is not accessed."""
    match node:
        case tree.Name(symbol=tree.Local() as local):
            return Place(b.variable(local))
        case tree.Name(symbol=tree.Static() as symbol):
            return Place(b.symbols.address(symbol, node.span))
        case tree.String():
            return Place(b.symbols.string(node))
        case tree.Literal():
            b.initialize(node.initialize)
            return Place(b.variable(node.initialize.local))
        case tree.Member(record=record, field=field):
            outer = locate(b, record, kept=kept)
            assert isinstance(record.type, types.Record)
            return outer._replace(
                offset=outer.offset + field.offset,
                bits=field if field.width else None,
                member=True,
                in_union=outer.in_union or record.type.tag.union,
            )
        case tree.Dereference(pointer=tree.AddressOf(decayed=True, operand=array)):
            outer = locate(b, array, kept=kept)
            return Place(_first(b, array, outer, kept=True)) if kept else outer
        case tree.Dereference(
            pointer=tree.Advance(pointer=tree.AddressOf(decayed=True, operand=array)) as step
        ) if step.scale >= 0:
            return _element(b, array, step, kept=kept)
        case tree.Dereference():
            return _pointed_at(b, node, kept=kept)
    place = Place(b.value(node))
    if kept:
        b.exposed.add(place.pointer)
    return place


def _first(b: Builder, array: tree.Expression, place: Place, *, kept: bool) -> ir.Operand:
    first, is_member = address(b, place, array.span), isinstance(array, tree.Member)
    return windows.narrowed(b, array, first, decayed=True) if kept and is_member else first


def _element(b: Builder, array: tree.Expression, step: tree.Advance, *, kept: bool) -> Place:
    outer = locate(b, array, kept=kept)
    first = _first(b, array, outer, kept=kept)
    index = b.value(step.index)
    rows = outer.rows
    count = windows.guarded_count(b.symbols, array)
    if count and not (isinstance(index, ir.Constant) and 0 <= index.value < count):
        rows += (_Row(index, count, array.span, first),)
    return outer._replace(
        pointer=b.offset(first, index, step.scale, step.span, kept=kept),
        offset=0,
        rows=rows,
        alignment=outer.alignment.moved(outer.offset).indexed(index, step.scale),
    )


def _pointed_at(b: Builder, node: tree.Dereference, *, kept: bool) -> Place:
    if kept:
        return Place(b.value(node.pointer))
    note_access(b, node.pointer)
    place, span = Place(b.value(node.pointer)), node.pointer.span
    if b.is_users(node.span) and types.is_complete(node.type):
        modulus = min(types.alignment_of(node.type), ir.MOST_ALIGNED)
        place = place._replace(alignment=ir.Alignment(modulus))
    if window := windows.window_of(b, node.pointer):
        offset = windows.distance(b, window, place.pointer, span)
        place = place._replace(pointer=windows.widened(b, place.pointer, span))
        if index := windows.index(b, window, offset, span):
            row = _Row(index, window.length, window.array.span, window.start)
            return place._replace(rows=(row,))
    return place


def note_access(b: Builder, pointer: tree.Expression) -> None:
    """`pointer` is about to be lowered, for an access."""
    b.accessed.update(windows.derivation(pointer))


def address(b: Builder, place: Place, span: Span, into: ir.Variable | None = None) -> ir.Operand:
    return b.offset(place.pointer, ir.Constant(place.offset, ir.LONG), 1, span, into)


def access(b: Builder, place: Place, span: Span, *, write: bool) -> Place:
    """Gets ready for reads or writes: the result has no offset left and no rows to check."""
    pointer = address(b, place, span)
    for row in place.rows:
        b.emit(ir.Bound(b.at(span), row.subscript, row.length, row.array.text, write, row.pointer))
    b.alignments[pointer] = alignment = place.alignment.moved(place.offset)
    return place._replace(pointer=pointer, offset=0, rows=(), alignment=alignment)


def load(
    b: Builder, place: Place, type_: types.Type, span: Span, into: ir.Variable | None = None
) -> ir.Operand:
    """The value of an aggregate is its address."""
    pointer = access(b, place, span, write=False).pointer
    if place.bits:
        return BitField(b, pointer, place.bits, span).load()
    if not types.is_scalar(type_):
        return pointer
    is_member, wanted = place.member and not place.in_union, b.alignments[pointer]
    result = b.define(span, shapes.scalar(type_), into, ir.Load, pointer, is_member, wanted)
    if types.is_bool(type_) and b.is_users(span):
        code, message = b.code(span), f"`{span.text}` is a _Bool, but holds neither 0 nor 1"
        code.check(code.apply(result, ">", 1), "invalid-bool", message)
    return result


def store(b: Builder, place: Place, type_: types.Type, value: ir.Operand, span: Span) -> None:
    pointer = access(b, place, span, write=True).pointer
    if place.bits:
        BitField(b, pointer, place.bits, span).store(value)
    elif types.is_scalar(type_):
        b.emit(ir.Store(b.at(span), pointer, value, b.alignments[pointer]))
    else:
        b.copy(pointer, value, types.size_of(type_), span)


def stored(b: Builder, place: Place, value: ir.Operand, span: Span) -> ir.Operand:
    """The value of an assignment of `value` to `place`."""
    return BitField(b, place.pointer, place.bits, span).stored(value) if place.bits else value
