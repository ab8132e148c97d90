"""Finds the Python environment that a user means without naming it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from merger.checking.languages import is_module_name, is_project

_USUAL_NAMES = ".venv", "venv"


def usual_interpreter(target: str, warn: Callable[[str], None]) -> str | None:
    """That of the active environment, or else of the target's project. None for merger's own."""
    is_conda = os.environ.get("CONDA_DEFAULT_ENV", "base") != "base"
    active = os.environ.get("VIRTUAL_ENV") or (os.environ.get("CONDA_PREFIX") if is_conda else None)
    folder = Path(active) if active else _of_project(target)
    if not folder or os.path.realpath(folder) == os.path.realpath(sys.prefix):
        return None
    python = os.path.abspath(folder / "bin" / "python")
    if not os.access(python, os.X_OK):
        warn(f"{folder} has no interpreter that can be run, so merger's own is used")
    elif not active and not _was_made_here(folder):
        warn(f"{folder} may have come with the code; if you trust it, give --python {python}")
    else:
        return python
    return None


def _of_project(target: str) -> Path | None:
    path = target if os.path.exists(target) else target.rpartition(":")[0] or target
    start = Path(os.path.abspath("." if is_module_name(target) else path))
    for folder in start, *start.parents:
        for name in _USUAL_NAMES:
            if os.path.isfile(folder / name / "pyvenv.cfg"):
                return folder / name
        if is_project(folder) or os.path.lexists(folder / ".git") or folder == Path.home():
            break
    return None


def _was_made_here(folder: Path) -> bool:
    """An interpreter starts before the sandbox, so one that was cloned or unpacked with the code
    must not be run. The tools that make an environment write its place into `activate`."""
    try:
        if folder.stat().st_uid not in (0, os.geteuid()):
            return False
        script = (folder / "bin" / "activate").read_text(errors="surrogateescape")
    except OSError:
        return False
    places = re.findall(r"""(?m)\bVIRTUAL_ENV=["']?(/.*?)["']?$""", script)
    if {*map(os.path.realpath, places)} != {os.path.realpath(folder)}:
        return False
    if not (git := shutil.which("git")):
        return True
    command = [git, "-c", "core.fsmonitor=false", "ls-files", "--", folder.name]
    return not subprocess.run(command, cwd=folder.parent, capture_output=True).stdout
