"""The pieces that diagnostics and summaries are made of, and their way to stdout."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from merger.findings.safe import printable
from merger.reports.terminal.streams import emit, is_terminal

BAD = "bold red"
DOUBTFUL = "bold yellow"
GOOD = "bold green"
MARGIN = "bold blue"

_LABEL_WIDTH = 12


@dataclass(frozen=True)
class Line:
    """Pieces of text with their styles. Only colour needs rich, which is slow to import."""

    parts: tuple[tuple[str, str], ...]

    @property
    def plain(self) -> str:
        return "".join(text for text, _ in self.parts)


def line(*parts: str | tuple[str, str]) -> Line:
    """One line from plain and (text, style) parts. All output is made printable here."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Line(tuple((printable(text), style) for text, style in styled))


def field(label: str, values: Sequence[str]) -> list[Line]:
    """`label` in the margin, and one value on each line beside it."""
    margin = (label.rjust(_LABEL_WIDTH), MARGIN)
    return [
        line(" " * _LABEL_WIDTH if index else margin, "  ", value)
        for index, value in enumerate(values)
    ]


def abridged(items: Sequence[str], most: int, noun: str) -> list[str]:
    """At most `most` lines: both ends of `items`, and a count of what lies between."""
    if len(items) <= most:
        return list(items)
    head, tail = most // 2, (most - 1) // 2
    gap = f"... {counted(len(items) - head - tail, f'more {noun}')} ..."
    return [*items[:head], gap, *items[len(items) - tail :]]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(template: str, value: float | None) -> str:
    return "-" if value is None else template.format(value)


def show(lines: Iterable[Line]) -> None:
    if not is_terminal(sys.stdout) or os.environ.get("NO_COLOR"):
        emit("".join(f"{each.plain}\n" for each in lines))
        return

    from rich.style import Style

    def painted(each: Line) -> str:
        return "".join(Style.parse(style).render(text) for text, style in each.parts)

    emit("".join(f"{painted(each)}\n" for each in lines))
