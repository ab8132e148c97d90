"""The followed code, its activations, and the operations that run in them."""

from __future__ import annotations

from collections.abc import Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from merger.debugger.python.protocol import GUARDED, Ref
from merger.frontend.python.lower import entry_site
from merger.frontend.python.sites import Site

sites: list[Site] = []
modules: list[ModuleType] = []
"""By file: whose globals its code uses."""
own_files: set[int] = set()
"""The target's own code, in which findings are placed."""
replacements: dict[Any, Any] = {}
"""What `prelude.common.replaces` has registered."""
checked: set[Any] = set()
"""The functions among those whose real outcome is compared with their model's on each run."""
value_types: set[type] = set()
"""Beside numbers and texts, what such a function can take without running other code."""
fields: set[Any] = set()
"""The descriptors of C types whose values the engine keeps like any other attribute."""
when_awaited: dict[Any, Any] = {}
"""Replacements that are right only for a call that is awaited at once."""
library_sites: dict[int, Site] = {}
library_modules: dict[int, ModuleType] = {}
"""Like `sites` and `modules`, by the negative numbers that `library` gives out."""
_entries: dict[int, tuple[int | None, CodeType]] = {}
_Many = Sequence[Any]


def site_of(number: int) -> Site:
    return sites[number] if number >= 0 else library_sites[number]


def module_of(site: int) -> ModuleType:
    """Whose globals the code at a site uses."""
    return modules[sites[site].file] if site >= 0 else library_modules[library_sites[site].file]


def entry_of(function: object) -> int | None:
    """The entry site of a followed function."""
    return entry_of_code(function.__code__) if type(function) is FunctionType else None


def is_followed(function: object) -> bool:
    return entry_of(function) is not None


def entry_of_code(code: CodeType) -> int | None:
    if id(code) not in _entries:
        _entries[id(code)] = entry_site(code), code
    return _entries[id(code)][0]


class Frame:
    """`key` names its variables. `context` stands for its call stack in a location's key, and is
    the same number except in a generator, whose stack is that of whoever resumes it."""

    def __init__(self, entry: int, key: int) -> None:
        self.entry, self.key, self.context = entry, key, key
        self.counts: list[int] = [0] * (site_of(entry).detail[1] if entry != -1 else 0)
        """For each open loop its iteration, and for each open handler a negative hash."""
        self.kept: dict[int, Any] = {}
        self.blame = self.reach = self.depth = self.jump = self.calls = self.last_call = 0
        self.origin = 0
        """The innermost site of the target's own that is calling it, if there is one."""
        self.from_native = self.suspended = False
        self.extra: tuple[list[Any], list[Any]] = [], []
        """Where the arguments for `*args` and `**kwargs` wait."""

    def is_own(self) -> bool:
        return site_of(self.entry).file in own_files

    def attach(self, caller: Operation, context: int, from_native: bool) -> None:
        self.context, self.from_native, self.suspended = context, from_native, False
        self.reach, self.depth = caller.reach(), caller.frame.depth + 1
        self.blame = GUARDED if from_native else caller.blame()
        self.origin = caller.site if caller.place.file in own_files else caller.frame.origin
        if from_native:
            self.reach = max(self.reach, caller.frame.calls)


class Operation:
    """One execution of a site, with its operands. The engine holds each of `args` at its ref, and
    the last of them are given by `names`.

    A part of the work may have other operands: `op[1]` and `op[1:]` pick some, and `+` joins them.
    """

    __slots__ = ("args", "frame", "names", "refs", "site")

    def __init__(
        self, frame: Frame, site: int, refs: _Many = (), args: _Many = (), names: _Many = ()
    ) -> None:
        self.frame, self.site, self.refs, self.args, self.names = frame, site, refs, args, names

    def on(self, refs: _Many = (), args: _Many = (), names: _Many = ()) -> Operation:
        return Operation(self.frame, self.site, refs, args, names)

    def held(self, ref: Ref, value: Any) -> Operation:
        return Operation(self.frame, self.site, (ref,), (value,))

    def result(self, value: Any) -> Operation:
        """On what an earlier part has left in the site's temporary."""
        return self.held(self.site, value)

    def constants(self, *values: Any) -> Operation:
        """On values that are the same in every run."""
        return self.on((None,) * len(values), values)

    def __getitem__(self, which: int | slice) -> Operation:
        if isinstance(which, int):
            return self.held(self.refs[which], self.args[which])
        return self.on(self.refs[which], self.args[which], self.names)

    def __add__(self, more: Operation) -> Operation:
        return self.on((*self.refs, *more.refs), (*self.args, *more.args), more.names)

    @property
    def place(self) -> Site:
        return site_of(self.site)

    def key(self) -> int:
        return hash((self.frame.context, self.site, *self.frame.counts[: self.place.depth]))

    def reach(self) -> int:
        """The highest loop count in the key, or the depth of calls."""
        frame = self.frame
        return max(frame.reach, frame.depth // 2, *frame.counts[: self.place.depth])

    def blame(self) -> int:
        place = self.place
        if place.guarded or self.frame.blame == GUARDED:
            return GUARDED
        return self.site if place.file in own_files else self.frame.blame

    def next_call(self) -> int:
        """A key for a call from here. One operation can make several."""
        frame, key = self.frame, self.key()
        frame.calls = frame.calls + 1 if key == frame.last_call else 0
        frame.last_call = key
        return hash((key, frame.calls))
