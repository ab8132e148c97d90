"""Regular expressions: a backtracking matcher in which each test of a character is a fork."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from merger.python.models.building import at_least, same
from merger.python.models.operands import alike, constant_text, fixed, integer
from merger.python.models.sequences import clamped_index
from merger.python.pure import Int, Model, Path, Pure, Text, Unmodelled
from merger.terms import integers
from merger.terms import operators as op

_parser, _compiler = import_module("re._parser"), import_module("re._compiler")
Marks = tuple[int, ...]
"""The number of the group that closed last, then each group's start and end. -1 is none."""
Rest = Callable[[int, Marks], Marks | None]
_WORD = _parser.parse(r"\w").data[0]


@cache
def _ranges(item: Any, flags: int, binary: bool, low: int, high: int) -> list[tuple[int, int]]:
    """The characters that one item of a pattern accepts, as CPython's own matcher has it."""
    run = _parser.parse(b".+" if binary else ".+", flags)
    run[0][1][2][0] = item  # in place of the dot
    codes = range(low, high + 1)
    everything = bytes(codes) if binary else "".join(map(chr, codes))
    found = _compiler.compile(run, flags).finditer(everything)
    return [(low + each.start(), low + each.end() - 1) for each in found]


class _Matcher:
    def __init__(self, path: Path, text: Text) -> None:
        self._path, self._chars, self._binary = path, text.chars, text.binary
        self.start = -1
        """Where a search is trying to match."""
        self._decided: dict[tuple[Any, int, int], bool] = {}

    def _accepts(self, item: Any, at: int, flags: int) -> bool:
        if not 0 <= at < len(self._chars):
            return False
        if flags & re.LOCALE:
            raise Unmodelled
        item = item[0], tuple(item[1]) if isinstance(item[1], list) else item[1]
        key = item, at, flags
        if key not in self._decided:
            char = self._chars[at]
            runs = _ranges(item, flags, self._binary, *self._path.bounds(char))
            holds = op.any_of(integers.between(char, low, high) for low, high in runs)
            self._decided[key] = self._path.decide(holds)
        return self._decided[key]

    def _is_at(self, name: str, at: int, flags: int) -> bool:
        end, lines = len(self._chars), flags & re.MULTILINE

        def is_newline(index: int) -> bool:
            return self._accepts((_parser.LITERAL, 10), index, flags)

        if name.endswith("BOUNDARY"):
            differs = self._accepts(_WORD, at - 1, flags) != self._accepts(_WORD, at, flags)
            return end > 0 and differs == (name == "AT_BOUNDARY")
        if name == "AT_BEGINNING":
            return at == 0 or (bool(lines) and is_newline(at - 1))
        if name == "AT_END":
            return at == end or (bool(lines or at == end - 1) and is_newline(at))
        return at == (0 if name == "AT_BEGINNING_STRING" else end)

    def match(self, items: Any, at: int, marks: Marks, flags: int, rest: Rest) -> Marks | None:
        if not len(items):
            return rest(at, marks)
        (kind, given), others = items[0], items[1:]

        def then(after: int, marks: Marks) -> Marks | None:
            return self.match(others, after, marks, flags, rest)

        match str(kind):
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                return then(at + 1, marks) if self._accepts(items[0], at, flags) else None
            case "AT":
                return then(at, marks) if self._is_at(str(given), at, flags) else None
            case "BRANCH":
                tries = (self.match(option, at, marks, flags, then) for option in given[1])
                return next(filter(None, tries), None)
            case "SUBPATTERN":
                group, added, removed, inner = given

                def close(end: int, marks: Marks) -> Marks | None:
                    if group:
                        marks = (group, *marks[1 : 2 * group + 1], at, end, *marks[2 * group + 3 :])
                    return then(end, marks)

                inside = _compiler._combine_flags(flags, added, removed)
                if at == self.start and (inside ^ flags) & _parser.TYPE_FLAGS:
                    raise Unmodelled  # CPython looks for the first character under the outer flags
                return self.match(inner, at, marks, inside, close)
            case "GROUPREF" if not flags & re.IGNORECASE:
                begin, end = marks[2 * given + 1 : 2 * given + 3]
                earlier, here = self._chars[begin:end], self._chars[at : at + end - begin]
                is_same = begin >= 0 and self._path.decide(same(earlier, here))
                return then(at + len(here), marks) if is_same else None
            case "GROUPREF_EXISTS":
                chosen = given[1] if marks[2 * given[0] + 1] >= 0 else given[2]
                return self.match(chosen or (), at, marks, flags, then)
            case "MAX_REPEAT" | "MIN_REPEAT" if given[2].getwidth()[0] or given[1] == 1:
                return self._repeat(given, str(kind) == "MAX_REPEAT", 0, at, marks, flags, then)
            case "ASSERT" | "ASSERT_NOT":
                start = at - given[1].getwidth()[0] * (given[0] < 0)
                found = start >= 0 and self.match(given[1], start, marks, flags, lambda _, m: m)
                return then(at, found or marks) if bool(found) == (str(kind) == "ASSERT") else None
        raise Unmodelled

    def _repeat(
        self, given: Any, greedy: bool, done: int, at: int, marks: Marks, flags: int, rest: Rest
    ) -> Marks | None:
        least, most, body = given

        def again(after: int, marks: Marks) -> Marks | None:
            return self._repeat(given, greedy, done + 1, after, marks, flags, rest)

        def more() -> Marks | None:
            return self.match(body, at, marks, flags, again) if done < most else None

        if done < least:
            return more()
        return more() or rest(at, marks) if greedy else rest(at, marks) or more()


def spans(
    path: Path, source: Pure, flags: Pure, mode: Pure, text: Pure, begin: Pure = None, /
) -> Pure:
    """The model of `primitives.spans`."""
    pattern, how = constant_text(source), constant_text(mode)
    if not (isinstance(flags, Int) and isinstance(text, Text)):
        raise Unmodelled
    alike(text, source)
    written = pattern.encode("latin-1") if text.binary else pattern
    try:
        parsed = _parser.parse(written, path.concrete(flags.term))
    except re.error:  # the target's Python is newer
        raise Unmodelled from None
    matcher, end, found = _Matcher(path, text), len(text.chars), list[int]()
    unset, must_advance = (-1,) * (2 * parsed.state.groups + 1), False
    start = 0 if begin is None else fixed(path, clamped_index(at_least(integer(begin), 0), end))

    def finish(at: int, marks: Marks) -> Marks | None:
        if (how == "fullmatch" and at != end) or (must_advance and at == start):
            return None
        return marks[0], start, at, *marks[3:]

    while start <= end:
        matcher.start = -1 if how.endswith("match") else start
        marks = matcher.match(parsed, start, unset, parsed.state.flags, finish)
        found += marks or ()
        if how.endswith("match") or (marks and how == "search"):
            break
        start, must_advance = (marks[2], marks[2] == start) if marks else (start + 1, False)
    return [Int(integers.number(each)) for each in found]


MODELS: dict[str, Model] = {"spans": spans}
