"""Which compiler builds the programs: the gcc that `CC` names, or else the one on the PATH."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from functools import cache

from merger.frontend.compiler import run_compiler
from merger.frontend.source import InputError

LAUNCHERS = frozenset({"ccache", "sccache", "distcc", "icecc", "buildcache"})
"""They run the compiler that follows them, and keep files of their own."""

_TOOLCHAIN_FOLDER = re.compile(r"(-B|-L|--sysroot=?)(.*)")
_FOR_THE_LINKER = ("-Wl,", "-fuse-ld=")
_IMITATIONS = "__clang__", "__INTEL_COMPILER", "__NVCOMPILER", "__TINYC__"


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    """The program, and the flags that say where its own parts are."""
    flags: tuple[str, ...] = ()
    """The other words of `CC`. They hold for the user's files, and not for merger's."""
    gap: str = ""
    """Why gcc stands in for the compiler that `CC` names, if it does."""


def compiler() -> Compiler:
    """Raises InputError if there is none that works."""
    return _compiler(os.environ.get("CC", "").strip(), os.environ.get("PATH"))


def macros_in(listing: bytes) -> dict[str, str]:
    """From the output of `gcc -E -dM`."""
    return dict(re.findall(r"(?m)^#define (\w+) (.*)$", listing.decode("latin-1")))


@cache
def is_in_libc(name: str) -> bool:
    """libm depends on libc, so the loader searches both."""
    import ctypes

    return name.isascii() and hasattr(ctypes.CDLL("libm.so.6"), name)


@cache
def _compiler(variable: str, path: str | None) -> Compiler:
    if not variable:
        return Compiler((_gcc(path),))
    try:
        words = [variable] if os.path.isfile(variable) else shlex.split(variable)
    except ValueError as error:
        raise InputError(f"CC is {variable!r}, which is no command: {error}") from None
    while words[1:] and os.path.basename(words[0]) in LAUNCHERS:
        del words[0]
    if not (program := shutil.which(words[0], path=path)):
        raise InputError(f"CC is {variable!r}, but there is no such program")
    command, flags = _divided([os.path.abspath(program), *words[1:]])
    if reason := _why_unfit(command, variable):
        gap = f"CC is {variable!r}, which {reason}, so the program is checked as gcc builds it"
        return Compiler((_gcc(path, f"CC is {variable!r}, which {reason}, and "),), flags, gap)
    return Compiler(command, flags)


def _gcc(path: str | None, context: str = "") -> str:
    if not (program := shutil.which("gcc", path=path)):
        raise InputError(f"{context}gcc is not installed; get it with: sudo apt-get install gcc")
    return os.path.abspath(program)


def _divided(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    command: list[str] = []
    flags: list[str] = []
    rest = iter(words)
    for word in rest:
        if found := _TOOLCHAIN_FOLDER.fullmatch(word):
            command += [found[1].rstrip("="), os.path.abspath(found[2] or next(rest, ""))]
        elif word.startswith(_FOR_THE_LINKER) or not (flags or word.startswith(("-", "@"))):
            command.append(word)
        else:
            flags.append(word)
    return tuple(command), tuple(flags)


def _why_unfit(command: tuple[str, ...], variable: str) -> str:
    question = "-E", "-dM", "-include", "limits.h", "-x", "c", os.devnull
    try:
        done = run_compiler([*command, *question], "CC")
    except OSError as error:
        raise InputError(f"CC is {variable!r}, which cannot be run: {error.strerror}") from None
    if done.returncode or not (macros := macros_in(done.stdout)):
        said = os.fsdecode(done.stderr).strip().partition("\n")[0] or "it lists no macros"
        raise InputError(f"CC is {variable!r}, which does not work as a C compiler: {said}")
    if "__GNUC__" not in macros or any(name in macros for name in _IMITATIONS):
        return "is not gcc"
    if "++" in os.path.basename(command[0]):
        return "compiles C++"
    if not {f"__{os.uname().machine}__", "__linux__", "__GLIBC__"} <= macros.keys():
        return "builds for another system"
    return ""
