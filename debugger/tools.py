"""Finds the programs that merger drives, and keeps what it has built with them."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from frontend.source import InputError


def require(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise InputError(f"{program} is not installed; get it with: sudo apt-get install {program}")
    return path


def cached(name: str, recipe: str, build: Callable[[Path], None], scratch: Path) -> Path:
    """The file that `build` makes, which must depend on nothing but `recipe`.

    Files appear in the cache whole or not at all, so parallel runs can share it. Without a cache
    that can be written, the file is built each time.
    """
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
