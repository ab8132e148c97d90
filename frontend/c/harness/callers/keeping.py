"""Tells the structs that a library keeps for itself from plain data, and finds the functions that
set one up, change it and end it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from merger.frontend.c.harness import lengths
from merger.frontend.c.harness.callers.access import WHOLE, Access, Accesses
from merger.frontend.c.harness.callers.functions import Function, Functions
from merger.frontend.c.harness.callers.members import Members, key_of, members_in, pointee_key
from merger.frontend.c.harness.callers.success import success_of
from merger.frontend.c.harness.usage import tested_for_null
from merger.frontend.c.semantics import types
from merger.frontend.c.semantics.uses import reached

_MAKING = frozenset(
    "init initialize initialise new create make construct setup open alloc".split()  # noqa: SIM905
)
_FINISHING = frozenset(("final", "finalize", "finalise", "finish"))
_ENDING = _FINISHING | frozenset(
    """free destroy delete del close end fini release cleanup deinit uninit dispose done term
    terminate unref exit shutdown wipe""".split()  # noqa: SIM905
)
"""With more arguments than the struct, these more often end something that it holds."""


@dataclass(frozen=True)
class Use:
    """A function that has the struct behind its parameter at `index`, or that returns it."""

    function: Function
    index: int | None
    is_indirect: bool = False
    """The parameter points at a pointer, in which the function stores the struct's address."""


class Library:
    """The program's functions, as they look from `entry`."""

    def __init__(self, functions: Functions, entry: Function) -> None:
        self.functions, self.entry, self.accesses = functions, entry, Accesses(functions)
        self._structs: dict[Hashable, Struct] = {}
        self._members: dict[Function, dict[Hashable, Members]] = {}

    def struct(self, record: types.Record) -> Struct:
        return self._structs.setdefault(key_of(record), Struct(self, record))

    def reached(self, function: Function) -> list[object]:
        return reached(function.body, self.functions.units)

    def members(self, function: Function) -> dict[Hashable, Members]:
        """In it and in all that it leads to."""
        if function not in self._members:
            self._members[function] = members_in(self.reached(function))
        return self._members[function]

    @cached_property
    def everywhere(self) -> dict[Hashable, Members]:
        return members_in([part for function in self.functions for part in function.parts])


