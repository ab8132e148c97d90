"""Picks the members of one program out of a project.

A compilation database does not say what is linked with what. A file that defines a needed name is
taken, as a linker takes it out of an archive. But a file can also change a program that needs
nothing of it: by a constructor, or by overriding a definition. It is taken if it surely belongs to
the program, and is a gap if it only may.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto

from merger.c.building.members import STRONG, WEAK_REFERENCE, Member, Strength
from merger.frontend.source import InputError
from merger.frontend.toolchain import is_in_libc

_NAME_IT = "name it too if it does"


class _Belongs(Enum):
    YES = auto()
    MAYBE = auto()
    NO = auto()


class Selection:
    """`roots` has the variants of the file that defines the entry."""

    def __init__(self, members: Sequence[Member], roots: Sequence[Member], named: Sequence[str]):
        self._members = members
        self._owners: dict[str, list[Member]] = {}
        for member in members:
            for name in member.exported:
                self._owners.setdefault(name, []).append(member)
        mains = [member for member in members if member.has_main]
        self._programs = {target for member in mains for target in member.targets} - {""}
        self._has_one_program = len({member.path for member in mains}) <= 1
        self._targets = roots[0].targets - {""}
        self._chosen: dict[str, Member] = {}
        self._defined: dict[str, Strength] = {}
        self._needed: set[str] = set()
        self.gaps: list[str] = []
        self._take(roots)
        for path in named:
            if path not in self._chosen:
                variants = [member for member in members if member.path == path]
                self._take(_preferring(variants, self._is_in_target))
        while self._take_needed() or self._take_overriding() or self._take_hooks():
            pass
        self.gaps += self._doubts()

    @property
    def members(self) -> list[Member]:
        """In the order of the database, which is the best guess at the linker's."""
        return [member for member in self._members if self._chosen.get(member.path) is member]

    @property
    def unread(self) -> Member | None:
        """The file that could not be compiled and is the likeliest to hold a missing name."""
        missing = {name for name in self._needed - self._defined.keys() if not is_in_libc(name)}
        unread = [member for member in self._members if member.words is not None]
        likely = [member for member in unread if missing & (member.words or set())]
        return next(iter(likely or [member for member in unread if member.is_c]), None)

    def _take(self, variants: Sequence[Member]) -> None:
        member = self._chosen[variants[0].path] = variants[0]
        if variants[1:]:
            self.gaps.append(
                f"{member.path}: it is built in {len(variants)} ways that differ, "
                "and only the first is checked"
            )
        self._needed |= member.needed
        claims = dict.fromkeys(member.optional, WEAK_REFERENCE) | member.exported
        for name, strength in claims.items():
            self._defined[name] = max(strength, self._defined.get(name, strength))

    def _take_needed(self) -> bool:
        """Names that one file defines go first, since their files may settle the other names."""
        choices = {
            name: found
            for name in sorted(self._needed & self._owners.keys())
            if self._defined.get(name, WEAK_REFERENCE) == WEAK_REFERENCE
            if (found := self._providers(name))
        }
        if not choices:
            return False
        name = min(choices, key=lambda name: len(choices[name]))
        member = (variants := one_file(choices[name], name))[0]
        if is_in_libc(name) and not (self._is_sure(member) or self._shares_a_target(member)):
            self.gaps.append(
                f"{member.path}: its {name} is checked instead of the C library's, "
                f"but it may not belong to the program; {_NAME_IT}"
            )
        self._take(variants)
        return True

    def _providers(self, name: str) -> list[Member]:
        found = [member for member in self._owners[name] if member.path not in self._chosen]
        if is_in_libc(name):
            found = list(filter(self._may_belong, found))
        found = _preferring(_preferring(found, self._is_in_target), self._may_belong)
        found = _preferring(found, lambda member: not member.has_main)
        # Weak and common definitions do not compete. What overrides them is judged later.
        return [member for member in found if member.exported[name] != STRONG][:1] or found

    def _overriders(self) -> Iterator[tuple[str, list[Member]]]:
        for name, strength in sorted(self._defined.items()):
            found = [
                member
                for member in self._owners.get(name, ())
                if member.exported[name] > strength and member.path not in self._chosen
            ]
            if found:
                yield name, found

    def _take_overriding(self) -> bool:
        for name, found in self._overriders():
            if sure := list(filter(self._is_sure, found)):
                strongest = max(member.exported[name] for member in sure)
                sure = [member for member in sure if member.exported[name] == strongest]
                self._take(one_file(sure, name) if strongest == STRONG else sure[:1])
                return True
        return False

    def _take_hooks(self) -> bool:
        """A program without its constructors would give false findings, so in doubt they run."""
        for member in self._members:
            if member.has_hooks and member.words is None and self._may_belong(member):
                if not self._is_sure(member):
                    self.gaps.append(
                        f"{member.path}: its constructors and destructors are run, "
                        f"but it may not belong to the program; {_NAME_IT}"
                    )
                variants = [item for item in self._members if item.path == member.path]
                readable = [item for item in variants if item.words is None]
                self._take(_preferring(list(filter(self._may_belong, readable)), self._is_sure))
                return True
        return False

    def _doubts(self) -> Iterator[str]:
        for name, found in self._overriders():
            for member in found:
                if self._belongs(member) is _Belongs.MAYBE:
                    yield (
                        f"{member.path}: its {name} is left out, "
                        f"but it may belong to the program; {_NAME_IT}"
                    )
        replaceable = {name for name, strength in self._defined.items() if strength != STRONG}
        for member in self._members:
            if member.words is None or not self._may_belong(member):
                continue
            # In C++, the initialiser of any global may run code before main.
            is_near = "" in member.targets or self._shares_a_target(member)
            shared = self._defined.keys() - {"main"} if is_near and not member.is_c else replaceable
            if member.has_hooks or member.words & shared:
                why = "cannot be compiled" if member.is_c else "is not C"
                yield f"{member.path}: it may change the program, but {why}, so it is left out"

    def _is_in_target(self, member: Member) -> bool:
        return not self._targets.isdisjoint(member.targets)

    def _shares_a_target(self, member: Member) -> bool:
        return any(member.targets & other.targets - {""} for other in self._chosen.values())

    def _is_sure(self, member: Member) -> bool:
        return self._belongs(member) is _Belongs.YES

    def _may_belong(self, member: Member) -> bool:
        return self._belongs(member) is not _Belongs.NO

    def _belongs(self, member: Member) -> _Belongs:
        clashes = any(
            strength == STRONG == self._defined.get(name)
            for name, strength in member.exported.items()
        )
        if member.path in self._chosen or member.has_main or clashes:
            return _Belongs.NO
        if self._is_in_target(member):
            return _Belongs.YES
        if member.targets <= self._programs or any(map(self._is_another_programs, member.needed)):
            return _Belongs.NO
        if "" in member.targets:
            return _Belongs.YES if self._has_one_program else _Belongs.MAYBE
        names = member.words or member.needed | member.exported.keys()
        is_related = not names.isdisjoint(self._defined.keys() | self._needed & {*member.exported})
        return _Belongs.MAYBE if is_related or self._shares_a_target(member) else _Belongs.NO

    def _is_another_programs(self, name: str) -> bool:
        owners = self._owners.get(name)
        if not owners or "main" not in self._defined or name in self._defined:
            return False
        return all(owner.has_main for owner in owners) and not is_in_libc(name)


def one_file(members: Sequence[Member], name: str) -> Sequence[Member]:
    """`members` all define `name`, and must be variants of one file."""
    files = list(dict.fromkeys(member.path for member in members))
    if len(files) > 1:
        listed = ", ".join(files[:5]) + ", ..." * (len(files) > 5)
        raise InputError(
            f"{len(files)} files define '{name}' ({listed}); name the one that you mean too"
        )
    return members


def _preferring(members: list[Member], is_better: Callable[[Member], bool]) -> list[Member]:
    return list(filter(is_better, members)) or members
