"""Keeps a library call inside the member or row that it is given.

The call's own checks only know the ends of whole objects, so a check is added for what it
touches: a `Bound` where the argument names its array, and else a `Within`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.lower import windows
from merger.frontend.c.lower.builder import Builder, Window
from merger.frontend.c.lower.code import Code, new_global
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.c.semantics import tree

_WIDE = 4
_NO_LIMIT = 2**64 - 1
# Any more leaves the whole object, which the call's own check finds.
_MOST_BYTES = 1 << 62


@dataclass
class _Sizes:
    """Arithmetic in SIZE on the operands of one call. It has no branches."""

    code: Code
    symbols: Symbols
    name: str
    arguments: Sequence[ir.Operand]
    result: ir.Operand | None

    def of(self, value: ir.Operand | int) -> ir.Operand:
        if isinstance(value, int):
            return ir.Constant(value, ir.SIZE)
        return self.code.convert(value, ir.SIZE)

    def apply(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Operand:
        return self.of(self.code.apply(left, operator, right))

    def only_if(self, condition: ir.Operand, value: ir.Operand) -> ir.Operand:
        if isinstance(condition, ir.Constant):
            return value if condition.value else condition
        return self.apply(value, "&", self.apply(self.of(0), "-", condition))

    def in_bytes(self, use: _Use) -> ir.Operand:
        size = use.extent(self)
        return size if _unit(self.name) == 1 else self.apply(size, "*", _unit(self.name))

    def argument(self, index: int) -> ir.Operand:
        return self.of(self.arguments[index])

    def _call(self, names: str, *passed: ir.Operand, scalar: ir.Scalar = ir.SIZE) -> ir.Operand:
        """`names` are those of a narrow function and of its wide form."""
        name, given = names.split()[_unit(self.name) == _WIDE], tuple(x.type for x in passed)
        callee = self.symbols.external(ir.External(name, self.code.at, True, scalar, given))
        result = self.code.temporary(scalar)
        self.code.steps.append(ir.Call(self.code.at, result, ir.Address(callee), passed))
        return result

    def _with_stop(self, index: ir.Operand, most: ir.Operand) -> ir.Operand:
        """A scan also reads the element at which it stops, unless its limit stops it."""
        return self.apply(index, "+", self.apply(index, "<", most))

    def length(self, index: int, limit: ir.Operand | None = None) -> ir.Operand:
        """Of the string in one argument."""
        if limit:
            return self._call("strnlen wcsnlen", self.arguments[index], limit)
        return self._call("strlen wcslen", self.arguments[index])

    def string(self, index: int, limit: int | None = None) -> ir.Operand:
        """Its length with the terminator, if the argument `limit` leaves room for that."""
        if limit is None:
            return self.apply(self.length(index), "+", 1)
        return self._with_stop(self.length(index, most := self.argument(limit)), most)

    def string_if(self, condition: ir.Operand, index: int) -> ir.Operand:
        """Nothing is read unless `condition` is 1."""
        most = self.apply(self.of(0), "-", condition)
        return self.apply(self.length(index, most), "+", condition)

    def line(self) -> ir.Operand:
        assert self.result
        return self.string_if(self.apply(self.result, "!=", 0), 0)

    def scanned(self, index: int, earlier: int) -> ir.Operand:
        assert self.result
        return self.string_if(self.apply(self.result, ">", earlier), index)

    def shown(self, index: int, precision: int | None, is_passed: bool) -> ir.Operand:
        """A null pointer is left to the call's own checks. A negative precision is none."""
        is_there = self.apply(self.arguments[index], "!=", 0)
        if precision is None and not is_passed:
            return self.string_if(is_there, index)
        most = self.argument(index - 1) if precision is None else self.of(precision)
        most = self.only_if(is_there, most)
        return self._with_stop(self.length(index, most), most)

    # What a call has read that may stop early

    def compared(self, folds: bool, limited: bool) -> ir.Operand:
        most = self.argument(2) if limited else self.of(_NO_LIMIT)
        names = "__merger_agreeing __merger_wide_agreeing"
        return self._with_stop(self._call(names, *self.arguments[:2], most, self.of(folds)), most)

    def searched(self, folds: bool) -> ir.Operand:
        names = "__merger_searched __merger_wide_searched"
        return self.apply(self._call(names, *self.arguments[:2], self.of(folds)), "+", 1)

    def up_to(self, stop: ir.Operand | None = None) -> ir.Operand:
        """From the first argument to the element at `stop`, or at the result."""
        code, stop = self.code, stop or self.result
        assert stop
        distance = code.temporary(ir.LONG)
        code.steps.append(ir.Distance(code.at, distance, stop, self.arguments[0]))
        return self.apply(self.apply(self.of(distance), ">>", _unit(self.name) // 2), "+", 1)

    def up_to_letter(self) -> ir.Operand:
        return self.up_to(self._call("strchrnul wcschrnul", *self.arguments[:2], scalar=ir.POINTER))

    def up_to_letters(self) -> ir.Operand:
        return self.apply(self._call("strcspn wcscspn", *self.arguments[:2]), "+", 1)

    def up_to_byte(self) -> ir.Operand:
        most = self.argument(2)
        index = self._call("__merger_length_before", *self.arguments[:2], most)
        return self._with_stop(index, most)

    def numeral(self, length: int) -> ir.Operand:
        """The call has stored how much it used through the argument `length`."""
        return self.apply(self.code.load(self.arguments[length], ir.SIZE), "+", 1)

    def parsed(self, name: str, scalar: ir.Scalar, *settings: int) -> ir.Operand:
        """`name` reads the first argument as the call has done, and tells how much it used."""
        outputs = [new_global(what, ir.SIZE, self.code.at) for what in ("a length", "an error")]
        numbers = (ir.Constant(number, ir.INT) for number in settings)
        self._call(name, self.arguments[0], *numbers, *outputs, scalar=scalar)
        return self.apply(self.code.load(outputs[0], ir.SIZE), "+", 1)

    # What a call has written

    def appended(self, limit: int | None = None) -> ir.Operand:
        most = None if limit is None else self.argument(limit)
        return self.apply(self.string(0), "+", self.length(1, most))

    def counted(self, limit: int | None = None) -> ir.Operand:
        """As many as the call returns, and one more."""
        assert self.result
        size = self.apply(self.of(self.result), "+", 1)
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


def _counted(argument: int, *, write: bool = False, count: int = 2) -> _Use:
    return _Use(argument, write, lambda s: s.argument(count), raw=True)


def _items(sizes: _Sizes) -> ir.Operand:
    return sizes.apply(sizes.argument(1), "*", sizes.argument(2))


def _scan(extent: Callable[[_Sizes], ir.Operand]) -> _Use:
    """It is late so that the call's own faults come first, and bear its name."""
    return _Use(0, False, extent, late=True)


def _comparison(*, folds: bool = False, limited: bool = False) -> tuple[_Use, _Use]:
    use = _scan(partial(_Sizes.compared, folds=folds, limited=limited))
    use = use._replace(limit=2 if limited else None)
    return use, use._replace(argument=1)


_SOURCE = _Use(1, False, lambda s: s.string(1))
_LIMITED_SOURCE = _Use(1, False, lambda s: s.string(1, 2))
_TARGET = _Use(0, True, lambda s: s.argument(2))
_READ_TEXT = _Use(0, False, lambda s: s.string(0))
_LETTERS = _SOURCE._replace(late=True)
_SEARCHES: dict[tuple[str, int], tuple[_Use, ...]] = {
    ("strchr wcschr", 2): (_scan(_Sizes.up_to_letter),),
    ("strchrnul wcschrnul", 2): (_scan(_Sizes.up_to),),
    ("strrchr wcsrchr", 1): (_READ_TEXT,),
    ("memchr", 3): (_scan(_Sizes.up_to_byte)._replace(raw=True, limit=2),),
    ("memrchr", 3): (_counted(0),),
    ("memmem", 4): (_counted(0, count=1), _counted(2, count=3)),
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
    ("__merger_integer", 6): (_scan(lambda s: s.numeral(5)),),
    ("__merger_float __merger_double __merger_long_double", 3): (_scan(lambda s: s.numeral(2)),),
    ("atoi atol atoll", 1): (_scan(lambda s: s.parsed("__merger_integer", ir.LONG, 1, 10, 1, 0)),),
    ("atof", 1): (_scan(lambda s: s.parsed("__merger_double", ir.Scalar("float", 8), 1)),),
    ("sscanf", 1): (_READ_TEXT,),
    ("memcpy memmove mempcpy wmemcpy wmemmove", 3): (_counted(1), _counted(0, write=True)),
    ("bcopy", 3): (_counted(0), _counted(1, write=True)),
    ("memcmp wmemcmp bcmp", 3): (_counted(0), _counted(1)),
    ("memset wmemset", 3): (_counted(0, write=True),),
    ("bzero explicit_bzero", 2): (_counted(0, write=True, count=1),),
    ("read pread recv recvfrom", 3): (_counted(1, write=True),),
    ("write pwrite send sendto", 3): (_counted(1),),
    ("fread", 3): (_Use(0, True, _items, raw=True),),
    ("fwrite", 3): (_Use(0, False, _items, raw=True),),
    ("strlen wcslen strdup wcsdup puts fputs", 1): (_READ_TEXT,),
    ("strnlen wcsnlen strndup", 2): (_Use(0, False, lambda s: s.string(0, 1)),),
    ("strcpy stpcpy wcscpy", 2): (_SOURCE, _Use(0, True, _SOURCE.extent)),
    ("strncpy stpncpy wcsncpy", 3): (_LIMITED_SOURCE, _TARGET),
    ("strcat wcscat", 2): (_SOURCE, _Use(0, True, _Sizes.appended)),
    ("strncat wcsncat", 3): (_LIMITED_SOURCE, _Use(0, True, lambda s: s.appended(2))),
    ("sprintf vsprintf", 1): (_Use(0, True, _Sizes.counted, late=True),),
    ("snprintf vsnprintf swprintf", 2): (
        _Use(0, True, lambda s: s.counted(1), late=True, limit=1),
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
_PRINTED = re.compile(rb"%([^a-zA-Z%]*)([hlLqjzt]*)(.)", re.DOTALL)
_SCANNED = re.compile(rb"%(\*?)([\d$]*)([hlLqjztm]*)(\[\^?+\]?+[^]]*\]|.)", re.DOTALL)


def _printed_strings(text: bytes, index: int) -> Iterator[_Use]:
    """`index` is that of the argument after the format."""
    for options, length, letter in _PRINTED.findall(text):
        if b"$" in options:
            return
        index += options.count(b"*")
        _, point, precision = options.partition(b".")
        most = int(precision or 0) if point and re.fullmatch(rb"\d{,9}", precision) else None
        if letter == b"s" and not length and (not point or most is not None or precision == b"*"):
            extent = partial(_Sizes.shown, index=index, precision=most, is_passed=precision == b"*")
            yield _Use(index, False, extent, most=most)
        index += letter not in b"%m"


def _scanned_strings(text: bytes, index: int) -> Iterator[_Use]:
    earlier = 0  # the call has filled a string if it returns more than this
    for skipped, width, length, letter in _SCANNED.findall(text):
        if b"$" in width:
            return
        if skipped or letter == b"%":
            continue
        if letter[:1] in b"s[" and not length:
            extent = partial(_Sizes.scanned, index=index, earlier=earlier)
            most = int(width) and int(width) + 1 if width else None
            yield _Use(index, True, extent, late=True, most=most)
        index, earlier = index + 1, earlier + (letter != b"n")


def _uses(name: str, arguments: Sequence[ir.Operand]) -> list[_Use]:
    """`arguments` are as the user wrote them: none is packed."""
    name, uses = re.sub(r"^__isoc\d\d_", "", name), list[_Use]()
    position = (_PRINTS | _SCANS).get(name, len(arguments))
    match arguments[position : position + 1]:
        case [ir.Address(symbol=ir.Global(read_only=True, data=text), offset=0)]:
            strings = _printed_strings if name in _PRINTS else _scanned_strings
            uses += strings(text.partition(b"\0")[0], position + 1)
    if len(arguments) >= _ARITY.get(name, 0):
        uses += USES.get(name, ())
    pointers = [index for index, item in enumerate(arguments) if item.type == ir.POINTER]
    return [use for use in uses if use.argument in pointers]


def _unit(name: str) -> int:
    return _WIDE if name.startswith(("wcs", "wmem", "swprintf", "fgetws", "__merger_wide")) else 1


def _surely_fits(sizes: _Sizes, use: _Use, window: Window, offset: ir.Operand) -> bool:
    most = use.most
    if use.limit and isinstance(limit := sizes.arguments[use.limit], ir.Constant):
        most = limit.value
    if most is None or not isinstance(offset, ir.Constant):
        return False
    return 0 <= offset.value <= window.length * window.each - most * _unit(sizes.name)


def _last_byte(sizes: _Sizes, use: _Use, window: Window, offset: ir.Operand) -> ir.Operand:
    """Or the first, if that is before the start, or 0 if there is nothing to check."""
    apply, offset, size = sizes.apply, sizes.of(offset), sizes.in_bytes(use)
    rest = apply(size, "-", 1)
    counts = apply(rest, "<", _MOST_BYTES)
    if use.raw and isinstance(window.array, tree.Dereference):
        partial_row = apply(size, "%", window.length * window.each)
        counts = apply(counts, "&", apply(apply(partial_row, "|", offset), "!=", 0))
    last = apply(offset, "+", sizes.only_if(apply(offset, "<", _MOST_BYTES), rest))
    return sizes.only_if(counts, last)


def check_before(
    b: Builder, node: tree.Call, arguments: list[ir.Operand], name: str
) -> list[Callable[[ir.Operand], None]]:
    """For a call of the library's `name`. Returns the checks that have to wait for the result."""
    span, waiting = node.span, list[Callable[[ir.Operand], None]]()
    sizes = _Sizes(b.code(span), b.symbols, name, arguments, None)

    def check(use: _Use, window: Window, offset: ir.Operand, result: ir.Operand | None) -> None:
        last = _last_byte(replace(sizes, result=result), use, window, offset)
        if index := windows.index(b, window, sizes.code.convert(last, ir.LONG), span):
            array = window.array.span.text
            b.emit(ir.Bound(b.at(span), index, window.length, array, use.write, window.start))

    for use in _uses(name, arguments):
        window = windows.window_of(b, node.arguments[use.argument], casts=True)
        if window is None:
            continue
        if name in _SEARCHING and isinstance(window.array, tree.Member):
            continue  # the result needs the window, and that brings a check
        pointer = arguments[use.argument]
        offset = windows.distance(b, window, pointer, span)
        arguments[use.argument] = windows.widened(b, pointer, span)  # one check is enough
        if _surely_fits(sizes, use, window, offset):
            continue
        if use.late:
            waiting.append(partial(check, use, window, offset))
        else:
            check(use, window, offset, None)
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


def check_within(
    before: Code, after: Code, symbols: Symbols, call: ir.Call, given: Sequence[ir.Variable | None]
) -> None:
    """Checks the arguments that are `given` a window. Those count as they were written."""
    callee, wanted, arguments = _library_callee(call), call.result, call.as_written
    checked = [(use, window) for use in uses_of(call) if (window := given[use.argument])]
    if callee and callee.result and any(use.late for use, _ in checked):
        call.result = after.temporary(callee.result)  # the user's may be one of the arguments
    for use, window in checked:
        if callee and (call.result or not use.late):
            code = after if use.late else before
            size = _Sizes(code, symbols, callee.name, arguments, call.result).in_bytes(use)
            code.steps.append(ir.Within(call.at, arguments[use.argument], window, size, use.write))
    if wanted and call.result and wanted is not call.result:
        after.move(wanted, call.result)
