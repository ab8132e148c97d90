"""The files of the program that is checked, and the flags of each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from merger.c.building.members import Member, read_members
from merger.c.building.selection import Selection, one_file
from merger.frontend.c.configuration import configure
from merger.frontend.c.database import Command, read_database
from merger.frontend.c.flags import Flags, read_flags, short_path
from merger.frontend.entries import FUZZ_TARGET
from merger.frontend.source import InputError
from merger.frontend.toolchain import compiler


@dataclass(frozen=True)
class Sources:
    flags: dict[str, list[str]]
    """Each file's own."""
    entry: str
    """A fuzz target stays the entry, even if a file that it needs has a main."""
    skipped: str = ""
    """Why a file of the project, which may have been needed, could not be looked at."""
    gaps: tuple[str, ...] = ()
    """How the program that is checked differs from the one that the project builds."""

    def all_flags(self, common: Sequence[str]) -> dict[str, list[str]]:
        """A file that is preprocessed already may use the names that gcc defines as macros."""
        return {
            path: [*own, *common, *["-Ulinux", "-Uunix"] * path.endswith(".i")]
            for path, own in self.flags.items()
        }


def sources_of(paths: Sequence[str], entry: str, common: Sequence[str], scratch: Path) -> Sources:
    """Without a compilation database among `paths`, they are the program."""
    databases = [path for path in paths if path.lower().endswith(".json")]
    if len(databases) > 1:
        raise InputError("give one compilation database at a time")
    plain = _flags_of_cc()
    if not databases:
        own = {path: configure(path, plain, common) for path in paths}
        gaps = _gaps({path: item.differences for path, item in own.items()})
        return Sources({path: item.flags for path, item in own.items()}, entry, gaps=gaps)
    named = [short_path(path) for path in paths if path not in databases]
    commands = read_database(databases[0])
    listed = {command.file for command in commands if command.is_c}
    commands[:0] = [Command(path, plain) for path in named if path not in listed]
    members = read_members(commands, common, scratch)
    readable = {member.path for member in members if member.words is None}
    broken = [member for member in members if member.is_c and member.path not in readable]
    if wanted := [member for member in broken if member.path in named]:
        raise wanted[0].why_unread(common)
    if not (roots := _roots(entry, named, members)):
        if broken:
            raise broken[0].why_unread(common)
        raise InputError(
            f"no C file in {databases[0]} defines '{entry}'; "
            "name a function with --entry, or add a harness's file to the command"
        )
    selection = Selection(members, roots, named)
    chosen, unread = selection.members, selection.unread
    return Sources(
        {member.path: member.flags for member in chosen},
        entry if entry in roots[0].functions else FUZZ_TARGET,
        str(unread.why_unread(common)) if unread else "",
        _gaps({member.path: member.differences for member in chosen}, selection.gaps),
    )


def _flags_of_cc() -> Flags:
    try:
        flags = read_flags((), "")
    except ValueError as error:
        raise InputError(f"CC: {error}") from None
    flags.differences = [item._replace(what=f"{item.what} (see CC)") for item in flags.differences]
    return flags


def _gaps(differences: Mapping[str, Sequence[str]], more: Iterable[str] = ()) -> tuple[str, ...]:
    """Each difference is told once, for the first file that has it."""
    first: dict[str, str] = {}
    for path, own in differences.items():
        for what in own:
            first.setdefault(what, f"{path}: {what}")
    return tuple(filter(None, dict.fromkeys([compiler().gap, *first.values(), *more])))


def _roots(entry: str, named: Sequence[str], members: Sequence[Member]) -> Sequence[Member]:
    readable = [member for member in members if member.words is None]
    for among in [member for member in readable if member.path in named], readable:
        for name in [entry, *[FUZZ_TARGET] * (entry == "main")]:
            if found := [member for member in among if name in member.functions]:
                return one_file(found, name)
    return ()
