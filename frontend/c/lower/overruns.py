"""Keeps a library call inside the member or row that it is given.

The call's own checks only know the ends of whole objects, so a check is added for what it
touches: a `Bound` where the argument names its array, and else a `Within`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.lower import conversions, windows
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.lower.code import Code, new_global
from merger.frontend.c.semantics import tree

if TYPE_CHECKING:
    from merger.frontend.c.lower.link import Linker

_WIDE = 4
_NO_LIMIT = 2**64 - 1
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

    def _call(self, names: str, *passed: ir.Operand, scalar: ir.Scalar = ir.SIZE) -> ir.Operand:
        """`names` are those of a narrow function and of its wide form."""
        code, name = self._code, names.split()[self._unit == _WIDE]
        prototype = ir.External(name, code.at, True, scalar, tuple(item.type for item in passed))
        callee = ir.Address(self._linker.external(prototype))
        code.steps.append(ir.Call(code.at, result := code.temporary(scalar), callee, passed))
        return result

    def _with_stop(self, index: ir.Operand, most: ir.Operand) -> ir.Operand:
        """A scan also reads the element at which it stops, unless its limit stops it."""
        return self.apply(index, "+", self.apply(index, "<", most))

    def length(self, index: int, limit: ir.Operand | None = None) -> ir.Operand:
        """Of the string in one argument."""
        if limit:
            return self._call("strnlen wcsnlen", self._arguments[index], limit)
        return self._call("strlen wcslen", self._arguments[index])

    def string(self, index: int, limit: int | None = None) -> ir.Operand:
        """Its length with the terminator, if the argument `limit` leaves room for that."""
        if limit is None:
            return self.apply(self.length(index), "+", 1)
        return self._with_stop(self.length(index, most := self.argument(limit)), most)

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

    def shown(self, index: int, precision: int | None, is_passed: bool) -> ir.Operand:
        """A null pointer is left to the call's own checks. A negative precision is none."""
        is_there = self.apply(self._arguments[index], "!=", 0)
        if precision is None and not is_passed:
            return self.string_if(is_there, index)
        most = self.argument(index - 1) if precision is None else self.of(precision)
        most = self.only_if(is_there, most)
        return self._with_stop(self.length(index, most), most)

    # What a call has read that may stop early

    def compared(self, folds: bool, limited: bool) -> ir.Operand:
        most = self.argument(2) if limited else self.of(_NO_LIMIT)
        names = "__merger_agreeing __merger_wide_agreeing"
        return self._with_stop(self._call(names, *self._arguments[:2], most, self.of(folds)), most)

    def searched(self, folds: bool) -> ir.Operand:
        names = "__merger_searched __merger_wide_searched"
        return self.apply(self._call(names, *self._arguments[:2], self.of(folds)), "+", 1)

    def up_to(self, stop: ir.Operand | None = None) -> ir.Operand:
        """From the first argument to the element at `stop`, or at the result."""
        code, stop = self._code, stop or self._result
        assert stop
        code.steps.append(
            ir.Distance(code.at, distance := code.temporary(ir.LONG), stop, self._arguments[0])
        )
        return self.apply(self.apply(self.of(distance), ">>", self._unit // 2), "+", 1)

    def up_to_letter(self) -> ir.Operand:
        return self.up_to(
            self._call("strchrnul wcschrnul", *self._arguments[:2], scalar=ir.POINTER)
        )

    def up_to_letters(self) -> ir.Operand:
        return self.apply(self._call("strcspn wcscspn", *self._arguments[:2]), "+", 1)

    def up_to_byte(self) -> ir.Operand:
        most = self.argument(2)
        return self._with_stop(
            self._call("__merger_length_before", *self._arguments[:2], most), most
        )

    def numeral(self, length: int) -> ir.Operand:
        """The call has stored how much it used through the argument `length`."""
        return self._beyond(self._arguments[length])

    def parsed(self, name: str, scalar: ir.Scalar, *settings: int) -> ir.Operand:
        """`name` reads the first argument as the call has done, and tells how much it used."""
        outputs = [new_global(what, ir.SIZE, self._code.at) for what in ("a length", "an error")]
        numbers = (ir.Constant(number, ir.INT) for number in settings)
        self._call(name, self._arguments[0], *numbers, *outputs, scalar=scalar)
        return self._beyond(outputs[0])

    def _beyond(self, length: ir.Operand) -> ir.Operand:
        code = self._code
        code.steps.append(ir.Load(code.at, used := code.temporary(ir.SIZE), length))
        return self.apply(used, "+", 1)

    # What a call has written

    def appended(self, limit: int | None = None) -> ir.Operand:
        most = None if limit is None else self.argument(limit)
        return self.apply(self.string(0), "+", self.length(1, most))

    def counted(self, limit: int | None = None) -> ir.Operand:
        """As many as the call returns, and one more."""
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


def _scan(extent: Callable[[_Sizes], ir.Operand]) -> _Use:
    """It is late so that the call's own faults come first, and bear its name."""
    return _Use(0, False, extent, late=True)


def _comparison(*, folds: bool = False, limited: bool = False) -> tuple[_Use, _Use]:
    use = _scan(partial(_Sizes.compared, folds=folds, limited=limited))
    use = use._replace(limit=2 if limited else None)
    return use, use._replace(argument=1)


_SOURCE = _Use(1, False, lambda sizes: sizes.string(1))
_LIMITED_SOURCE = _Use(1, False, lambda sizes: sizes.string(1, 2))
_TARGET = _Use(0, True, lambda sizes: sizes.argument(2))
_READ_TEXT = _Use(0, False, lambda sizes: sizes.string(0))
_LETTERS = _SOURCE._replace(late=True)
_SEARCHES: dict[tuple[str, int], tuple[_Use, ...]] = {
    ("strchr wcschr", 2): (_scan(_Sizes.up_to_letter),),
    ("strchrnul wcschrnul", 2): (_scan(_Sizes.up_to),),
    ("strrchr wcsrchr", 1): (_READ_TEXT,),
    ("memchr", 3): (_scan(_Sizes.up_to_byte)._replace(raw=True, limit=2),),
    ("memrchr", 3): (_counted(0, write=False),),
    ("memmem", 4): (_counted(0, write=False, count=1), _counted(2, write=False, count=3)),
    ("strpbrk wcspbrk", 2): (_scan(_Sizes.up_to_letters), _LETTERS),
    ("strstr wcsstr", 2): (_scan(partial(_Sizes.searched, folds=False)), _LETTERS),
    ("strcasestr", 2): (_scan(partial(_Sizes.searched, folds=True)), _LETTERS),
    ("__merger_skip __merger_wide_skip", 2): (_scan(_Sizes.up_to), _LETTERS),
}
"""Their results point into their first arguments."""
_ROWS: dict[tuple[str, int], tuple[_Use, ...]] = {
    **_SEARCHES,
    ("strcmp wcscmp", 2): _comparison(),
    ("strncmp wcsncmp", 3): _comparison(limited=True),
    ("strcasecmp wcscasecmp", 2): _comparison(folds=True),
    ("strncasecmp wcsncasecmp", 3): _comparison(folds=True, limited=True),
    ("strspn wcsspn strcspn wcscspn", 2): (_scan(_Sizes.counted), _LETTERS),
    ("__merger_length_before", 3): (_scan(_Sizes.up_to_byte),),
    ("__merger_integer", 6): (_scan(partial(_Sizes.numeral, length=5)),),
    ("__merger_float __merger_double __merger_long_double", 3): (
        _scan(partial(_Sizes.numeral, length=2)),
    ),
    ("atoi atol atoll", 1): (
        _scan(lambda sizes: sizes.parsed("__merger_integer", ir.LONG, 1, 10, 1, 0)),
    ),
    ("atof", 1): (_scan(lambda sizes: sizes.parsed("__merger_double", ir.Scalar("float", 8), 1)),),
    ("sscanf", 1): (_READ_TEXT,),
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
    ("strlen wcslen strdup wcsdup puts fputs", 1): (_READ_TEXT,),
    ("strnlen wcsnlen strndup", 2): (_Use(0, False, lambda sizes: sizes.string(0, 1)),),
    ("strcpy stpcpy wcscpy", 2): (_SOURCE, _Use(0, True, _SOURCE.extent)),
    ("strncpy stpncpy wcsncpy", 3): (_LIMITED_SOURCE, _TARGET),
    ("strcat wcscat", 2): (_SOURCE, _Use(0, True, _Sizes.appended)),
    ("strncat wcsncat", 3): (_LIMITED_SOURCE, _Use(0, True, lambda sizes: sizes.appended(2))),
    ("sprintf vsprintf", 1): (_Use(0, True, _Sizes.counted, late=True),),
    ("snprintf vsnprintf swprintf", 2): (
        _Use(0, True, lambda sizes: sizes.counted(1), late=True, limit=1),
    ),
    ("fgets fgetws", 2): (_Use(0, True, _Sizes.line, late=True, limit=1),),
    ("gets", 1): (_Use(0, True, _Sizes.line, late=True),),
}
"""By the functions' names, and how many of their arguments matter."""
USES = {name: uses for (names, _), uses in _ROWS.items() for name in names.split()}
_SEARCHING = frozenset(name for names, _ in _SEARCHES for name in names.split())
_ARITY = {name: arity for names, arity in _ROWS for name in names.split()}
_PRINTS = {"printf": 0, "fprintf": 1, "dprintf": 1, "sprintf": 1, "snprintf": 2}
_SCANS = {"scanf": 0, "fscanf": 1, "sscanf": 1}
"""These two give the position of the format."""


def _uses(name: str, arguments: Sequence[ir.Operand]) -> list[_Use]:
    """`arguments` are as the user wrote them: none is packed."""
    name, uses = re.sub(r"^__isoc\d\d_", "", name), []
    position = (_PRINTS | _SCANS).get(name, len(arguments))
    match arguments[position : position + 1]:
        case [ir.Address(symbol=ir.Global(read_only=True, data=text), offset=0)]:
            text, first = text.partition(b"\0")[0], position + 1
            for index, precision, is_passed in (
                conversions.printed_strings(text) if name in _PRINTS else ()
            ):
                extent = partial(
                    _Sizes.shown, index=first + index, precision=precision, is_passed=is_passed
                )
                uses.append(_Use(first + index, False, extent, most=precision))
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
    return _WIDE if name.startswith(("wcs", "wmem", "swprintf", "fgetws", "__merger_wide")) else 1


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
        if name in _SEARCHING and isinstance(window.array, tree.Member):
            continue  # the result needs the window, and that brings a check
        pointer = arguments[use.argument]
        offset = windows.distance(b, window, pointer, node.span)
        arguments[use.argument] = windows.widened(b, pointer, node.span)  # one check is enough
        guard = Guard(node, arguments, use, unit, window, offset)
        if guard.surely_fits():
            continue
        if use.late:
            waiting.append(guard)
        else:
            guard.check(b)
    return waiting


def _library_callee(call: ir.Call) -> ir.External | ir.Function | None:
    match call.callee:
        case ir.Address(symbol=ir.External() | ir.Function(library=True) as callee):
            return callee
    return None


def uses_of(call: ir.Call) -> list[_Use]:
    callee = _library_callee(call)
    return _uses(callee.name, call.as_written) if callee else []


def has_row(call: ir.Call) -> bool:
    """Such a callee needs no windows of its own, even if it is written in C."""
    callee = _library_callee(call)
    return callee is not None and callee.name in USES


def call_within(
    code: Code, linker: Linker, call: ir.Call, given: Sequence[ir.Variable | None]
) -> None:
    """Emits `call`, with the checks for the arguments that are `given` a window. Those count as
    they were written."""
    callee, wanted, arguments = _library_callee(call), call.result, call.as_written
    checked = [(use, window) for use in uses_of(call) if (window := given[use.argument])]

    def check(late: bool) -> None:
        for use, window in checked:
            if callee and use.late == late and (call.result or not late):
                sizes = _Sizes(code, linker, arguments, _unit(callee.name), call.result)
                pointer, size = arguments[use.argument], sizes.in_bytes(use)
                code.steps.append(ir.Within(call.at, pointer, window, size, use.write))

    check(late=False)
    if callee and callee.result and any(use.late for use, _ in checked):
        call.result = code.temporary(callee.result)  # the user's may be one of the arguments
    code.steps.append(call)
    check(late=True)
    if wanted and call.result and wanted is not call.result:
        code.steps.append(ir.Move(call.at, wanted, call.result))
