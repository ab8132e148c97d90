"""The pieces that diagnostics and summaries are made of, and their way to stdout."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from merger.output.safe import printable
from merger.output.streams import emit, is_terminal

BAD = "bold red"
DOUBTFUL = "bold yellow"
GOOD = "bold green"
MARGIN = "bold blue"

_LABEL_WIDTH = 12


def line(*parts: str | tuple[str, str]) -> Text:
    """One line from plain and (text, style) parts. All output is made printable here."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in styled))


def field(label: str, values: Sequence[str]) -> list[Text]:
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


def show(lines: Iterable[Text]) -> None:
    coloured = is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    page = io.StringIO()
    console = Console(file=page, color_system="standard" if coloured else None, soft_wrap=True)
    console.print(Text("\n").join(lines))
    emit(page.getvalue())
