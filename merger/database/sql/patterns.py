"""Python's regular expressions as PostgreSQL's. Only whether a text matches is kept."""

from __future__ import annotations

import re
import sys
from functools import cache
from importlib import import_module
from typing import Any

from merger.database.sql.pieces import Untranslatable

_parser, _compiler = import_module("re._parser"), import_module("re._compiler")
_MOST_REPEATS = 255
_ANCHORS = {
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": "^",
    "AT_END": r"(?=\n?$)",
    "AT_END_STRING": "$",
}
_ENDS = {"search": ("", ""), "match": ("^", ""), "fullmatch": ("^", "$")}


@cache
def for_postgresql(source: str, flags: int, mode: str) -> str:
    parsed, (start, end) = _parser.parse(source, flags), _ENDS[mode]
    return f"{start}(?:{_sequence(parsed, parsed.state.flags)}){end}"


def always_set(source: str, flags: int) -> set[int]:
    """The groups that take part in every match."""

    def groups(items: Any) -> set[int]:
        inner = (given for kind, given in items if str(kind) == "SUBPATTERN")
        return {number for given in inner for number in (given[0], *groups(given[3]))}

    return {0, *groups(_parser.parse(source, flags))}


def _sequence(items: Any, flags: int) -> str:
    return "".join(_item(item, flags) for item in items)


def _item(item: Any, flags: int) -> str:
    kind, given = item
    match str(kind):
        case "LITERAL" if not flags & re.IGNORECASE:
            return _class([(given, given)])
        case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
            return _members((kind, tuple(given) if str(kind) == "IN" else given), flags)
        case "BRANCH":
            return f"(?:{'|'.join(_sequence(each, flags) for each in given[1])})"
        case "SUBPATTERN" if not (given[1] | given[2]) & (re.ASCII | re.UNICODE):
            return f"(?:{_sequence(given[3], (flags | given[1]) & ~given[2])})"
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most = given[0], "" if given[1] is _parser.MAXREPEAT else given[1]
            if least <= _MOST_REPEATS and int(most or 0) <= _MOST_REPEATS:
                return f"(?:{_sequence(given[2], flags)}){{{least},{most}}}"
        case "AT" if str(given) in _ANCHORS and not flags & re.MULTILINE:
            return _ANCHORS[str(given)]
    raise Untranslatable


@cache
def _everything() -> str:
    return "".join(map(chr, range(sys.maxunicode + 1)))


@cache
def _members(item: Any, flags: int) -> str:
    """Python's own matcher lists them, so classes and case are its own."""
    state = _parser.State()
    run = _parser.MAX_REPEAT, (1, _parser.MAXREPEAT, _parser.SubPattern(state, [item]))
    state.flags = flags
    runs = _compiler.compile(_parser.SubPattern(state, [run]), flags).finditer(_everything())
    return _class([(each.start(), each.end() - 1) for each in runs])


def _class(ranges: list[tuple[int, int]]) -> str:
    if not ranges:
        raise Untranslatable
    parts = (_char(low) + f"-{_char(high)}" * (low < high) for low, high in ranges)
    return f"[{''.join(parts)}]"


def _char(code: int) -> str:
    if code < 0x80 and chr(code).isalnum():
        return chr(code)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
