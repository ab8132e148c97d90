"""Gives the unmodified program the limits that the lowered one has from its runtime."""

from __future__ import annotations

from pathlib import Path

from debugger.tools import cached, gcc
from frontend.source import InputError

_SOURCE = Path(__file__).with_name("runtime") / "confine.c"


def confinement(scratch: Path) -> Path:
    """An object file to link."""

    def compile_to(target: Path) -> None:
        if errors := gcc(["-O1", "-c", str(_SOURCE), "-o", str(target)], scratch):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

    return cached("confine.o", _SOURCE.read_text(), compile_to, scratch)
