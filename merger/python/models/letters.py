"""Tests of character classes, and changes of case."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from merger.python.models.building import every, first, is_char, some
from merger.python.models.operands import Chars, codes, fixed
from merger.python.models.tables import Rule, holds, method_rule, moved
from merger.python.pure import Bool, Model, Path, Text
from merger.terms import operators as op
from merger.terms.integers import number
from merger.terms.term import FALSE, TRUE, Term

_SIGMA, _FINAL_SIGMA = "\u03a3", "\u03c2"


def _each(path: Path, s: Text, name: str, before: str = "") -> Iterable[Term]:
    rule = method_rule(name, s.binary, before)
    return (holds(path, char, rule) for char in s.chars)


def _all_are(name: str, path: Path, s: Text, /) -> Bool:
    if not s.chars:
        return Bool(TRUE if getattr("", name)() else FALSE)
    return Bool(every(_each(path, s, name)))


def _has_case(name: str, letter: str, path: Path, s: Text, /) -> Bool:
    return Bool(op.and_(every(_each(path, s, name, letter)), some(_each(path, s, name))))


def _isidentifier(path: Path, s: Text, /) -> Bool:
    starts = _all_are("isidentifier", path, Text(s.chars[:1])).term
    return Bool(op.and_(starts, every(_each(path, Text(s.chars[1:]), "isidentifier", "a"))))


class _Change(NamedTuple):
    apply: Callable[[str], str]
    distance: Rule
    expands: Rule


@cache
def _change(name: str, binary: bool) -> _Change:
    method: Callable[[str], str] = getattr(str, name)
    apply = (lambda char: method(char) if char.isascii() else char) if binary else method

    def distance(char: str) -> int:
        image = apply(char)
        return ord(image) - ord(char) if len(image) == 1 else 0

    return _Change(apply, distance, lambda char: len(apply(char)) > 1)


def _is_cased(char: str) -> bool:
    return (char + "a").title().endswith("a")


def _ends_word(char: str) -> bool:
    """Whether a sigma straight after it is final."""
    return (char + _SIGMA).lower().endswith(_FINAL_SIGMA)


def _counts_for_sigma(char: str) -> bool:
    """The search for a letter next to a sigma skips accents and the like."""
    return _ends_word(char) or not ("a" + char + _SIGMA).lower().endswith(_FINAL_SIGMA)


def _letter_comes_first(path: Path, chars: Chars) -> Term:
    cases = ((holds(path, c, _counts_for_sigma), holds(path, c, _ends_word)) for c in chars)
    return first(cases, FALSE)


def _image(path: Path, s: Text, at: int, name: str) -> Chars:
    char, change = s.chars[at], _change(name, s.binary)
    if path.decide(holds(path, char, change.expands)):
        return codes(change.apply(chr(fixed(path, char))))
    image = moved(path, char, change.distance)
    if name in ("lower", "swapcase") and not s.binary and path.decide(is_char(char, _SIGMA)):
        after_letter = _letter_comes_first(path, s.chars[:at][::-1])
        is_final = op.and_(after_letter, op.not_(_letter_comes_first(path, s.chars[at + 1 :])))
        image = op.ite(is_final, number(ord(_FINAL_SIGMA)), image)
    return (image,)


def _changed(head: str, rest: str, path: Path, s: Text, /) -> Text:
    images = (_image(path, s, at, rest if at else head) for at in range(len(s.chars)))
    return Text(tuple(char for image in images for char in image), s.binary)


def _title(path: Path, s: Text, /) -> Text:
    is_cased = method_rule("isalpha", True) if s.binary else _is_cased
    chars: list[Term] = []
    for at in range(len(s.chars)):
        inside = holds(path, s.chars[at - 1], is_cased) if at else FALSE
        if inside.is_constant:
            chars += _image(path, s, at, "lower" if inside is TRUE else "title")
            continue
        small, capital = _image(path, s, at, "lower"), _image(path, s, at, "title")
        if len(small) == len(capital):
            chars += (op.ite(inside, a, b) for a, b in zip(small, capital, strict=True))
        else:
            chars += small if path.decide(inside) else capital
    return Text(tuple(chars), s.binary)


METHODS: dict[str, Model] = {
    **{
        f"is{name}": partial(_all_are, f"is{name}")
        for name in ("digit", "decimal", "numeric", "alpha", "alnum", "space", "ascii", "printable")
    },
    **{name: partial(_changed, name, name) for name in ("lower", "upper", "swapcase", "casefold")},
    "isupper": partial(_has_case, "isupper", "A"),
    "islower": partial(_has_case, "islower", "a"),
    "isidentifier": _isidentifier,
    "capitalize": partial(_changed, "title", "lower"),
    "title": _title,
}
