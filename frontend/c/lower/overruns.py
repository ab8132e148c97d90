"""Keeps a library call inside the member or row that it is given.

The call's own checks only know the ends of whole objects, so a check is added for what it
touches: a `Bound` where the argument names its array, and else a `Within`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from frontend.c import ir
from frontend.c.lower import conversions, windows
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

    def string_if(self, condition: ir.Operand, index: int) -> ir.Operand:
        """Nothing is read unless `condition` is 1."""
        return self.apply(
            self.length(index, self.apply(self.of(0), "-", condition)), "+", condition
        )

    def line(self) -> ir.Operand:
        assert self._result
        return self.string_if(self.apply(self._result, "!=", 0), 0)

    def scanned(self, index: int, earlier: int) -> ir.Operand:
        assert self._result
        return self.string_if(self.apply(self._result, ">", earlier), index)

    def shown(self, index: int) -> ir.Operand:
        """A null pointer is left to the call's own checks."""
        return self.string_if(self.apply(self._arguments[index], "!=", 0), index)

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
    known once the call has returned, and is no more than the argument `limit`, or `most`.
    """

    argument: int
    write: bool
    extent: Callable[[_Sizes], ir.Operand]
    raw: bool = False
    late: bool = False
    limit: int | None = None
    most: int | None = None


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
_PRINTS = {"printf": 0, "fprintf": 1, "dprintf": 1, "sprintf": 1, "snprintf": 2}
_SCANS = {"scanf": 0, "fscanf": 1, "sscanf": 1}
"""These two give the position of the format."""


def _uses(name: str, arguments: Sequence[ir.Operand]) -> list[_Use]:
    """`arguments` are as the user wrote them: none is packed."""
    name, uses = name.removeprefix("__isoc99_"), []
    position = (_PRINTS | _SCANS).get(name, len(arguments))
    match arguments[position : position + 1]:
        case [ir.Address(symbol=ir.Global(read_only=True, data=text), offset=0)]:
            text, first = text.partition(b"\0")[0], position + 1
            for index in conversions.printed_strings(text) if name in _PRINTS else ():
                uses.append(_Use(first + index, False, partial(_Sizes.shown, index=first + index)))
            for index, earlier, width in (
                conversions.scanned_strings(text) if name in _SCANS else ()
            ):
                extent = partial(_Sizes.scanned, index=first + index, earlier=earlier)
                uses.append(_Use(first + index, True, extent, late=True, most=width and width + 1))
    if len(arguments) >= _ARITY.get(name, 0):
        uses += USES.get(name, ())
    pointers = [index for index, item in enumerate(arguments) if item.type == ir.POINTER]
    return [use for use in uses if use.argument in pointers]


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

    def surely_fits(self) -> bool:
        most = self.use.most
        if self.use.limit and isinstance(limit := self.arguments[self.use.limit], ir.Constant):
            most = limit.value
        if most is None or not isinstance(self.offset, ir.Constant):
            return False
        return 0 <= self.offset.value <= self.window.length * self.window.each - most * self.unit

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
) -> list[Guard]:
    """For a call of the library's `name`. Returns the checks that have to wait for the result."""
    unit, waiting = _unit(name), []
    for use in _uses(name, arguments):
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
        elif not guard.surely_fits():
            waiting.append(guard)
    return waiting


def _library_callee(call: ir.Call) -> ir.External | ir.Function | None:
    match call.callee:
        case ir.Address(symbol=ir.External() | ir.Function(library=True) as callee):
            return callee
    return None


def uses_of(call: ir.Call) -> list[_Use]:
    """A function that is written in C gets the arguments after a format packed."""
    callee = _library_callee(call)
    is_packed = isinstance(callee, ir.Function) and callee.name not in USES
    if callee is None or is_packed:
        return []
    uses = _uses(callee.name, call.arguments)
    return uses if isinstance(callee, ir.External) else [u for u in uses if u in USES[callee.name]]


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
