"""Finds the programs that merger drives, and keeps what it has built with them."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from frontend.source import InputError

TARGET_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}
"""Targets see none of the user's variables, so a run depends on its input alone."""


def require(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise InputError(f"{program} is not installed; get it with: sudo apt-get install {program}")
    return path


def working_folder(scratch: Path) -> Path:
    """Where targets run, apart from merger's own files."""
    folder = scratch / "work"
    folder.mkdir(exist_ok=True)
    return folder


def gcc(arguments: Sequence[str], scratch: Path, folder: Path | None = None) -> str | None:
    """Runs gcc in `folder`, and returns its errors if there are any."""
    command = [require("gcc"), "-w", "-pipe", "-fdiagnostics-color=never", *arguments]
    environment = os.environ | {"LC_ALL": "C", "TMPDIR": str(scratch)}
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    return os.fsdecode(done.stderr) or "gcc was killed" if done.returncode else None


def cached(name: str, recipe: str, build: Callable[[Path], None], scratch: Path) -> Path:
    """The file that `build` makes, which must depend on nothing but `recipe` and the compiler.

    Files appear in the cache whole or not at all, so parallel runs can share it. Without a cache
    that can be written, the file is built each time.
    """
    compiler = os.stat(require("gcc"))
    recipe += f"{compiler.st_size} {compiler.st_mtime} {os.uname().machine}"
    digest = hashlib.sha256(recipe.encode(errors="surrogateescape")).hexdigest()[:32]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    kept = Path(home, "merger", f"{digest}-{name}")
    if os.path.isfile(kept):
        return kept.absolute()
    made = scratch / name
    build(made)
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        os.replace(shutil.copy(made, kept.with_suffix(f".{os.getpid()}")), kept)
    except OSError:
        pass
    return made
