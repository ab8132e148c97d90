"""Runs a lowered program on one input, without gdb."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from debugger.c.build import Executable, build
from debugger.c.given import Given
from debugger.c.journal import Journal, Raw, fault_from
from debugger.c.protocol import Tag
from debugger.c.records import Fault
from debugger.tools import Patience, run_target
from frontend.c import ir
from frontend.c.analysis.plan import Plan, Site
from frontend.c.ctype import embed_ctype_table
from frontend.c.library import Library


def fault_on(
    executable: Executable,
    sites: Sequence[Site],
    given: Given,
    patience: Patience,
    unwritten: int = 0,
) -> Fault | None:
    """The check that fails on this input, if one does in time.

    Each byte that the program reads without having set it is `unwritten`.
    """
    folder = executable.path.parent
    records: deque[Raw] = deque()
    with closing(Journal(folder, "alone")) as journal:
        journal.prepare(given, skip=2**64 - 1, unwritten=unwritten)
        run_target(executable.path, journal.arguments, Path(os.devnull), {}, patience)
        journal.take(records)
    return next((fault_from(record, sites) for record in records if record[0] == Tag.FAULT), None)


def run_lowered(
    program: ir.Program, stdin: bytes = b"", timeout: float = 60
) -> subprocess.CompletedProcess[bytes]:
    """Runs `program` like its original, so that the two can be compared.

    A failed check exits with status 99, and a call that is never run with 98.
    """
    with tempfile.TemporaryDirectory(prefix="merger-") as folder:
        embed_ctype_table(program)
        executable = build(Plan(program, Library()), Path(folder))
        return subprocess.run(
            [executable.path], input=stdin, capture_output=True, cwd=folder, timeout=timeout
        )
