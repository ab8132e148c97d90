"""The words of a specification, and a cursor over them."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from merger.frontend.source import InputError, Position

_TOKEN = re.compile(
    r"""(?P<blank>\s+|\#.*)
    |(?P<text>b?"(?:\\.|[^"\\])*"|b?'(?:\\.|[^'\\])*')
    |(?P<number>[0-9]+\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]\w*)
    |(?P<name>[^\W\d]\w*(?:\.[^\W\d]\w*)*)
    |(?P<sign>\.\.\.|[=!<>]=|&&|\|\||[-+&|*?=<>(){},!])""",
    re.VERBOSE,
)
_AS_IN_C = {"&&": "and", "||": "or", "!": "not"}


class Token(NamedTuple):
    kind: str
    text: str
    at: Position

    def __str__(self) -> str:
        return "the end of the file" if self.kind == "end" else f"`{self.text[:40]}`"


def suggestion(name: str, known: Collection[str]) -> str:
    """The end of a message about a name that is not known."""
    close = get_close_matches(name, known, 1)
    return f"; did you mean {close[0]}?" if close else ""


def _tokens(text: str, file: str) -> Iterator[Token]:
    at = Position(file, 1)
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        column = 0
        while column < len(line):
            at = Position(file, number, column + 1)
            if not (found := _TOKEN.match(line, column)):
                if line[column] in "\"'":
                    raise InputError("this text has no closing quote on its line", at)
                raise InputError(f"the character {line[column]!a} does not belong here", at)
            if found.lastgroup != "blank":
                yield Token(found.lastgroup or "", _AS_IN_C.get(found[0], found[0]), at)
            column = found.end()
            at = Position(file, number, column + 1)
    yield Token("end", "", at)


def value_of(token: Token, in_c: bool) -> Any:
    """Of a number or a text. In C, 'a' is a number and "a" is bytes."""
    source = token.text
    if in_c and token.kind == "text":
        escaped = source.removeprefix("b").encode().decode("ascii", "backslashreplace")
        source = f"b{escaped}"
    elif in_c and re.fullmatch("0[0-7]+", source):
        source = f"0o{source}"
    try:
        with warnings.catch_warnings(action="error"):
            value = ast.literal_eval(source)
    except (SyntaxError, ValueError):
        value = None
    if not isinstance(value, int | float | str | bytes):
        raise InputError(f"{token} is not a valid {token.kind}", token.at)
    if isinstance(value, int | float) and not value < 2**64:
        raise InputError("a number must be less than 2**64", token.at)
    if in_c and isinstance(value, bytes):
        if source.endswith("'") and len(value) == 1:
            return value[0]
        if source.endswith("'") or 0 in value:
            raise InputError("C needs one byte in '', or a string without NUL in \"\"", token.at)
    return value


class Cursor:
    def __init__(self, text: str, file: str) -> None:
        self._rest = _tokens(text, file)
        self.next = next(self._rest)

    def take(self) -> Token:
        token, self.next = self.next, next(self._rest, self.next)
        return token

    def accept(self, *words: str) -> Token | None:
        return self.take() if self.next.text in words else None

    def expect(self, word: str) -> Token:
        if self.next.text != word:
            raise self.lacks(f"`{word}`")
        return self.take()

    def lacks(self, what: str) -> InputError:
        return InputError(f"expected {what}, but found {self.next}", self.next.at)
