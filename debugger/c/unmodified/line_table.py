"""Finds the instructions of a place in the source, from a program's debug information."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from merger.debugger.c.unmodified.objects import places_of
from merger.debugger.tools import require
from merger.frontend.source import Position

_ROW = re.compile(
    r"Set column to (?P<column>\d+)|Line by -?\d+ to (?P<line>\d+)|to (?P<address>0x[0-9a-f]+)"
    r"|(?P<end>End of Sequence)"
)
_MOST_LINES_ON = 20
"""How far to look for a line with code. Each row in range costs a look-up by addr2line."""

Row = tuple[int, int, int]
"""A line, a column and an address."""


def addresses_of(binary: Path, rows: Sequence[Row], file: str, lines: range) -> list[int]:
    """Where the code of `lines` starts. If gcc has left them none, the next line that has some
    counts, as for a breakpoint in gdb."""
    near = range(lines.start, lines.stop + _MOST_LINES_ON)
    own = _in_file(binary, [row for row in rows if row[0] in near], file)
    last = max(lines[-1], min((line for line, _, _ in own), default=0))
    return sorted({address for line, _, address in own if line <= last})


def _in_file(binary: Path, rows: Sequence[Row], file: str) -> list[Row]:
    places = places_of(binary, [hex(address) for _, _, address in rows])
    wanted = os.path.realpath(file)
    pairs = zip(rows, places, strict=False)
    return [row for row, (found, _) in pairs if os.path.realpath(found) == wanted]


def address_of(binary: Path, at: Position) -> int | None:
    """The first instruction of the expression at `at`.

    A line is too coarse, since the parts of a loop on one line run different numbers of times.
    gcc gives an operation the column of its operator, which is at or after the expression's start.
    """
    rows = _in_file(binary, [row for row in rows_of(binary) if row[0] == at.line], at.file)
    own = [(column < at.column, abs(column - at.column), address) for _, column, address in rows]
    return min(own)[-1] if own else None


def rows_of(binary: Path) -> Iterator[Row]:
    """The line table's lines, columns and addresses. Its decoded form has no columns."""
    command = [require("readelf"), "--debug-dump=rawline", str(binary)]
    dump = subprocess.run(command, capture_output=True, env=os.environ | {"LC_ALL": "C"}).stdout
    start = {"line": 1, "column": 0, "address": 0}
    state = dict(start)
    for text in dump.decode("latin-1").splitlines():
        for found in _ROW.finditer(text):
            name = str(found.lastgroup)
            state |= start if name == "end" else {name: int(found[name], 0)}
        if re.search(r"\]  (Special opcode|Copy)", text):
            yield state["line"], state["column"], state["address"]
