"""Finds the array, inside a larger object, that a pointer expression must stay in.

The object's own bounds do not show the ends of a member or of a row.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from frontend.c import ir
from frontend.c.semantics import tree, types
from frontend.c.syntax.tokens import Span

if TYPE_CHECKING:
    from frontend.c.lower.builder import Builder


class Window(NamedTuple):
    """`array` has `length` elements of `each` bytes, from `start` on."""

    array: tree.Expression
    length: int
    each: int
    start: ir.Operand


def guarded_count(array: tree.Expression) -> int | None:
    """The length of an array whose ends need a check of their own."""
    if not isinstance(array.type, types.Array) or types.is_variable(array.type):
        return None
    count = array.type.count if types.size_of(array.type) else None
    match array:
        case tree.Member() if count and _is_last(array):
            return None if count == 1 or _is_open_ended(array.record) else count
        case tree.Member() | tree.Dereference():
            return count
    return None


def _is_last(member: tree.Member) -> bool:
    record = member.record.type
    assert isinstance(record, types.Record)
    return record.tag.union or member.field is record.layout.fields[-1]


def _is_open_ended(record: tree.Expression) -> bool:
    """Whether the program may have made more room than the type declares, for its last member."""
    match record:
        case tree.Member(record=tree.Expression(type=types.Record(tag=types.Tag(union=True)))):
            return True
        case tree.Member():
            return _is_last(record) and _is_open_ended(record.record)
        case tree.Dereference(pointer=tree.Advance(pointer=tree.AddressOf(decayed=True))):
            return False
    return isinstance(record, tree.Dereference)


def _root(pointer: tree.Expression, *, casts: bool) -> tree.Expression:
    """What `pointer` is an offset from. A cast to another size of element ends the search, unless
    `casts` is set."""
    while True:
        match pointer:
            case tree.Advance():
                pointer = pointer.pointer
            case tree.Update():
                pointer = pointer.target
            case tree.Convert(
                type=types.Pointer(target=new), operand=tree.Expression(type=types.Pointer(old))
            ) if casts or _same_size(new, old):
                pointer = pointer.operand
            case _:
                return pointer


def _same_size(left: types.Type, right: types.Type) -> bool:
    complete = types.is_complete(left) and types.is_complete(right)
    return complete and types.size_of(left) == types.size_of(right)


def _window(root: tree.Expression, start: ir.Operand) -> Window | None:
    if isinstance(root, tree.AddressOf) and (count := guarded_count(root.operand)):
        return Window(root.operand, count, types.size_of(root.operand.type) // count, start)
    return None


def note_declaration(b: Builder, node: tree.Initialize) -> None:
    """A local pointer has a window if all its values come from one mention of a member.

    Rows give none: programs walk a whole matrix from the address of its first element.
    """
    local = node.local
    if local.in_memory or not isinstance(local.type, types.Pointer):
        return
    values = (*local.assigned, *(entry.value for entry in node.entries or ()))
    roots = [_root(value, casts=False) for value in values]
    match [root for root in roots if getattr(root, "symbol", None) is not local]:
        case [tree.AddressOf(operand=tree.Member(), decayed=True) as root]:
            start = ir.Variable(root.span.text, ir.POINTER, temporary=True)
            if window := _window(root, start):
                b.windows[local], b.anchors[root] = window, start
                b.on_entry(ir.Move(b.at(node.span), start, ir.Constant(0, ir.POINTER)))


def note_address(b: Builder, node: tree.AddressOf, address: ir.Operand) -> None:
    if node in b.anchors:
        b.emit(ir.Move(b.at(node.span), b.anchors[node], address))
    if window := _window(node, address):
        b.windows[node] = window


def window_of(b: Builder, pointer: tree.Expression, *, casts: bool = False) -> Window | None:
    """`pointer` has just been lowered."""
    root = _root(pointer, casts=casts)
    return b.windows.get(root.symbol if isinstance(root, tree.Name) else root)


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
