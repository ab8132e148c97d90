"""Finds the tokens of a preprocessed line in the line that the user wrote.

`gcc -E` keeps line numbers, but it collapses spaces, drops comments and expands macros:

    written    total  +=  SCALE(n) / d;
    expanded   total += ((n) * 8) / d;

A name that is missing from the expanded line is a macro. The text between macros is matched
token by token, and all that a macro expands to gets the column of its name.
"""

from __future__ import annotations

import codecs
import re
from itertools import takewhile
from operator import eq

from merger.frontend.limits import read_source

WORD = (
    r"""(?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')"""
    r"|\.?[0-9](?:[eEpP][-+]|[0-9A-Za-z_.]|'[0-9A-Za-z_])*"
    r"|(?:[0-9A-Za-z_$\x80-\xff]+|\\[uU])+"
    r"|\.\.\.|<<=?|>>=?|\+\+|--|->|&&|\|\||<[:%]|[:%]>|[-+*/%&|^<>=!]=|\S"
)
_WORD = re.compile(WORD, re.ASCII)
# No comment starts in a literal, and no literal at a digit separator.
_COMMENT_OR_LITERAL = re.compile(
    r"""/\*[\s\S]*?\*/|//.*|"(?:\\.|[^"\\\n])*"|'(?<!(?<!u)[0-9a-fA-F]')(?:\\.|[^'\\\n])+'"""
)

Written = list[tuple[str, int]]
"""The tokens of one line, with their columns."""


class File:
    """A `#line` directive can name one that does not exist, which then has no tokens."""

    def __init__(self, path: str) -> None:
        data = read_source(path).removeprefix(codecs.BOM_UTF8)
        text = data.decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")
        self._lines = _COMMENT_OR_LITERAL.sub(_without_comment, text).split("\n")

    def line(self, number: int) -> Written:
        text = self._lines[number - 1] if 0 < number <= len(self._lines) else ""
        words = _WORD.finditer(text)
        if text.isascii():
            return [(word[0], word.start() + 1) for word in words]
        return [(word[0], _characters(text[: word.start()]) + 1) for word in words]


def _without_comment(found: re.Match[str]) -> str:
    """What follows it stays in its place."""
    if not (text := found[0]).startswith("/"):
        return text
    return "\n" * text.count("\n") + " " * _characters(text.rpartition("\n")[2])


def _characters(raw: str) -> int:
    return len(raw.encode("latin-1").decode("utf-8", "surrogateescape"))


def align(expanded: list[str], written: Written) -> list[int]:
    """A column of `written`, which is not empty, for each token of `expanded`."""
    words = [word for word, _ in written]
    # A line can begin with the end of a macro call, which the expanded line lacks.
    if words[-len(expanded) :] == expanded:
        return [column for _, column in written[-len(expanded) :]]
    columns: list[int] = []
    pieces = _pieces(written, set(expanded))
    for number, (macro, run) in enumerate(pieces, 1):
        wanted = [word for word, _ in run]
        start = len(columns)
        if number == len(pieces):
            shared = sum(takewhile(bool, map(eq, reversed(expanded[start:]), reversed(wanted))))
            columns += [macro] * (len(expanded) - start - shared)
            columns += [column for _, column in run[len(run) - shared :]]
        elif (found := _find(expanded, wanted, start)) is not None:
            columns += [macro] * (found - start) + [column for _, column in run]
    return columns


def _pieces(written: Written, survivors: set[str]) -> list[tuple[int, Written]]:
    """Each macro's column with the plain tokens after its call; first those before any macro."""
    pieces: list[tuple[int, Written]] = [(written[0][1], [])]
    depth, after_macro = 0, False
    for word, column in written:
        if depth or (after_macro and word == "("):
            depth += (word == "(") - (word == ")")
            after_macro = False
        elif after_macro := word.isidentifier() and word not in survivors:
            pieces.append((column, []))
        else:
            pieces[-1][1].append((word, column))
    return pieces


def _find(words: list[str], wanted: list[str], start: int) -> int | None:
    """Where `wanted` first follows an expansion with balanced brackets."""
    depth = 0
    for index in range(start, len(words)):
        if depth <= 0 and words[index : index + len(wanted)] == wanted:
            return index
        depth += (words[index] in ("(", "[", "{")) - (words[index] in (")", "]", "}"))
    return None