class Struct:
    def __init__(self, library: Library, record: types.Record) -> None:
        self._library, self.record, self._key = library, record, key_of(record)
        self.fields = record.layout.fields if types.is_complete(record) else []

    def access(self, use: Use) -> Access:
        return Access() if use.index is None else self._library.accesses.of(use.function, use.index)

    def members(self, function: Function) -> Members:
        return self._library.members(function)[self._key]

    @cached_property
    def is_kept(self) -> bool:
        """Whether the library evidently decides what it holds, so that not any contents will do."""
        library, everywhere = self._library, self._library.everywhere[self._key]
        if not self.fields:
            return bool(self.makers)
        is_node = any(pointee_key(each.type) == self._key for each in self.fields)
        if is_node and not everywhere.stepped:
            return False
        is_changed = any(self.access(use).changes for use in self.users)
        computed = {name for use in self.makers for name in self.members(use.function).computed}
        pointers = {each.name for each in self.fields if isinstance(each.type, types.Pointer)}
        is_named = any(_is_named_maker(use.function) for use in self.makers)
        if self.makers and (is_changed or computed & pointers or (is_named and computed)):
            return True
        has_state = bool(everywhere.stepped or everywhere.computed & pointers)
        if has_state and (
            everywhere.is_allocated or not library.functions.is_public(library.entry)
        ):
            return True
        return bool((everywhere.stepped & everywhere.indices) - lengths.counters_of(self.fields))

    @cached_property
    def _uses(self) -> list[Use]:
        return [use for function in self._library.functions for use in self._uses_by(function)]

    def _uses_by(self, function: Function) -> Iterator[Use]:
        """A function that is given two of them neither makes one nor changes just one."""
        given = [
            Use(function, index, is_indirect)
            for index, local in enumerate(function.body.parameters)
            for is_indirect in (False, True)
            if (type_ := getattr(local.type, "target", None) if is_indirect else local.type)
            if self._key in (pointee_key(type_), None if is_indirect else key_of(type_))
        ]
        result = function.body.result
        if not given and self._key in (key_of(result), pointee_key(result)):
            yield Use(function, None)
        yield from given

    @cached_property
    def makers(self) -> list[Use]:
        """The functions that set one up from nothing, whether or not a driver can call them."""
        counts = [use.function for use in self._uses]
        found = [use for use in self._uses if counts.count(use.function) == 1 and self._makes(use)]
        if any(_is_named_maker(use.function) for use in found):
            # Beside a real initialiser, one that only overwrites the struct resets or wipes it.
            found = [use for use in found if _is_named_maker(use.function) or _gives(use)]
        in_place = {use: self._written(use) for use in found if not _gives(use)}
        partial = {
            use
            for use, other in permutations(in_place, 2)
            if use.function.file == other.function.file and in_place[use] < in_place[other]
        }
        return [
            use
            for use in found
            if use not in partial
            # Where another function sets it up, one that stores nothing only allocates it.
            if not (in_place and _gives(use) and not self.members(use.function).mentioned)
        ]

    @cached_property
    def users(self) -> list[Use]:
        """The other functions that take a pointer to one."""
        return [
            use
            for use in self._uses
            if use.index is not None and not use.is_indirect and use not in self.makers
            if isinstance(use.function.body.parameters[use.index].type, types.Pointer)
        ]

    @cached_property
    def replacers(self) -> list[Use]:
        """The functions that take the address of a pointer to one that exists."""
        indirect = (use for use in self._uses if use.is_indirect and use not in self.makers)
        return [use for use in indirect if self.access(use).needs or self.access(use).is_indexed]

    @property
    def is_open_ended(self) -> bool:
        """Whether it ends in an array for which whoever allocates it adds the room."""
        last = self.fields[-1].type if self.fields else None
        return isinstance(last, types.Array) and last.count in (None, 0, 1)

    def may_change(self, use: Use) -> bool:
        """Where the pointer is not followed, a store to such a member anywhere counts."""
        access = self.access(use)
        if access.changes or use.index is None:
            return access.changes
        pointer = use.function.body.parameters[use.index].type
        is_open = access.escapes and isinstance(pointer, types.Pointer) and not pointer.target.const
        return is_open and bool(self.members(use.function).stored)

    def _makes(self, use: Use) -> bool:
        function, access = use.function, self.access(use)
        is_named = _is_named_maker(function)
        if use.index is None and isinstance(function.body.result, types.Record):
            return is_named
        if _gives(use):
            is_stored = use.index is None or (access.writes and not access.needs)
            return bool(is_stored) and (is_named or self.members(function).is_allocated)
        assert use.index is not None
        if not access.writes or self.ends(use) or key_of(function.body.parameters[use.index].type):
            return False
        if is_named:
            return access.needs <= self._hooks(function)
        scalars = {each.name for each in self.fields if not isinstance(each.type, types.Array)}
        return not access.needs and self._written(use) >= scalars

    def _hooks(self, function: Function) -> set[str]:
        """The members that a caller may set before the initialiser, or leave null."""
        tested = tested_for_null(self._library.reached(function))
        names = {each.name for each in tested if isinstance(each, types.Field)}
        pointers = [each for each in self.fields if isinstance(each.type, types.Pointer)]
        untyped = {e.name for e in pointers if types.describe(e.type) == "pointer to void"}
        return untyped | {each.name for each in pointers if each.name in names}

    def _written(self, use: Use) -> set[str]:
        writes = self.access(use).writes
        return {each.name for each in self.fields if WHOLE in writes or each.name in writes}

    def is_set_up_by(self, use: Use) -> bool:
        """Whether what it holds before the call does not matter."""
        access = self.access(use)
        is_overwritten = WHOLE in access.writes and not (access.needs or access.asserts)
        is_sized = bool(self.fields) and not self.is_open_ended
        return is_sized and (is_overwritten or use in self.makers)

    def ends(self, use: Use) -> bool:
        """Whether no further call may be made with it."""
        access, function = self.access(use), use.function
        endings = _ENDING if len(function.body.parameters) == 1 else _FINISHING
        if WHOLE in access.frees or not endings.isdisjoint(function.words[-1:]):
            return True
        if access.frees:
            return not access.frees <= self.members(function).stored
        is_wiped = WHOLE in access.writes and not _is_named_maker(function)
        return is_wiped and not self.members(function).stored

    def success(self, maker: Use) -> str | None:
        if maker.index is None:
            return "!= 0" if isinstance(maker.function.body.result, types.Pointer) else ""
        found = success_of(maker.function, maker.index, self._library.accesses)
        return found or "" if maker.is_indirect else found

    def required_setters(self, makers: list[Use]) -> list[list[Use]]:
        """For each pointer that the entry relies on and that the makers leave null, the functions
        that set it. A caller has to call one of them."""
        library, groups = self._library, list[list[Use]]()
        own = self.members(library.entry)
        tested = {each.name for each in tested_for_null(library.reached(library.entry))}
        made = {name for use in makers for name in self.members(use.function).stored}
        for each in self.fields if WHOLE not in made else ():
            is_relied_on = each.name in own.mentioned - own.stored - tested - made
            if is_relied_on and isinstance(each.type, types.Pointer):
                setters = [
                    use
                    for use in self.users
                    if each.name in self.access(use).writes and not self.ends(use)
                    if each.name in self.members(use.function).stored
                ]
                # One that looks at the state first fills the pointer when it is needed.
                is_lazy = any(self.access(use).needs for use in setters)
                if (
                    setters
                    and not is_lazy
                    and not any(set(group) <= set(setters) for group in groups)
                ):
                    groups.append(setters)
        return groups

    def left_to_callers(self, makers: list[Use]) -> tuple[list[types.Field], set[str]]:
        """The members that the entry uses and that the makers leave alone, or that stay zero unless
        a caller sets them. Then the names of the latter."""
        if any(WHOLE in self.members(use.function).stored for use in makers):
            return [], set()
        used = self.members(self._library.entry).mentioned
        never = used - self._library.everywhere[self._key].stored
        unset = set() if any(map(_gives, makers)) else used.difference(*map(self._written, makers))
        return [each for each in self.fields if each.name in never | unset], never


def _gives(use: Use) -> bool:
    return use.index is None or use.is_indirect


def _is_named_maker(function: Function) -> bool:
    return not _MAKING.isdisjoint(function.words)
