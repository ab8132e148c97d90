"""Which language a target is in."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from typing import Literal

from merger.frontend.source import InputError

Language = Literal["C", "Python"]

_PROJECT_FILES = "pyproject.toml", "setup.py", "setup.cfg"
_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
_FILE_SUFFIXES = ".py", ".c", ".h", ".i", ".json", ".cc", ".cpp", ".cxx", ".o"


def language_of(targets: Sequence[str]) -> Language:
    if len(targets) == 1 and is_module_name(targets[0]):
        return "Python"
    python = [target for target in targets if _is_python(target)]
    if not python:
        return "C"
    if other := [target for target in targets if target not in python]:
        raise InputError(f"{python[0]} is Python and {other[0]} is not; check them one by one")
    if len(python) > 1:
        raise InputError(
            "give one Python target at a time; a package's folder covers all of its modules"
        )
    return "Python"


def is_module_name(target: str) -> bool:
    """Whether it is no file, and reads like `package.module` or `package.module:function`."""
    name = target.partition(":")[0]
    is_file = os.path.lexists(target) or name.lower().endswith(_FILE_SUFFIXES)
    return not is_file and bool(re.fullmatch(_DOTTED, name))


def is_project(folder: str | os.PathLike[str]) -> bool:
    """Whether it holds packages, and is none itself."""

    def has(name: str) -> bool:
        return os.path.exists(os.path.join(folder, name))

    return not has("__init__.py") and any(map(has, ("src", *_PROJECT_FILES)))


def _is_python(target: str) -> bool:
    if os.path.isdir(target):
        patterns = "*.py", "*/__init__.py", "src/*.py", "src/*/*.py"
        return any(next(glob.iglob(pattern, root_dir=target), None) for pattern in patterns)
    return target.endswith(".py") or bool(
        re.search(r"\.py:[^/]*\Z", target) and not os.path.exists(target)
    )
