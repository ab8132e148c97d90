"""Finds the array, inside a larger object, that a pointer expression must stay in.

The object's own bounds do not show the ends of a member or of a row. `members` follows the
pointers that leave the expression.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from merger.frontend.c import ir
from merger.frontend.c.lower.builder import Builder, Window
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.c.semantics import constants, tree, types
from merger.frontend.c.syntax.tokens import Span


def guarded_count(symbols: Symbols, array: tree.Expression) -> int | None:
    """The length of an array whose ends need a check of their own."""
    if not isinstance(array.type, types.Array) or types.is_variable(array.type):
        return None
    count = array.type.count if types.size_of(array.type) else None
    match array:
        case tree.Member() if count and _is_last(array):
            return None if count == 1 or _is_open_ended(symbols, array.record) else count
        case tree.Member() | tree.Dereference():
            return count
    return None


def _is_last(member: tree.Member) -> bool:
    record = member.record.type
    assert isinstance(record, types.Record)
    return record.tag.union or member.field is record.layout.fields[-1]


def _is_open_ended(symbols: Symbols, record: tree.Expression) -> bool:
    """Whether the program may have made more room than the type declares, for its last member."""
    match record:
        case tree.Member(record=tree.Expression(type=types.Record(tag=types.Tag(union=True)))):
            return True
        case tree.Member():
            return _is_last(record) and _is_open_ended(symbols, record.record)
        case tree.Dereference(pointer=tree.Advance(pointer=tree.AddressOf(decayed=True))):
            return False
    return isinstance(record, tree.Dereference) and record.type in symbols.extended


def derivation(pointer: tree.Expression) -> Iterator[tree.Expression]:
    """`pointer`, then what it is an offset from or a cast of, and so on."""
    yield pointer
    while isinstance(pointer, tree.Advance | tree.Convert):
        yield (pointer := pointer.pointer if isinstance(pointer, tree.Advance) else pointer.operand)


def _same_size(left: types.Type, right: types.Type) -> bool:
    complete = types.is_complete(left) and types.is_complete(right)
    return complete and types.size_of(left) == types.size_of(right)


def _pointed_count(symbols: Symbols, array: tree.Expression, *, decayed: bool) -> int | None:
    """The length of an array that a pointer to it must stay in. The address of a union's member,
    or of a struct's first, is also that of the whole (C11 6.7.2.1)."""
    if isinstance(array, tree.Member):
        assert isinstance(array.record.type, types.Record)
        if array.record.type.tag.union or not (decayed or array.field.offset):
            return None
    return guarded_count(symbols, array)


def _is_later_row(array: tree.Expression) -> bool:
    """Programs walk a whole matrix from its first row."""
    match array:
        case tree.Dereference(pointer=tree.Advance(index=index)):
            return constants.evaluate(index) != 0
    return False


def _carried_size(symbols: Symbols, array: tree.Expression, *, decayed: bool) -> int:
    """Of the window that a pointer to `array` takes along, or 0."""
    has_window = isinstance(array, tree.Member) or (decayed and _is_later_row(array))
    if not has_window or not _pointed_count(symbols, array, decayed=decayed):
        return 0
    size = types.size_of(array.type)
    return 0 if size >> ir.WINDOW_BITS else size


def _marked(b: Builder, pointer: ir.Operand, size: int, span: Span, *, own: bool) -> ir.Variable:
    """A pointer that is the expression's `own` variable is marked in place."""
    into = (pointer if own else replace(pointer)) if isinstance(pointer, ir.Variable) else None
    return b.define(span, ir.POINTER, into, ir.Narrow, pointer, size=size)


def narrowed(
    b: Builder, array: tree.Expression, start: ir.Operand, *, decayed: bool, own: bool = False
) -> ir.Operand:
    """The address of `array`, with its window if it has one."""
    size = _carried_size(b.symbols, array, decayed=decayed) if b.is_users(array.span) else 0
    return _marked(b, start, size, array.span, own=own) if size else start


def widened(b: Builder, pointer: ir.Operand, span: Span, *, own: bool = False) -> ir.Operand:
    """`pointer` without any window."""
    return _marked(b, pointer, 0, span, own=own) if isinstance(pointer, ir.Variable) else pointer


def points_to_row(pointer: tree.Expression) -> bool:
    return isinstance(pointer, tree.AddressOf) and _is_later_row(pointer.operand)


def widens(cast: tree.Convert) -> bool:
    """Whether it makes a pointer to a struct out of another kind, as `container_of` does, or
    a `void *` out of a row, as for a `qsort` of the rows from there on."""
    match cast.type, cast.operand.type:
        case types.Pointer(target=types.Void()), _:
            return points_to_row(cast.operand)
        case types.Pointer(target=types.Record(tag=tag)), types.Pointer(target=source):
            return not (isinstance(source, types.Record) and source.tag is tag)
    return False


def constant_window(symbols: Symbols, pointer: tree.Expression) -> ir.Constant | None:
    """That of a pointer in the initialiser of a static object."""
    *steps, pointer = derivation(pointer)
    if any(isinstance(step, tree.Convert) and widens(step) for step in steps):
        return None
    if not isinstance(pointer, tree.AddressOf):
        return None
    size = _carried_size(symbols, pointer.operand, decayed=pointer.decayed)
    start = constants.evaluate(pointer, initializer=True)
    if not size or not isinstance(start, constants.Location):
        return None
    return ir.Constant(types.SIZE.wrap(start.offset << ir.WINDOW_BITS | size), ir.SIZE)


def address_taken(b: Builder, node: tree.AddressOf, start: ir.Operand, *, own: bool) -> ir.Operand:
    array = node.operand
    start = narrowed(b, array, start, decayed=node.decayed, own=own)
    if count := _pointed_count(b.symbols, array, decayed=node.decayed):
        b.windows[node] = Window(array, count, types.size_of(array.type) // count, start)
    return start


def window_of(b: Builder, pointer: tree.Expression, *, casts: bool = False) -> Window | None:
    """`pointer` has just been lowered. A cast to another size of element loses the window, unless
    `casts` is set."""
    *steps, root = derivation(pointer)
    for cast in (step for step in steps if isinstance(step, tree.Convert)):
        match cast.type, cast.operand.type:
            case types.Pointer(new), types.Pointer(old) if casts or _same_size(new, old):
                if not widens(cast) or points_to_row(cast.operand):
                    continue
        return None
    return b.windows.get(root)


def distance(b: Builder, window: Window, pointer: ir.Operand, span: Span) -> ir.Operand:
    """How many bytes into the window `pointer` is."""
    if pointer == window.start:
        return ir.Constant(0, ir.LONG)
    if isinstance(pointer, ir.Address) and isinstance(window.start, ir.Address):
        return ir.Constant(pointer.offset - window.start.offset, ir.LONG)
    return b.define(span, ir.LONG, None, ir.Distance, pointer, window.start)


def index(b: Builder, window: Window, offset: ir.Operand, span: Span) -> ir.Operand | None:
    """Of the element at `offset`, or None if that is sure to be inside."""
    if isinstance(offset, ir.Constant):
        element = offset.value // window.each
        return None if 0 <= element < window.length else ir.Constant(element, ir.LONG)
    if window.each == 1:
        return offset
    if window.each.bit_count() == 1:
        return b.code(span).apply(offset, ">>", window.each.bit_length() - 1)
    return b.code(span).apply(offset, "/", window.each)
