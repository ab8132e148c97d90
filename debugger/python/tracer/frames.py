"""The followed code, its activations, and the keys of locations in them."""

from __future__ import annotations

from types import CodeType, FunctionType, ModuleType
from typing import Any

from merger.debugger.python.protocol import GUARDED
from merger.frontend.python.lower import entry_site
from merger.frontend.python.sites import Site

sites: list[Site] = []
modules: list[ModuleType] = []
"""By file: whose globals its code uses."""
own_files: set[int] = set()
"""The target's own code, in which findings are placed."""
replacements: dict[Any, Any] = {}
"""The prelude's function for each builtin or library function that it stands in for."""
_entries: dict[int, tuple[int | None, CodeType]] = {}


def entry_of(function: object) -> int | None:
    """The entry site of a followed function."""
    if type(function) is not FunctionType:
        return None
    return entry_of_code(function.__code__)


def entry_of_code(code: CodeType) -> int | None:
    if id(code) not in _entries:
        _entries[id(code)] = entry_site(code), code
    return _entries[id(code)][0]


class Frame:
    """`key` names its variables. `context` stands for its call stack in a location's key, and is
    the same number except in a generator, whose stack is that of whoever resumes it."""

    __slots__ = (
        *("blame", "calls", "context", "counts", "depth", "entry", "extra", "from_native"),
        *("jump", "kept", "key", "last_call", "origin", "reach", "suspended"),
    )

    def __init__(self, entry: int, key: int) -> None:
        self.entry, self.key, self.context = entry, key, key
        self.counts: list[int] = [0] * (sites[entry].detail[1] if entry >= 0 else 0)
        """For each open loop its iteration, and for each open handler a negative hash."""
        self.kept: dict[int, Any] = {}
        self.blame = self.reach = self.depth = self.jump = self.calls = self.last_call = 0
        self.origin = 0
        """The innermost site of the target's own that is calling it, if there is one."""
        self.from_native = self.suspended = False
        self.extra: tuple[list[Any], list[Any]] = [], []
        """Where the arguments for `*args` and `**kwargs` wait."""

    def key_at(self, site: int) -> int:
        return hash((self.context, site, *self.counts[: sites[site].depth]))

    def reach_at(self, site: int) -> int:
        """The highest loop count in the key, or the depth of calls."""
        return max(self.reach, self.depth // 2, *self.counts[: sites[site].depth])

    def blame_at(self, site: int) -> int:
        place = sites[site]
        if place.guarded or self.blame == GUARDED:
            return GUARDED
        return site if place.file in own_files else self.blame

    def is_own(self) -> bool:
        return sites[self.entry].file in own_files

    def next_call(self, site: int) -> int:
        """A key for a call from `site`. One operation can make several."""
        key = self.key_at(site)
        self.calls = self.calls + 1 if key == self.last_call else 0
        self.last_call = key
        return hash((key, self.calls))

    def attach(self, caller: Frame, site: int, context: int, from_native: bool) -> None:
        self.context, self.from_native, self.suspended = context, from_native, False
        self.reach, self.depth = caller.reach_at(site), caller.depth + 1
        self.blame = GUARDED if from_native else caller.blame_at(site)
        self.origin = site if sites[site].file in own_files else caller.origin
        if from_native:
            self.reach = max(self.reach, caller.calls)
