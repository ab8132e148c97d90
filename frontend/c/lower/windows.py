"""Finds the array, inside a larger object, that a pointer expression must stay in.

The object's own bounds do not show the ends of a member or of a row. `members` follows the
pointers that leave the expression.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.semantics import constants, tree, types
from merger.frontend.c.syntax.tokens import Span

if TYPE_CHECKING:
    from merger.frontend.c.lower.builder import Builder
    from merger.frontend.c.lower.link import Linker


class Window(NamedTuple):
    """`array` has `length` elements of `each` bytes, from `start` on."""

    array: tree.Expression
    length: int
    each: int
    start: ir.Operand


def guarded_count(linker: Linker, array: tree.Expression) -> int | None:
    """The length of an array whose ends need a check of their own."""
    if not isinstance(array.type, types.Array) or types.is_variable(array.type):
        return None
    count = array.type.count if types.size_of(array.type) else None
    match array:
        case tree.Member() if count and _is_last(array):
            return None if count == 1 or _is_open_ended(linker, array.record) else count
        case tree.Member() | tree.Dereference():
            return count
    return None


def _is_last(member: tree.Member) -> bool:
    record = member.record.type
    assert isinstance(record, types.Record)
    return record.tag.union or member.field is record.layout.fields[-1]


def _is_open_ended(linker: Linker, record: tree.Expression) -> bool:
    """Whether the program may have made more room than the type declares, for its last member."""
    match record:
        case tree.Member(record=tree.Expression(type=types.Record(tag=types.Tag(union=True)))):
            return True
        case tree.Member():
            return _is_last(record) and _is_open_ended(linker, record.record)
        case tree.Dereference(pointer=tree.Advance(pointer=tree.AddressOf(decayed=True))):
            return False
    return isinstance(record, tree.Dereference) and record.type in linker.extended


def _root(pointer: tree.Expression, *, casts: bool) -> tree.Expression:
    """What `pointer` is an offset from. A cast to another size of element ends the search, unless
    `casts` is set."""
    while True:
        match pointer:
            case tree.Advance():
                pointer = pointer.pointer
            case tree.Convert() if widens(pointer) and not _points_to_row(pointer.operand):
                return pointer
            case tree.Convert(
                type=types.Pointer(target=new), operand=tree.Expression(type=types.Pointer(old))
            ) if casts or _same_size(new, old):
                pointer = pointer.operand
            case _:
                return pointer


def _same_size(left: types.Type, right: types.Type) -> bool:
    complete = types.is_complete(left) and types.is_complete(right)
    return complete and types.size_of(left) == types.size_of(right)


def _pointed_count(linker: Linker, array: tree.Expression, *, decayed: bool) -> int | None:
    """The length of an array that a pointer to it must stay in. The address of a union's member,
    or of a struct's first, is also that of the whole (C11 6.7.2.1)."""
    if isinstance(array, tree.Member):
        assert isinstance(array.record.type, types.Record)
        if array.record.type.tag.union or not (decayed or array.field.offset):
            return None
    return guarded_count(linker, array)


def _is_later_row(array: tree.Expression) -> bool:
    """Programs walk a whole matrix from its first row."""
    match array:
        case tree.Dereference(pointer=tree.Advance(index=index)):
            return constants.evaluate(index) != 0
    return False


def _carried_size(linker: Linker, array: tree.Expression, *, decayed: bool) -> int:
    """Of the window that a pointer to `array` takes along, or 0."""
    has_window = isinstance(array, tree.Member) or (decayed and _is_later_row(array))
    if not has_window or not _pointed_count(linker, array, decayed=decayed):
        return 0
    size = types.size_of(array.type)
    return 0 if size >> ir.WINDOW_BITS else size


def _marked(b: Builder, pointer: ir.Operand, size: int, span: Span, *, own: bool) -> ir.Variable:
    """A pointer that is the expression's `own` variable is marked in place."""
    if isinstance(pointer, ir.Variable):
        result = pointer if own else replace(pointer)
    else:
        result = b.temporary(ir.POINTER, span)
    b.emit(ir.Narrow(b.at(span), result, pointer, size=size))
    return result


