"""Keeps a library call inside the member or row that it is given.

The call's own checks only know the ends of whole objects, so a `Bound` is added for the last
element that it touches.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from frontend.c import ir
from frontend.c.lower import expressions, windows
from frontend.c.lower.builder import Builder
from frontend.c.semantics import operators, tree
from frontend.c.semantics.tree import Expression, Number
from frontend.c.semantics.types import LONG, SIZE

if TYPE_CHECKING:
    from frontend.c.lower.calls import Prepared

_WIDE = 4
# Any more leaves the whole object, which the call's own check finds.
_MOST_BYTES = 1 << 62


def _operand(call: Prepared, index: int) -> ir.Operand:
    if index >= len(call.arguments):
        raise call.node.span.error(f"too few arguments to {call.node.callee.span.text}")
    return call.arguments[index]


class _Sizes:
    """Arithmetic on the operands of one call. It has no branches, and folds constants."""

    def __init__(self, b: Builder, call: Prepared, unit: int, result: ir.Operand | None) -> None:
        self._b, self._call, self._unit, self._result = b, call, unit, result
        self._span = call.node.span

    def of(self, value: ir.Operand | int) -> Expression:
        if isinstance(value, int):
            return Number(SIZE, self._span, value)
        value = self._b.convert(value, ir.SIZE, self._span)
        if isinstance(value, ir.Constant):
            return self.of(value.value)
        slot = tree.Slot(SIZE, self._span)
        self._b.slots[slot] = value
        return slot

    def apply(self, left: Expression, operator: str, right: Expression | int) -> Expression:
        right = self.of(right) if isinstance(right, int) else right
        node = operators.binary(operator, left, right, self._span)
        return self.of(expressions.value(self._b, node))

    def only_if(self, condition: Expression, value: Expression) -> Expression:
        if isinstance(condition, Number):
            return value if condition.value else condition
        return self.apply(value, "&", self.apply(self.of(0), "-", condition))

    def argument(self, index: int) -> Expression:
        return self.of(_operand(self._call, index))

    def length(self, index: int, limit: int | None = None) -> Expression:
        """Of the string in one argument, and no more than the number in another."""
        b = self._b
        passed = [_operand(self._call, index)]
        if limit is not None:
            passed.append(b.convert(_operand(self._call, limit), ir.SIZE, self._span))
        name = f"{'wcs' if self._unit == _WIDE else 'str'}{'n' * (limit is not None)}len"
        at, result = b.at(self._span), b.temporary(ir.SIZE, self._span)
        prototype = ir.External(name, at, True, ir.SIZE, tuple(item.type for item in passed))
        function = b.linker.has_library_function(name) and b.linker.library_function(name)
        callee = ir.Address(function or b.linker.external(prototype))
        b.emit(ir.Call(at, result, callee, tuple(passed)))
        return self.of(result)

    def string(self, index: int, limit: int | None = None) -> Expression:
        """Its length with the terminator, if the limit leaves room for that."""
        length = self.length(index, limit)
        ended = 1 if limit is None else self.apply(length, "<", self.argument(limit))
        return self.apply(length, "+", ended)

    def appended(self, limit: int | None = None) -> Expression:
        return self.apply(self.string(0), "+", self.length(1, limit))

    def printed(self, limit: int | None = None) -> Expression:
        assert self._result
        size = self.apply(self.of(self._result), "+", 1)
        if limit is None:
            return size
        most = self.argument(limit)
        excess = self.only_if(self.apply(size, ">", most), self.apply(size, "-", most))
        return self.apply(size, "-", excess)


class _Use(NamedTuple):
    """A call touches `extent` characters at one argument.

    If it is `raw`, it may take a row for the start of several. If it is `late`, the extent is
    known once the call has returned, and is no more than the argument `limit`.
    """

    argument: int
    write: bool
    extent: Callable[[_Sizes], Expression]
    raw: bool = False
    late: bool = False
    limit: int | None = None


def _counted(argument: int, *, write: bool, count: int = 2) -> _Use:
    return _Use(argument, write, lambda sizes: sizes.argument(count), raw=True)


def _items(sizes: _Sizes) -> Expression:
    return sizes.apply(sizes.argument(1), "*", sizes.argument(2))


_SOURCE = _Use(1, False, lambda sizes: sizes.string(1))
_LIMITED_SOURCE = _Use(1, False, lambda sizes: sizes.string(1, 2))
_ROWS: dict[str, tuple[_Use, ...]] = {
    "memcpy memmove mempcpy wmemcpy wmemmove": (_counted(1, write=False), _counted(0, write=True)),
    "memcmp wmemcmp": (_counted(0, write=False), _counted(1, write=False)),
    "memset wmemset": (_counted(0, write=True),),
    "bzero explicit_bzero": (_counted(0, write=True, count=1),),
    "read pread recv recvfrom": (_counted(1, write=True),),
    "write send sendto": (_counted(1, write=False),),
    "fread": (_Use(0, True, _items, raw=True),),
    "fwrite": (_Use(0, False, _items, raw=True),),
    "strlen wcslen strdup wcsdup puts fputs": (_Use(0, False, lambda sizes: sizes.string(0)),),
    "strcpy stpcpy wcscpy": (_SOURCE, _Use(0, True, _SOURCE.extent)),
    "strncpy stpncpy wcsncpy": (_LIMITED_SOURCE, _Use(0, True, lambda sizes: sizes.argument(2))),
    "strcat wcscat": (_SOURCE, _Use(0, True, _Sizes.appended)),
    "strncat wcsncat": (_LIMITED_SOURCE, _Use(0, True, lambda sizes: sizes.appended(2))),
    "sprintf vsprintf": (_Use(0, True, _Sizes.printed, late=True),),
    "snprintf vsnprintf swprintf": (
        _Use(0, True, lambda sizes: sizes.printed(1), late=True, limit=1),
    ),
    "fgets fgetws": (_Use(0, True, lambda sizes: sizes.string(0), late=True, limit=1),),
    "gets": (_Use(0, True, lambda sizes: sizes.string(0), late=True),),
}
_USES = {name: uses for names, uses in _ROWS.items() for name in names.split()}


class Guard(NamedTuple):
    """One argument of a call that points `offset` bytes into `window`."""

    call: Prepared
    use: _Use
    unit: int
    window: windows.Window
    offset: ir.Operand

    def check(self, b: Builder, result: ir.Operand | None = None) -> None:
        span, end = self.call.node.span, ir.Block()
        if isinstance(result, ir.Variable) and result.type == ir.POINTER:
            filled = ir.Block()
            b.branch(expressions.is_nonzero(b, result, span), filled, end, span, hidden=True)
            b.block = filled
        last = self._last_byte(_Sizes(b, self.call, self.unit, result))
        offset = expressions.value(b, operators.cast(last, LONG, span))
        window = self.window
        if index := windows.index(b, window, offset, span):
            array, write = window.array.span.text, self.use.write
            b.emit(ir.Bound(b.at(span), index, window.length, array, write, window.start))
        b.fall_into(end, span)

    def _last_byte(self, sizes: _Sizes) -> Expression:
        """Or the first, if that is before the start, or 0 if there is nothing to check."""
        apply, offset, size = sizes.apply, sizes.of(self.offset), self.use.extent(sizes)
        size = size if self.unit == 1 else apply(size, "*", self.unit)
        rest = apply(size, "-", 1)
        counts = apply(rest, "<", _MOST_BYTES)
        if self.use.raw and isinstance(self.window.array, tree.Dereference):
            partial_row = apply(size, "%", self.window.length * self.window.each)
            counts = apply(counts, "&", apply(apply(partial_row, "|", offset), "!=", 0))
        last = apply(offset, "+", sizes.only_if(apply(offset, "<", _MOST_BYTES), rest))
        return sizes.only_if(counts, last)


def check_before(b: Builder, call: Prepared, name: str) -> Guard | None:
    """For a call of the library's `name`. Returns the check that has to wait for the result."""
    unit = _WIDE if name.startswith(("wcs", "wmem", "swprintf", "fgetws")) else 1
    for use in _USES.get(name, ()):
        pointer = _operand(call, use.argument)
        window = windows.window_of(b, call.node.arguments[use.argument], casts=True)
        if window is None:
            continue
        offset = windows.distance(b, window, pointer, call.node.span)
        guard = Guard(call, use, unit, window, offset)
        if not use.late:
            guard.check(b)
            continue
        match offset, use.limit and _operand(call, use.limit):
            case ir.Constant(value=start), ir.Constant(value=limit):
                if 0 <= start <= window.length * window.each - limit * unit:
                    return None
        return guard
    return None
