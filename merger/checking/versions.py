"""The versions of merger and of the tools that its results depend on."""

from __future__ import annotations

import platform
import subprocess
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler

_ABSENT = "not installed"


@cache
def versions() -> dict[str, str]:
    return {
        "merger": _of_package("merger"),
        "python": platform.python_version(),
        "gcc": _of_compiler(),
        "gdb": _of_program("gdb"),
        "z3": _of_package("z3-solver"),
    }


def _of_package(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return _ABSENT


def _of_compiler() -> str:
    try:
        return _of_program(*compiler().command)
    except InputError:
        return _ABSENT


def _of_program(*words: str) -> str:
    try:
        done = subprocess.run([*words, "--version"], capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return _ABSENT
    return done.stdout.decode(errors="replace").partition("\n")[0]
