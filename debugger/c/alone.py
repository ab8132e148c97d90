"""Runs a lowered program on one input, without gdb."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from merger.debugger.c.build import Executable, build
from merger.debugger.c.given import Given
from merger.debugger.c.journal import Journal, fault_from
from merger.debugger.c.protocol import Tag
from merger.debugger.c.records import Fault
from merger.debugger.tools import RunLimits, run_target
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan, Site
from merger.frontend.c.ctype import embed_ctype_table
from merger.frontend.c.library import Library


def fault_on(
    executable: Executable,
    sites: Sequence[Site],
    given: Given,
    wanted: Callable[[Fault], bool],
    limits: RunLimits,
    unwritten: int = 0,
) -> Fault | None:
    """The first `wanted` fault on this input, if one comes in time.

    Each byte that the program reads without having set it is `unwritten`.
    """
    faults: list[Fault] = []

    def is_found() -> bool:  # after a harmless fault, the run could go on for long
        found = (fault_from(record, sites) for record in journal.take() if record[0] == Tag.FAULT)
        faults.extend(filter(wanted, found))
        return bool(faults)

    with closing(Journal(executable.path.parent, "alone")) as journal:
        journal.prepare(given, skip=2**64 - 1, unwritten=unwritten)
        run_target(executable.path, journal.arguments, Path(os.devnull), {}, limits, is_found)
    return faults[0] if faults else None


def decisions_on(
    executable: Executable, sites: Sequence[Site], given: Given, limits: RunLimits
) -> list[tuple[ir.Branch, bool]]:
    """Those on watched values, or none at all if they are too many."""
    with closing(Journal(executable.path.parent, "alone")) as journal:
        journal.prepare(given, skip=0)
        run_target(
            executable.path, journal.arguments, Path(os.devnull), {}, limits, journal.is_long
        )
        codes = (
            [] if journal.is_long() else [it for tag, it, _ in journal.take() if tag == Tag.EVENT]
        )
    steps = ((sites[code >> 1].step, bool(code & 1)) for code in codes)
    return [(step, taken) for step, taken in steps if isinstance(step, ir.Branch)]


def run_lowered(
    program: ir.Program, stdin: bytes = b"", timeout: float = 60
) -> subprocess.CompletedProcess[bytes]:
    """Runs `program` like its original, so that the two can be compared.

    A failed check exits with status 99, and a call that is never run with 98.
    """
    return run_lowered_on(program, [stdin], timeout)[0]


def run_lowered_on(
    program: ir.Program, inputs: Sequence[bytes], timeout: float = 60
) -> list[subprocess.CompletedProcess[bytes]]:
    """One build, and a run with each of `inputs` on stdin."""
    with tempfile.TemporaryDirectory(prefix="merger-") as folder:
        embed_ctype_table(program)
        command = [build(Plan(program, Library()), Path(folder)).path]
        return [
            subprocess.run(command, input=stdin, capture_output=True, cwd=folder, timeout=timeout)
            for stdin in inputs
        ]
