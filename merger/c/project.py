"""Picks the files of one program out of a project, as a linker picks members out of an archive."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from debugger.tools import compiling, gcc, require
from frontend.c.database import Command, read_database, spelled
from frontend.c.harness import FUZZ_TARGET
from frontend.c.syntax.preprocess import as_argument, first_error
from frontend.source import InputError


@dataclass(frozen=True)
class _Symbols:
    functions: frozenset[str] = frozenset()
    """Static ones too."""
    exported: frozenset[str] = frozenset()
    needed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Sources:
    flags: dict[str, list[str]]
    """Each file's own."""
    entry: str
    """A fuzz target stays the entry, even if a file that it needs has a main."""
    skipped: InputError | None = None
    """Why a file of the project, which may have been needed, could not be looked at."""
    gaps: tuple[str, ...] = ()
    """How the program that is checked differs from the one that the project builds."""


def sources_of(paths: Sequence[str], entry: str, common: Sequence[str], scratch: Path) -> Sources:
    """Without a compilation database among `paths`, they are the program."""
    databases = [path for path in paths if path.lower().endswith(".json")]
    if not databases:
        return Sources({path: [] for path in paths}, entry)
    if len(databases) > 1:
        raise InputError("give one compilation database at a time")
    named = [spelled(path) for path in paths if path not in databases]
    commands = {path: Command([], []) for path in named} | read_database(databases[0])
    flags = {path: command.flags for path, command in commands.items()}

    def read(numbered: tuple[int, str]) -> _Symbols | None:
        number, path = numbered
        return _symbols(path, [*flags[path], *common], scratch / f"member{number}.o")

    with compiling(scratch) as pool:
        found = dict(zip(flags, pool.map(read, enumerate(flags)), strict=True))
    symbols = {path: item for path, item in found.items() if item}
    broken = next((path for path in flags if path not in symbols), None)
    skipped = _why_not(broken, [*flags[broken], *common]) if broken else None
    if skipped and broken in named:
        raise skipped
    if not (root := _root(entry, named, symbols)):
        raise skipped or InputError(
            f"no C file in {databases[0]} defines '{entry}'; "
            "name a function with --entry, or add a harness's file to the command"
        )
    chosen = _closure(list(dict.fromkeys([root, *named])), symbols)
    entry = entry if entry in symbols[root].functions else FUZZ_TARGET
    ignored = {flag: path for path in reversed(chosen) for flag in commands[path].ignored}
    gaps = (
        f"{path}: it is built with {flag}, but checked without" for flag, path in ignored.items()
    )
    return Sources({path: flags[path] for path in chosen}, entry, skipped, tuple(gaps))


def _symbols(path: str, flags: Sequence[str], output: Path) -> _Symbols | None:
    command = [*flags, "-fkeep-inline-functions", "-dumpbase", "c", "-c", "-x", "c"]
    if not os.path.isfile(path) or gcc(
        [*command, as_argument(path), "-o", str(output)], output.parent, subject=path
    ):
        return None
    listing = subprocess.run([require("nm"), "-P", output], capture_output=True).stdout
    output.unlink()
    kinds = dict(line.split()[:2] for line in os.fsdecode(listing).splitlines())

    def names(letters: str) -> frozenset[str]:
        return frozenset(name for name, kind in kinds.items() if kind in letters)

    return _Symbols(names("TtW"), names("TWVDBRC"), names("U"))


def _why_not(path: str, flags: Sequence[str]) -> InputError:
    if not os.path.isfile(path):
        return InputError(f"cannot read {path}: there is no such file")
    return first_error(path, flags) or InputError(f"gcc cannot compile {path}")


def _root(entry: str, named: Sequence[str], symbols: Mapping[str, _Symbols]) -> str | None:
    for among in named, symbols:
        for name in [entry, *[FUZZ_TARGET] * (entry == "main")]:
            if files := [path for path in among if name in symbols[path].functions]:
                return _only(files, name)
    return None


def _closure(chosen: list[str], symbols: Mapping[str, _Symbols]) -> list[str]:
    """Names that one file defines go first, since their files may settle the other names."""
    owners: dict[str, list[str]] = {}
    for path, item in symbols.items():
        for name in item.exported:
            owners.setdefault(name, []).append(path)
    while True:
        needed = {name for path in chosen for name in symbols[path].needed if name in owners}
        choices = {
            name: [path for path in files if "main" not in symbols[path].exported] or files
            for name in sorted(needed)
            if set(files := owners[name]).isdisjoint(chosen)
        }
        if not choices:
            return chosen
        name = min(choices, key=lambda name: len(choices[name]))
        chosen.append(_only(choices[name], name))


def _only(files: Sequence[str], name: str) -> str:
    if len(files) > 1:
        listed = ", ".join(files[:5]) + ", ..." * (len(files) > 5)
        raise InputError(
            f"{len(files)} files define '{name}' ({listed}); name the one that you mean too"
        )
    return files[0]
