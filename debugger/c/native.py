"""Runs a lowered program as an ordinary one, to compare it with its original."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from debugger.c.build import build
from frontend.c import ir
from frontend.c.analysis.plan import Plan
from frontend.c.ctype import embed_ctype_table
from frontend.c.library import Library


def run_lowered(
    program: ir.Program, stdin: bytes = b"", timeout: float = 60
) -> subprocess.CompletedProcess[bytes]:
    """A failed check exits with status 99, and a call that is never run with 98."""
    with tempfile.TemporaryDirectory(prefix="merger-") as folder:
        embed_ctype_table(program)
        executable = build(Plan(program, Library()), Path(folder))
        return subprocess.run(
            [executable.path], input=stdin, capture_output=True, cwd=folder, timeout=timeout
        )
