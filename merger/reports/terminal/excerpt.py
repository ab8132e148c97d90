"""One line of a source file, with the expression at a column marked."""

from __future__ import annotations

import re
from dataclasses import dataclass

from merger.findings.safe import printable
from merger.frontend.limits import read_python, read_source

_MOST_CHARS = 100
_CHARS_BEFORE_MARK = 30
_OPERAND = re.compile(r"(?:[*&]|\+\+|--)*(?:\w+|(?=[(\[.]|->))")
_MEMBER = re.compile(r"(?:\.|->)\w+")
_BRACKET_OR_LITERAL = re.compile(r"""[][()]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


@dataclass(frozen=True)
class Excerpt:
    """Printable text, and the marked part's start and width in terminal cells."""

    text: str
    start: int
    width: int


def excerpt(file: str, line: int, column: int) -> Excerpt | None:
    """`column` counts characters from 1; a tab is one. None if there is no such line to show."""
    text = source_lines(file).get(line)
    if not text:
        return None
    start, end = marked(text, column - 1)
    left = 0 if len(text) <= _MOST_CHARS else max(0, start - _CHARS_BEFORE_MARK)
    right = left + _MOST_CHARS
    end = min(end, right)
    before = ("..." if left else "") + _shown(text[left:start])
    middle = _shown(text[start:end])
    after = _shown(text[end:right]) + ("..." if right < len(text) else "")
    return Excerpt(before + middle + after, _cells(before), max(1, _cells(middle)))


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)

    from rich.cells import cell_len

    return cell_len(text)


def source_lines(file: str) -> dict[int, str]:
    """By number. There are none if the file cannot be read. Python declares its encoding. In C, a
    byte that is not UTF-8 counts as one character, as it does in a finding's column."""
    data = read_python(file).encode() if file.endswith(".py") else read_source(file)
    lines = enumerate(data.splitlines(), 1)
    return {n: line.decode("utf-8-sig", "surrogateescape").rstrip() for n, line in lines}


def marked(text: str, start: int) -> tuple[int, int]:
    """The operand at `start` with its subscripts, arguments and members."""
    if not 0 <= start < len(text) or text[start].isspace():
        # A macro's expansion can put the column anywhere, so the whole line is the honest mark.
        return len(text) - len(text.lstrip()), len(text)
    operand = _OPERAND.match(text, start)
    if not operand:
        return start, start + 1
    end = operand.end()
    while end < len(text):
        if member := _MEMBER.match(text, end):
            end = member.end()
        elif text[end] in "([":
            end = _past_brackets(text, end)
        else:
            break
    return start, max(end, start + 1)


def _past_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET_OR_LITERAL.finditer(text, start):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if depth == 0:
            return token.end()
    return len(text)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))
