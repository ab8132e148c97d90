"""The files of a project, each with the symbols that it would give to a linker."""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from merger.debugger.tools import compiling, gcc, require
from merger.frontend import limits
from merger.frontend.c.configuration import configure
from merger.frontend.c.database import Command
from merger.frontend.c.flags import as_argument
from merger.frontend.c.syntax.preprocess import first_error, preprocess, read_target
from merger.frontend.source import InputError

_HOOK_SECTION = re.compile(rb"\0\.rela\.((pre)?init_array|fini_array|[cd]tors)")


class Strength(NamedTuple):
    """Of several definitions of a name, the linker takes the greatest."""

    rank: int
    size: int = 0


WEAK_REFERENCE, WEAK, COMMON, STRONG = map(Strength, range(4))
_STRENGTHS = {**dict.fromkeys("WV", WEAK), **dict.fromkeys("TDBRi", STRONG)}


@dataclass(eq=False)
class Member:
    """One file as one or more commands compile it, all with the same result."""

    path: str
    targets: set[str]
    flags: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)
    """All the differences from its build, also those that its text shows no sign of."""
    functions: set[str] = field(default_factory=set)
    """Static ones too."""
    exported: dict[str, Strength] = field(default_factory=dict)
    needed: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)
    """What it refers to weakly."""
    has_hooks: bool = False
    """Whether it has a constructor or a destructor."""
    is_c: bool = True
    words: set[str] | None = None
    """If it could not be compiled, the names in its text are all that is known of it."""

    @property
    def has_main(self) -> bool:
        return "main" in (self.exported if self.words is None else self.functions)

    def why_unread(self, common: Sequence[str]) -> InputError:
        if not self.is_c:
            return InputError(f"{self.path} is not C")
        if not os.path.isfile(self.path):
            return InputError(f"cannot read {self.path}: there is no such file")
        try:
            preprocess(self.path, [*self.flags, *common])
            error = first_error(self.path, [*self.flags, *common])
        except InputError as failure:
            error = failure
        error = error or InputError(f"gcc cannot compile {self.path}")
        return InputError("; ".join([str(error), *self.suspects])) if self.suspects else error


def read_members(commands: Sequence[Command], common: Sequence[str], scratch: Path) -> list[Member]:
    by_file: dict[str, list[Command]] = {}
    for command in commands:
        by_file.setdefault(command.file, []).append(command)

    def read(number: int, own: list[Command]) -> list[Member]:
        members = _variants(own, common)
        for member in members:
            if not (member.is_c and _read_symbols(member, common, scratch / f"member{number}.o")):
                _read_words(member)
        return members

    with compiling(scratch) as pool:
        found = pool.map(read, range(len(by_file)), by_file.values())
        return [member for members in found for member in members]


def _variants(commands: Sequence[Command], common: Sequence[str]) -> list[Member]:
    variants: dict[object, Member] = {}
    for command in commands:
        member = Member(command.file, set(), is_c=command.is_c)
        meaning: object = None
        if command.is_c:
            member.flags, member.differences = configure(command.file, command.flags, common)
            member.suspects = [item.what for item in command.flags.differences]
            meaning = len(commands) > 1 and _meaning(member, common)
        variants.setdefault(meaning, member).targets.add(command.target)
    return list(variants.values())


def _meaning(member: Member, common: Sequence[str]) -> object:
    try:
        text = preprocess(member.path, [*member.flags, *common]).encode("latin-1")
        return hashlib.sha256(text).digest(), read_target(member.flags), *member.differences
    except InputError:
        return tuple(member.flags)


def _read_symbols(member: Member, common: Sequence[str], output: Path) -> bool:
    path = member.path
    command = [*member.flags, *common, "-fkeep-inline-functions", "-dumpbase", "c", "-c", "-x", "c"]
    if not os.path.isfile(path) or gcc(
        [*command, as_argument(path), "-o", str(output)], output.parent, subject=path
    ):
        return False
    listing = subprocess.run([require("nm"), "-P", output], capture_output=True).stdout
    member.has_hooks = bool(_HOOK_SECTION.search(output.read_bytes()))
    output.unlink()
    for name, kind, *numbers in map(str.split, os.fsdecode(listing).splitlines()):
        if kind in "TtW":
            member.functions.add(name)
        if kind in _STRENGTHS:
            member.exported[name] = _STRENGTHS[kind]
        elif kind == "C":
            member.exported[name] = COMMON._replace(size=int(numbers[-1], 16))
        elif kind in "Uwv":
            (member.needed if kind == "U" else member.optional).add(name)
    return True


def _read_words(member: Member) -> None:
    text = limits.read_source(member.path).decode("latin-1")
    member.words = set(re.findall(r"\w+", text))
    member.has_hooks = bool(re.search(r"[(,:]\s*_*(con|de)structor|\.(init|fini)_array", text))
    if re.search(r"\bmain\s*[(:]", text):
        member.functions.add("main")
