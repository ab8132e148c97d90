"""From what a user calls a Python target to its source files."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from merger.checking.languages import is_module_name, is_project
from merger.frontend.source import InputError

_NOT_PUBLIC = "_", ".", "test_", "setup.py", "conftest.py"
_TESTS = {"test", "tests", "test.py", "tests.py"}
_BESIDE_THE_PRODUCT = {
    *("benchmarks", "bin", "build", "ci", "dist", "doc", "docs", "example", "examples", "scripts"),
    *("tools", "node_modules", "testing", "noxfile.py", "fabfile.py", "manage.py", "tasks.py"),
    *("dodo.py", "hatch_build.py", "runtests.py", "versioneer.py"),
}
"""At the top of a project."""
_FIND = """
import importlib.util, json, sys
spec = importlib.util.find_spec(sys.argv[1])
print("\\n" + json.dumps(spec and [*(spec.submodule_search_locations or [spec.origin or ""])]))
"""
"""For a name without dots this imports nothing."""
_FIND_SECONDS = 30


def located(target: str, python: str | None) -> str:
    """The target with a path in place of a module's name. The working directory and its `src` come
    before what the interpreter has installed."""
    if not is_module_name(target):
        return target
    name, colon, entry = target.partition(":")
    top, *inner = name.split(".")
    local = [place for folder in ("", "src") if (place := _module_at(os.path.join(folder, top)))]
    for place in local or _installed(top, python):
        if path := _module_at(os.path.join(place, *inner)) if inner else place:
            if not (os.path.isdir(path) or path.endswith(".py")):
                raise InputError(f"{name} is not written in Python, so it cannot be checked")
            is_package = bool(entry) and os.path.isdir(path)
            return (os.path.join(path, "__init__.py") if is_package else path) + colon + entry
    raise InputError(
        f"cannot read {name}: no such file, and no module of that name in "
        f"{python or sys.executable}; --python chooses another environment"
    )


def _module_at(stem: str) -> str | None:
    if os.path.isdir(stem) and any(Path(stem).glob("*.py")):
        return stem
    return f"{stem}.py" if os.path.isfile(f"{stem}.py") else None


def _installed(name: str, python: str | None) -> list[str]:
    if not (interpreter := shutil.which(python) if python else sys.executable):
        raise InputError(f"{python} is not a Python interpreter that can be run")
    try:
        done = subprocess.run(
            [interpreter, "-B", "-c", _FIND, name],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"PYTHONSAFEPATH": "1"},
            timeout=_FIND_SECONDS,
            check=True,
        )
        return json.loads(done.stdout.splitlines()[-1]) or []
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise InputError(f"{interpreter} cannot say where {name} is installed") from None


def files_of(target: str) -> tuple[list[str], str | None]:
    """The source files that a located target names, and its entry if it has one."""
    path, _, entry = (target, "", "") if os.path.exists(target) else target.rpartition(":")
    path = path or target
    if os.path.isdir(path):
        if not (files := sorted(_public_modules(Path(path)))):
            raise InputError(f"{path} holds no public Python module")
        return list(map(str, files)), None
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file")
    return [path], entry or None


def _public_modules(folder: Path) -> Iterator[Path]:
    """Of a project, only those that it would install."""
    is_top = is_project(folder)
    if is_top and any((folder / "src").rglob("*.py")):
        folder, is_top = folder / "src", False
    for place, folders, files in os.walk(folder):
        left_out = _TESTS | _BESIDE_THE_PRODUCT if is_top and place == str(folder) else _TESTS
        folders[:] = [
            name
            for name in folders
            if _is_public(name) and name not in left_out
            if not os.path.exists(os.path.join(place, name, "pyvenv.cfg"))
        ]
        for name in files:
            if name.endswith(".py") and _is_public(name) and name not in left_out:
                yield Path(place, name)


def _is_public(name: str) -> bool:
    return name == "__init__.py" or not (name.startswith(_NOT_PUBLIC) or name.endswith("_test.py"))
