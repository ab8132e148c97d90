"""Texts as sequences: indexing, slicing, joining and padding."""

from __future__ import annotations

from functools import partial

from merger.python.models.building import at_least, is_char, is_negative, plus
from merger.python.models.operands import (
    LARGEST_C_INT,
    Chars,
    alike,
    codes,
    fixed,
    integer,
    items,
    length,
    require,
    size,
    text,
)
from merger.python.models.tables import element, member
from merger.python.pure import Int, Model, Path, Pure, Slice, Text, Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import Term

_TAB_SIZE = Int(number(8))


def from_start(index: Term, count: int) -> Term:
    return op.ite(is_negative(index), plus(index, count), index)


def clamped_index(index: Term, count: int) -> Term:
    """As an end of a slice."""
    index = at_least(from_start(index, count), 0)
    return op.ite(integers.less(number(count), index), number(count), index)


def _getitem(path: Path, container: Pure, key: Pure, /) -> Pure:
    s = text(container)
    if isinstance(key, Slice):
        return Text(_sliced(path, s.chars, key), s.binary)
    index, count = integer(key), len(s.chars)
    require(path, integers.between(index, -count, count - 1), IndexError)
    char = element(path, s.chars, from_start(index, count))
    return Int(char) if s.binary else Text((char,))


def _sliced(path: Path, chars: Chars, key: Slice) -> Chars:
    ends = [None if end is None else integer(end) for end in (key.start, key.stop)]
    step = ONE if key.step is None else integer(key.step)
    path.fails(op.equal(step, ZERO), ValueError)
    if not chars:
        return chars
    if path.decide(is_negative(step)):
        chars, step = chars[::-1], integers.neg(step)
        ends = [None if end is None else integers.invert(end) for end in ends]
    count = len(chars)
    start, stop = (
        number(default) if end is None else clamped_index(end, count)
        for end, default in zip(ends, (0, count), strict=True)
    )
    if not path.decide(integers.less(start, stop)):
        return ()
    offset = fixed(path, start)
    if not path.decide(integers.less(plus(step, offset), stop)):
        return (chars[offset],)
    stride = fixed(path, step)
    further = fixed(path, integers.floordiv(plus(stop, -offset - 1), number(stride)))
    return chars[offset::stride][: further + 1]


def repeated(path: Path, s: Text, times: Pure) -> Text:
    count = size(path, times)
    return Text(s.chars * length(path, count, len(s.chars)), s.binary) if s.chars else s


def _join(path: Path, s: Text, parts: Pure, /) -> Text:
    if isinstance(parts, Text) and not parts.binary:
        parts = [Text((char,)) for char in parts.chars]
    chars = tuple(char for part in items(parts) for char in s.chars + alike(s, part))
    return Text(chars[len(s.chars) :], s.binary)


def _margin(path: Path, s: Text, width: Pure) -> int:
    return length(path, plus(size(path, width), -len(s.chars)))


def _justified(side: str, path: Path, s: Text, width: Pure, /, *fill: Pure) -> Text:
    margin = _margin(path, s, width)
    filler = alike(s, fill[0]) if fill else codes(" ")
    if len(filler) != 1 or len(fill) > 1:
        raise Unmodelled
    centred = margin // 2 + (margin & (margin + len(s.chars)) & 1)
    left = {"<": 0, ">": margin, "^": centred}[side]
    return Text(filler * left + s.chars + filler * (margin - left), s.binary)


def _zfill(path: Path, s: Text, width: Pure, /) -> Text:
    margin = _margin(path, s, width)
    chars = [*codes("0") * margin, *s.chars]
    if margin and s.chars:
        zero, head = chars[0], s.chars[0]
        signed = member(path, head, codes("+-"))
        chars[0], chars[margin] = op.ite(signed, head, zero), op.ite(signed, zero, head)
    return Text(tuple(chars), s.binary)


def _expandtabs(path: Path, s: Text, /, tabsize: Pure = _TAB_SIZE) -> Text:
    width = size(path, tabsize, LARGEST_C_INT)
    chars: list[Term] = []
    column = ZERO
    for char in s.chars:
        if not path.decide(is_char(char, "\t")):
            chars.append(char)
            column = op.ite(member(path, char, codes("\r\n")), ZERO, plus(column, 1))
        elif stop := length(path, width):
            chars += codes(" ") * (stop - fixed(path, integers.mod(column, number(stop))))
            column = ZERO
    return Text(tuple(chars), s.binary)


MODELS: dict[str, Model] = {
    "getitem": _getitem,
    "len": lambda path, a, /: Int(number(len(a.chars if isinstance(a, Text) else items(a)))),
}
METHODS: dict[str, Model] = {
    "join": _join,
    "ljust": partial(_justified, "<"),
    "rjust": partial(_justified, ">"),
    "center": partial(_justified, "^"),
    "zfill": _zfill,
    "expandtabs": _expandtabs,
}
