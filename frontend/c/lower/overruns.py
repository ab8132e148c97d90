"""Keeps a library call inside the member or row that it is given.

The call's own checks only know the ends of whole objects, so a check is added for what it
touches: a `Bound` where the argument names its array, and else a `Within`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from frontend.c import ir
from frontend.c.lower import windows
from frontend.c.lower.builder import Builder
from frontend.c.lower.code import Code
from frontend.c.semantics import tree

if TYPE_CHECKING:
    from frontend.c.lower.link import Linker

_WIDE = 4
# Any more leaves the whole object, which the call's own check finds.
_MOST_BYTES = 1 << 62


class _Sizes:
    """Arithmetic in SIZE on the operands of one call. It has no branches."""

    def __init__(
        self,
        code: Code,
        linker: Linker,
        arguments: Sequence[ir.Operand],
        unit: int,
        result: ir.Operand | None = None,
    ) -> None:
        self._code, self._linker, self._arguments = code, linker, arguments
        self._unit, self._result = unit, result

    def of(self, value: ir.Operand | int) -> ir.Operand:
        if isinstance(value, int):
            return ir.Constant(value, ir.SIZE)
        return self._code.convert(value, ir.SIZE)

    def apply(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Operand:
        return self.of(self._code.apply(left, operator, right))

    def only_if(self, condition: ir.Operand, value: ir.Operand) -> ir.Operand:
        if isinstance(condition, ir.Constant):
            return value if condition.value else condition
        return self.apply(value, "&", self.apply(self.of(0), "-", condition))

    def in_bytes(self, use: _Use) -> ir.Operand:
        size = use.extent(self)
        return size if self._unit == 1 else self.apply(size, "*", self._unit)

    def argument(self, index: int) -> ir.Operand:
        return self.of(self._arguments[index])

    def length(self, index: int, limit: ir.Operand | None = None) -> ir.Operand:
        """Of the string in one argument."""
        code, linker = self._code, self._linker
        passed = (self._arguments[index], limit) if limit else (self._arguments[index],)
        name = f"{'wcs' if self._unit == _WIDE else 'str'}{'n' * bool(limit)}len"
        prototype = ir.External(name, code.at, True, ir.SIZE, tuple(item.type for item in passed))
        function = linker.has_library_function(name) and linker.library_function(name)
        callee = ir.Address(function or linker.external(prototype))
        code.steps.append(ir.Call(code.at, result := code.temporary(ir.SIZE), callee, passed))
        return result

    def string(self, index: int, limit: int | None = None) -> ir.Operand:
        """Its length with the terminator, if the argument `limit` leaves room for that."""
        if limit is None:
            return self.apply(self.length(index), "+", 1)
        length = self.length(index, most := self.argument(limit))
        return self.apply(length, "+", self.apply(length, "<", most))

    def line(self) -> ir.Operand:
        """The string in the first argument, unless the call has returned a null pointer."""
        assert self._result
        filled = self.apply(self._result, "!=", 0)
        return self.apply(self.length(0, self.apply(self.of(0), "-", filled)), "+", filled)

    def appended(self, limit: int | None = None) -> ir.Operand:
        most = None if limit is None else self.argument(limit)
        return self.apply(self.string(0), "+", self.length(1, most))

    def printed(self, limit: int | None = None) -> ir.Operand:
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
    extent: Callable[[_Sizes], ir.Operand]
    raw: bool = False
    late: bool = False
    limit: int | None = None


def _counted(argument: int, *, write: bool, count: int = 2) -> _Use:
    return _Use(argument, write, lambda sizes: sizes.argument(count), raw=True)


def _items(sizes: _Sizes) -> ir.Operand:
    return sizes.apply(sizes.argument(1), "*", sizes.argument(2))


_SOURCE = _Use(1, False, lambda sizes: sizes.string(1))
_LIMITED_SOURCE = _Use(1, False, lambda sizes: sizes.string(1, 2))
_TARGET = _Use(0, True, lambda sizes: sizes.argument(2))
_READ_TEXT = _Use(0, False, lambda sizes: sizes.string(0))
_ROWS: dict[tuple[str, int], tuple[_Use, ...]] = {
    ("memcpy memmove mempcpy wmemcpy wmemmove", 3): (
        _counted(1, write=False),
        _counted(0, write=True),
    ),
    ("bcopy", 3): (_counted(0, write=False), _counted(1, write=True)),
    ("memcmp wmemcmp bcmp", 3): (_counted(0, write=False), _counted(1, write=False)),
    ("memset wmemset", 3): (_counted(0, write=True),),
    ("bzero explicit_bzero", 2): (_counted(0, write=True, count=1),),
    ("read pread recv recvfrom", 3): (_counted(1, write=True),),
    ("write pwrite send sendto", 3): (_counted(1, write=False),),
    ("fread", 3): (_Use(0, True, _items, raw=True),),
    ("fwrite", 3): (_Use(0, False, _items, raw=True),),
    ("strlen wcslen strdup wcsdup puts fputs strrchr wcsrchr", 1): (_READ_TEXT,),
    ("strnlen wcsnlen strndup", 2): (_Use(0, False, lambda sizes: sizes.string(0, 1)),),
    ("strcpy stpcpy wcscpy", 2): (_SOURCE, _Use(0, True, _SOURCE.extent)),
    ("strncpy stpncpy wcsncpy", 3): (_LIMITED_SOURCE, _TARGET),
    ("strcat wcscat", 2): (_SOURCE, _Use(0, True, _Sizes.appended)),
    ("strncat wcsncat", 3): (_LIMITED_SOURCE, _Use(0, True, lambda sizes: sizes.appended(2))),
    ("sprintf vsprintf", 1): (_Use(0, True, _Sizes.printed, late=True),),
    ("snprintf vsnprintf swprintf", 2): (
        _Use(0, True, lambda sizes: sizes.printed(1), late=True, limit=1),
    ),
    ("fgets fgetws", 2): (_Use(0, True, _Sizes.line, late=True, limit=1),),
    ("gets", 1): (_Use(0, True, _Sizes.line, late=True),),
}
"""By the functions' names, and how many of their arguments matter."""
USES = {name: uses for (names, _), uses in _ROWS.items() for name in names.split()}
_ARITY = {name: arity for names, arity in _ROWS for name in names.split()}


