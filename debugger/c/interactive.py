"""Hands the unmodified program to the user, in a gdb that has run it up to a fault."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from debugger.c.given import Given
from debugger.c.objects import places_of
from debugger.c.original import OPTIONS
from debugger.c.standins import stage
from debugger.tools import TARGET_ENVIRONMENT, require, working_folder
from frontend.source import Position

# A sanitizer's report then ends in a signal, at which gdb stops with the faulty frame intact.
_STOPPING = ":abort_on_error=1:handle_abort=0"
# Neither a .gdbinit beside the sources nor a script inside the program may run.
_FIRST = "set debuginfod enabled off", "set auto-load off"
_ROW = re.compile(
    r"Set column to (?P<column>\d+)|Line by -?\d+ to (?P<line>\d+)|to (?P<address>0x[0-9a-f]+)"
    r"|(?P<end>End of Sequence)"
)


@dataclass(frozen=True)
class Stop:
    """The run stops when it comes to `address` for the `hit`th time."""

    address: int
    hit: int


def debug(binary: Path, given: Given, function: str, stop: Stop | None) -> None:
    """Runs to `stop` or a fatal signal, selects the frame of `function`, and waits for the user."""
    scratch = binary.parent
    launch = stage(given, scratch)
    options = {name: value + _STOPPING for name, value in OPTIONS.items()}
    variables = TARGET_ENVIRONMENT | launch.environment | options
    # The shell that starts the program reads the input's text from variables, so none is code.
    words = {f"MERGER_WORD{n}": os.fsdecode(word) for n, word in enumerate(launch.arguments)}
    arguments = "".join(f'"${name}" ' for name in words)
    wrapper = [require("env"), "-i", *(f"{name}={value}" for name, value in variables.items())]
    with _plainly_named(binary) as program, _plainly_named(working_folder(scratch)) as folder:
        commands = [
            "set confirm off",
            "set startup-with-shell on",
            f"set exec-wrapper {shlex.join(wrapper)}",
            f'set args {arguments}< "$MERGER_STDIN"',
            f"set cwd {folder}",
            *([f"break *{stop.address:#x}", f"ignore $bpnum {stop.hit - 1}"] if stop else []),
            "run",
            *([f"frame function {function}"] if function.isidentifier() else []),
        ]
        command = [require("gdb"), "-q", *(word for line in _FIRST for word in ("-iex", line))]
        command += [word for line in commands for word in ("-ex", line)]
        environment = os.environ | words | {"MERGER_STDIN": str(launch.stdin), "SHELL": "/bin/sh"}
        # Ctrl-C is gdb's now. A handler, unlike SIG_IGN, is not inherited.
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            subprocess.run([*command, program], env=environment)
        finally:
            signal.signal(signal.SIGINT, before)


@contextmanager
def _plainly_named(path: Path) -> Iterator[str]:
    """gdb pastes the program's path into a shell command, and quotes only some characters."""
    descriptor = os.open(path, os.O_PATH)
    try:
        yield f"/proc/{os.readlink('/proc/self')}/fd/{descriptor}"
    finally:
        os.close(descriptor)


def address_of(binary: Path, at: Position) -> int | None:
    """The first instruction of the expression at `at`.

    A line is too coarse, since the parts of a loop on one line run different numbers of times.
    gcc gives an operation the column of its operator, which is at or after the expression's start.
    """
    rows = [(column, address) for line, column, address in _rows(binary) if line == at.line]
    if not rows:
        return None
    places = places_of(binary, [hex(address) for _, address in rows])
    own = [
        (column < at.column, abs(column - at.column), address)
        for (column, address), (file, _) in zip(rows, places, strict=False)
        if os.path.realpath(file) == os.path.realpath(at.file)
    ]
    return min(own)[-1] if own else None


def _rows(binary: Path) -> Iterator[tuple[int, int, int]]:
    """The line table's lines, columns and addresses. Its decoded form has no columns."""
    command = [require("readelf"), "--debug-dump=rawline", str(binary)]
    dump = subprocess.run(command, capture_output=True, env=os.environ | {"LC_ALL": "C"}).stdout
    start = {"line": 1, "column": 0, "address": 0}
    state = dict(start)
    for text in dump.decode("latin-1").splitlines():
        for found in _ROW.finditer(text):
            state |= (
                start
                if found["end"]
                else {str(found.lastgroup): int(found[found.lastindex or 0], 0)}
            )
        if re.search(r"\]  (Special opcode|Copy)", text):
            yield state["line"], state["column"], state["address"]
