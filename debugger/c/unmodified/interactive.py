"""Hands the unmodified program to the user, in a gdb that has run it up to a fault."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from merger.debugger.c.given import Given
from merger.debugger.c.unmodified.original import OPTIONS
from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.tools import TARGET_ENVIRONMENT, require, working_folder

# A sanitizer's report then ends in a signal, at which gdb stops with the faulty frame intact.
_STOPPING = ":abort_on_error=1:handle_abort=0"
# Neither a .gdbinit beside the sources nor a script inside the program may run.
_FIRST = "set debuginfod enabled off", "set auto-load off"


@dataclass(frozen=True)
class Stop:
    """The run stops when it comes to `address` for the `hit`th time."""

    address: int
    hit: int


def debug(
    binary: Path, given: Given, function: str, stop: Stop | None, supervisor: Supervisor | None
) -> None:
    """Runs to `stop` or a fatal signal, selects the frame of `function`, and waits for the user."""
    scratch = binary.parent
    stdin = given.stage(scratch)
    options = {name: value + _STOPPING for name, value in OPTIONS.items()}
    variables = TARGET_ENVIRONMENT | options
    variables |= supervisor.variables if supervisor else {}
    # The shell that starts the program reads the input's text from variables, so none is code.
    words = {f"MERGER_WORD{n}": os.fsdecode(word) for n, word in enumerate(given.argv)}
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
        environment = os.environ | words | {"MERGER_STDIN": str(stdin), "SHELL": "/bin/sh"}
        # Ctrl-C is gdb's now. A handler, unlike SIG_IGN, is not inherited.
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            inherited = supervisor.inherited if supervisor else ()
            subprocess.run([*command, program], env=environment, pass_fds=inherited)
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