def _unit(name: str) -> int:
    return _WIDE if name.startswith(("wcs", "wmem", "swprintf", "fgetws")) else 1


class Guard(NamedTuple):
    """One argument of a call that points `offset` bytes into `window`."""

    node: tree.Call
    arguments: Sequence[ir.Operand]
    use: _Use
    unit: int
    window: windows.Window
    offset: ir.Operand

    def check(self, b: Builder, result: ir.Operand | None = None) -> None:
        span, window = self.node.span, self.window
        code = b.code(span)
        last = self._last_byte(_Sizes(code, b.linker, self.arguments, self.unit, result))
        if index := windows.index(b, window, code.convert(last, ir.LONG), span):
            array, write = window.array.span.text, self.use.write
            b.emit(ir.Bound(b.at(span), index, window.length, array, write, window.start))

    def _last_byte(self, sizes: _Sizes) -> ir.Operand:
        """Or the first, if that is before the start, or 0 if there is nothing to check."""
        apply, offset, size = sizes.apply, sizes.of(self.offset), sizes.in_bytes(self.use)
        rest = apply(size, "-", 1)
        counts = apply(rest, "<", _MOST_BYTES)
        if self.use.raw and isinstance(self.window.array, tree.Dereference):
            partial_row = apply(size, "%", self.window.length * self.window.each)
            counts = apply(counts, "&", apply(apply(partial_row, "|", offset), "!=", 0))
        last = apply(offset, "+", sizes.only_if(apply(offset, "<", _MOST_BYTES), rest))
        return sizes.only_if(counts, last)


def check_before(
    b: Builder, node: tree.Call, arguments: list[ir.Operand], name: str
) -> Guard | None:
    """For a call of the library's `name`. Returns the check that has to wait for the result."""
    unit = _unit(name)
    for use in USES.get(name, ()):
        if len(node.arguments) < _ARITY[name]:
            raise node.span.error(f"too few arguments to {node.callee.span.text}")
        window = windows.window_of(b, node.arguments[use.argument], casts=True)
        if window is None:
            continue
        pointer = arguments[use.argument]
        offset = windows.distance(b, window, pointer, node.span)
        if isinstance(window.array, tree.Member):  # it needs no second check
            arguments[use.argument] = windows.widened(b, pointer, node.span)
        guard = Guard(node, arguments, use, unit, window, offset)
        if not use.late:
            guard.check(b)
            continue
        match offset, use.limit and arguments[use.limit]:
            case ir.Constant(value=start), ir.Constant(value=limit):
                if 0 <= start <= window.length * window.each - limit * unit:
                    return None
        return guard
    return None


def _library_callee(call: ir.Call) -> ir.External | ir.Function | None:
    match call.callee:
        case ir.Address(symbol=ir.External() | ir.Function(library=True) as callee):
            return callee
    return None


def uses_of(call: ir.Call) -> tuple[_Use, ...]:
    callee = _library_callee(call)
    if callee and callee.name in USES and len(call.arguments) >= _ARITY[callee.name]:
        return USES[callee.name]
    return ()


def call_within(
    code: Code, linker: Linker, call: ir.Call, given: Sequence[ir.Variable | None]
) -> None:
    """Emits `call`, with the checks for the arguments that are `given` a window."""
    callee, wanted = _library_callee(call), call.result
    checked = [(use, window) for use in uses_of(call) if (window := given[use.argument])]

    def check(late: bool) -> None:
        for use, window in checked:
            if callee and use.late == late and (call.result or not late):
                sizes = _Sizes(code, linker, call.arguments, _unit(callee.name), call.result)
                pointer, size = call.arguments[use.argument], sizes.in_bytes(use)
                code.steps.append(ir.Within(call.at, pointer, window, size, use.write))

    check(late=False)
    if callee and callee.result and any(use.late for use, _ in checked):
        call.result = code.temporary(callee.result)  # the user's may be one of the arguments
    code.steps.append(call)
    check(late=True)
    if wanted and call.result and wanted is not call.result:
        code.steps.append(ir.Move(call.at, wanted, call.result))
