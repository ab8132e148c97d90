"""Cuts texts up. The pieces have fixed lengths, so each place to cut is a fork."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial

from merger.python.models.building import is_char, is_negative, same
from merger.python.models.comparisons import NO, truth
from merger.python.models.operands import LARGEST_C_INT, Chars, alike, size
from merger.python.models.searching import matches, without_overlaps
from merger.python.models.tables import holds, member, method_rule
from merger.python.pure import Int, Model, Path, Pure, Raised, Text
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import TRUE, Term

_NO_LIMIT = Int(number(-1))
_FORWARDS, _BACKWARDS = 1, -1


def _is_space(path: Path, s: Text, char: Term) -> Term:
    return holds(path, char, method_rule("isspace", s.binary))


def _separator(s: Text, value: Pure) -> Chars:
    if not (chars := alike(s, value)):
        raise Raised(ValueError)
    return chars


def _separated(path: Path, chars: Chars, separator: Chars, limit: Term) -> list[Chars]:
    """An empty separator is found before and after each character."""
    pieces: list[Chars] = []
    start = at = 0
    while at + len(separator) <= len(chars):
        allowed = op.unequal(limit, number(len(pieces)))
        if path.decide(op.and_(allowed, same(chars[at : at + len(separator)], separator))):
            pieces.append(chars[start:at])
            start = at + len(separator)
        at = max(at + 1, start)
    return [*pieces, chars[start:]]


def _words(path: Path, s: Text, chars: Chars, limit: Term) -> Iterator[Chars]:
    start, count = None, 0
    for at, char in enumerate(chars):
        allowed = TRUE if start is None else op.unequal(limit, number(count))
        if not path.decide(op.and_(allowed, _is_space(path, s, char))):
            start = at if start is None else start
        elif start is not None:
            yield chars[start:at]
            start, count = None, count + 1
    if start is not None:
        yield chars[start:]


def _split(
    order: int, path: Path, s: Text, /, sep: Pure = None, maxsplit: Pure = _NO_LIMIT
) -> Pure:
    limit, chars = size(path, maxsplit), s.chars[::order]
    if sep is None:
        pieces = list(_words(path, s, chars, limit))
    else:
        pieces = _separated(path, chars, _separator(s, sep)[::order], limit)
    return [Text(piece[::order], s.binary) for piece in pieces[::order]]


def _partition(order: int, path: Path, s: Text, sep: Pure, /) -> Pure:
    separator = _separator(s, sep)[::order]
    head, *rest = _separated(path, s.chars[::order], separator, number(1))
    pieces = [head, separator, *rest] if rest else [head, (), ()]
    return tuple(Text(piece[::order], s.binary) for piece in pieces[::order])


def _ends_line(char: str) -> bool:
    return char.splitlines() == [""]


def _ends_binary_line(char: str) -> bool:
    return char.encode().splitlines() == [b""]


def _splitlines(path: Path, s: Text, /, keepends: Pure = NO) -> Pure:
    if sys.version_info < (3, 12):
        size(path, keepends, LARGEST_C_INT)
    keep = truth(keepends)
    chars, rule = s.chars, _ends_binary_line if s.binary else _ends_line
    lines = []
    start = at = 0
    while at < len(chars):
        if path.decide(holds(path, chars[at], rule)):
            stop = at + 1
            if stop < len(chars):
                stop += path.decide(op.and_(is_char(chars[at], "\r"), is_char(chars[stop], "\n")))
            lines.append(chars[start : stop if path.decide(keep) else at])
            start = stop
        at = max(at + 1, start)
    if start < len(chars):
        lines.append(chars[start:])
    return [Text(line, s.binary) for line in lines]


def _strip(left: bool, right: bool, path: Path, s: Text, chars: Pure = None, /) -> Text:
    listed = None if chars is None else alike(s, chars)

    def goes(char: Term) -> bool:
        return path.decide(
            _is_space(path, s, char) if listed is None else member(path, char, listed)
        )

    start, stop = 0, len(s.chars)
    while left and start < stop and goes(s.chars[start]):
        start += 1
    while right and start + left < stop and goes(s.chars[stop - 1]):
        stop -= 1
    return Text(s.chars[start:stop], s.binary)


def _remove(order: int, path: Path, s: Text, affix: Pure, /) -> Text:
    chars, unwanted = s.chars[::order], alike(s, affix)[::order]
    if path.decide(same(chars[: len(unwanted)], unwanted)):
        return Text(chars[len(unwanted) :][::order], s.binary)
    return s


def _replace(path: Path, s: Text, old: Pure, new: Pure, count: Pure = _NO_LIMIT, /) -> Text:
    before, after, limit = alike(s, old), alike(s, new), size(path, count)
    if len(before) == len(after):
        return Text(_overwritten(s, before, after, limit), s.binary)
    pieces = _separated(path, s.chars, before, limit)
    return Text(tuple(char for piece in pieces for char in after + piece)[len(after) :], s.binary)


def _overwritten(s: Text, before: Chars, after: Chars, limit: Term) -> Chars:
    chars, count, unlimited = list(s.chars), ZERO, is_negative(limit)
    for at, found in enumerate(without_overlaps(matches(s, before), len(before))):
        if unlimited is not TRUE:
            found = op.and_(found, op.or_(unlimited, integers.less(count, limit)))
            count = integers.add(count, integers.from_bool(found))
        for place, char in enumerate(after, at):
            chars[place] = op.ite(found, char, chars[place])
    return tuple(chars)


METHODS: dict[str, Model] = {
    "split": partial(_split, _FORWARDS),
    "rsplit": partial(_split, _BACKWARDS),
    "partition": partial(_partition, _FORWARDS),
    "rpartition": partial(_partition, _BACKWARDS),
    "splitlines": _splitlines,
    "strip": partial(_strip, True, True),
    "lstrip": partial(_strip, True, False),
    "rstrip": partial(_strip, False, True),
    "removeprefix": partial(_remove, _FORWARDS),
    "removesuffix": partial(_remove, _BACKWARDS),
    "replace": _replace,
}