def narrowed(
    b: Builder, array: tree.Expression, start: ir.Operand, *, decayed: bool, own: bool = False
) -> ir.Operand:
    """The address of `array`, with its window if it has one."""
    size = _carried_size(b.linker, array, decayed=decayed) if b.is_users(array.span) else 0
    return _marked(b, start, size, array.span, own=own) if size else start


def widened(b: Builder, pointer: ir.Operand, span: Span, *, own: bool = False) -> ir.Operand:
    """`pointer` without any window."""
    return _marked(b, pointer, 0, span, own=own) if isinstance(pointer, ir.Variable) else pointer


def for_element(b: Builder, start: tree.Expression, pointer: ir.Operand) -> ir.Operand:
    """The address of an element of a row may stand for a part of the matrix, as in `&m[i][j]`."""
    return widened(b, pointer, start.span) if _points_to_row(start) else pointer


def _points_to_row(pointer: tree.Expression) -> bool:
    return isinstance(pointer, tree.AddressOf) and _is_later_row(pointer.operand)


def widens(cast: tree.Convert) -> bool:
    """Whether it makes a pointer to a struct out of another kind, as `container_of` does, or
    a `void *` out of a row, as for a `qsort` of the rows from there on."""
    match cast.type, cast.operand.type:
        case types.Pointer(target=types.Void()), _:
            return _points_to_row(cast.operand)
        case types.Pointer(target=types.Record(tag=tag)), types.Pointer(target=source):
            return not (isinstance(source, types.Record) and source.tag is tag)
    return False


def constant_window(linker: Linker, pointer: tree.Expression) -> ir.Constant | None:
    """That of a pointer in the initialiser of a static object."""
    while isinstance(pointer, tree.Advance | tree.Convert):
        if isinstance(pointer, tree.Convert) and widens(pointer):
            return None
        pointer = pointer.pointer if isinstance(pointer, tree.Advance) else pointer.operand
    if not isinstance(pointer, tree.AddressOf):
        return None
    size = _carried_size(linker, pointer.operand, decayed=pointer.decayed)
    start = constants.evaluate(pointer, initializer=True)
    if not size or not isinstance(start, constants.Location):
        return None
    return ir.Constant(types.SIZE.wrap(start.offset << ir.WINDOW_BITS | size), ir.SIZE)


def note_address(b: Builder, node: tree.AddressOf, address: ir.Operand) -> None:
    if count := _pointed_count(b.linker, node.operand, decayed=node.decayed):
        each = types.size_of(node.operand.type) // count
        b.windows[node] = Window(node.operand, count, each, address)


def window_of(b: Builder, pointer: tree.Expression, *, casts: bool = False) -> Window | None:
    """`pointer` has just been lowered."""
    return b.windows.get(_root(pointer, casts=casts))


def distance(b: Builder, window: Window, pointer: ir.Operand, span: Span) -> ir.Operand:
    """How many bytes into the window `pointer` is."""
    if pointer == window.start:
        return ir.Constant(0, ir.LONG)
    if isinstance(pointer, ir.Address) and isinstance(window.start, ir.Address):
        return ir.Constant(pointer.offset - window.start.offset, ir.LONG)
    result = b.temporary(ir.LONG, span)
    b.emit(ir.Distance(b.at(span), result, pointer, window.start))
    return result


def index(b: Builder, window: Window, offset: ir.Operand, span: Span) -> ir.Operand | None:
    """Of the element at `offset`, or None if that is sure to be inside."""
    if isinstance(offset, ir.Constant):
        element = offset.value // window.each
        return None if 0 <= element < window.length else ir.Constant(element, ir.LONG)
    if window.each == 1:
        return offset
    result = b.temporary(ir.LONG, span)
    is_power = window.each.bit_count() == 1
    operator, right = (">>", window.each.bit_length() - 1) if is_power else ("/", window.each)
    b.emit(ir.Binary(b.at(span), result, operator, offset, ir.Constant(right, ir.LONG)))
    return result
