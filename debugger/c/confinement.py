"""Gives the unmodified program the limits that the lowered one has from its runtime."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from debugger.confinement.policy import obstacle
from debugger.tools import cached, gcc
from frontend.source import InputError

_SOURCE = Path(__file__).with_name("runtime") / "confine.c"
_PARTS_OF_LIBC = {"c", "m", "dl", "rt", "pthread", "util"}


def why_not_run(libraries: Sequence[str], allow_effects: bool) -> str | None:
    """A library gets past the stand-ins, and its constructors run as soon as it is loaded."""
    foreign = [name for name in libraries if name not in _PARTS_OF_LIBC]
    if not foreign or allow_effects or not obstacle():
        return None
    return (
        f"the program was not run, since -l {foreign[0]} cannot be confined: {obstacle()}; "
        "--allow-effects permits it"
    )


def confinement(scratch: Path) -> Path:
    """An object file to link."""

    def compile_to(target: Path) -> None:
        if errors := gcc(["-O1", "-c", str(_SOURCE), "-o", str(target)], scratch):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")

    return cached("confine.o", _SOURCE.read_text(), compile_to, scratch)
