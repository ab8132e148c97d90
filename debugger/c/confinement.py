"""What confinement means for a C program and for the libraries that it is linked with."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from merger.debugger.c.compilation import RUNTIME, own_object
from merger.debugger.confinement.links import link_entries
from merger.debugger.confinement.policy import obstacle
from merger.debugger.tools import working_folder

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


def show_project(scratch: Path, libraries: Sequence[str]) -> None:
    """Lets a library read the user's files by relative path. The program's own files are inputs."""
    if not _PARTS_OF_LIBC.issuperset(libraries):
        link_entries(os.getcwd(), str(working_folder(scratch)))


def confinement(scratch: Path) -> Path:
    """An object file that gives the unmodified program the limits of the lowered one."""
    return own_object("confinement.o", [RUNTIME / "confine.c"], ["-O1", "-fpie"], scratch)
