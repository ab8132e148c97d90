"""Decides which calls the driver makes: those that set up and use a state, and then the entry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from merger.frontend.c.harness import Bounds, lengths, shapes
from merger.frontend.c.harness.arguments import Reader, TooLargeError
from merger.frontend.c.harness.callers.access import WHOLE
from merger.frontend.c.harness.callers.dependence import Line, depending_on, preconditions
from merger.frontend.c.harness.callers.functions import Function, Functions, root_of
from merger.frontend.c.harness.callers.keeping import Library, Struct, Use
from merger.frontend.c.harness.callers.members import key_of
from merger.frontend.c.harness.callers.success import success_of
from merger.frontend.c.harness.shapes import Call, Made, Shape, Signature, State
from merger.frontend.c.harness.usage import changeable_state
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import reached
from merger.frontend.entries import FIRST_RULES
from merger.frontend.source import InputError

_MOST_CHOICES = 4
"""Among the functions for one step. Each multiplies the paths that lead to the entry."""
_ZEROS = shapes.Fixed("", "{0}")


def signature_of(
    symbol: tree.Static, body: tree.Body, units: Sequence[Unit], bounds: Bounds, rules: int
) -> Signature:
    """Linked structs get less than the depth in `bounds` if they would have too many nodes."""
    functions = Functions(units)
    entry = functions.of(symbol) or Function(symbol, body)
    library = None if rules == FIRST_RULES else Library(functions, entry)
    for depth in range(bounds.depth, 0, -1):
        reader = Reader(entry, units, bounds.length, depth, library)
        try:
            if library:
                found = _Caller(library, reader, bounds).signature()
            else:
                found = Signature(Call(symbol, body, reader.parameters({})), (), ())
        except TooLargeError:
            continue
        reader.assume("no string or array overlaps another argument")
        called = dict.fromkeys([body, *(call.body for call in found.preparing)])
        for name in changeable_state([x for each in called for x in reached(each, units)], units):
            reader.gap(f"`{name}` is tried only with its initial value; set it in a harness")
        if body.extra:
            reader.gap(f"{body.name} gets nothing for its `...`")
        assumptions, gaps = (tuple(dict.fromkeys(x)) for x in (reader.assumptions, reader.gaps))
        return replace(found, assumptions=assumptions, gaps=gaps)
    raise body.span.error(
        f"the arguments of '{body.name}' are too large to be inputs; "
        "lower --max-length, or call it from a harness"
    )


class _Caller:
    """Plays a caller of the library. The entry's `reader` collects all assumptions and gaps."""

    def __init__(self, library: Library, reader: Reader, bounds: Bounds) -> None:
        self._library, self._reader, self._bounds = library, reader, bounds
        self._entry, self._is_public = library.entry, library.functions.is_public(library.entry)
        self._readers: dict[Call, Reader] = {}

    def signature(self) -> Signature:
        entry, reader = self._entry, self._reader
        structs = {index: self._kept(index) for index in range(len(reader.fields))}
        states: dict[int, tuple[Struct, State]] = {}
        given: dict[int, Shape] = {}
        for index, struct in structs.items():
            name = reader.fields[index].name
            if struct and struct.is_set_up_by(Use(entry, index)):
                reader.assume(f"`{name}` points to zeros, since {entry.name} sets it up")
                given[index] = shapes.Reference(_ZEROS, types.size_of(struct.record))
            elif struct and self._is_public and (state := self._state(struct, name)):
                states[index], given[index] = (struct, state), Made(name)
        last = Call(entry.symbol, entry.body, reader.parameters(given))
        earlier = [last] * self._repeats(last, {index: s for index, (s, _) in states.items()})
        for struct, state in states.values():
            earlier += self._changers(struct, state)
        rounds = self._rounds(earlier) if states else 0
        return Signature(
            last,
            (),
            (),
            tuple(state for _, state in states.values()),
            tuple(earlier) if rounds else (),
            rounds,
            self._doubts(states),
        )

    def _kept(self, index: int) -> Struct | None:
        """The struct behind a parameter, if it is a single one of a kind that the library keeps."""
        pointer = self._reader.fields[index].type
        if not isinstance(pointer, types.Pointer) or pointer.count:
            return None
        record = self._reader.completed(pointer.target)
        if not isinstance(record, types.Record) or record.tag.name == "_IO_FILE":
            return None
        struct, use = self._library.struct(record), Use(self._entry, index)
        access = struct.access(use)
        is_counted = index in lengths.lengths_of(self._reader.fields)
        is_array = access.is_indexed or (is_counted and access.needs | access.writes <= {WHOLE})
        return struct if not is_array and struct.is_kept else None

    def _state(self, struct: Struct, name: str) -> State | None:
        # One struct may serve several parts of a library, each with its own initialiser.
        public = [use for use in struct.makers if self._library.functions.is_public(use.function)]
        offered = [use for use in public if use.function.file == self._entry.file] or public
        makers = self._calls(offered, name, struct)
        groups = struct.required_setters(list(makers))
        setters = [self._calls(group, name, must_succeed=True) for group in groups]
        if not makers or not all(setters):
            return None
        reader, in_place = (
            self._reader,
            any(u.index is not None and not u.is_indirect for u in makers),
        )
        zeroed = ", starting from zeros," * in_place
        reader.assume(f"`{name}` is what {_either(list(makers))}{zeroed} makes when it succeeds")
        self._adopt(makers, offered, f"`{name}` may also come from")
        for calls, group in zip(setters, groups, strict=True):
            reader.assume(f"`{name}` is then given to {_either(list(calls))}")
            self._adopt(calls, group, f"`{name}` may also be set up by")
        filled = reader.left_to_callers(*struct.left_to_callers(list(makers)), name)
        drawn = [f"`{m.field.name}`" for m in filled.members if m.shape != shapes.UNSET]
        but = f" but {', '.join(drawn)}" * bool(drawn)
        reader.assume(f"callers set no member of `{name}` themselves{but}")
        size = types.size_of(struct.record) if in_place and struct.fields else 0
        chosen = tuple(tuple(calls.values()) for calls in setters)
        return State(name, size, tuple(makers.values()), filled, chosen)

    def _calls(
        self,
        uses: Sequence[Use],
        name: str,
        making: Struct | None = None,
        must_succeed: bool = False,
    ) -> dict[Use, Call]:
        """The first few that a driver can make, with the state `name` and inputs."""
        calls: dict[Use, Call] = {}
        functions, bounds = self._library.functions, self._bounds
        for use in uses:
            function, success = use.function, making.success(use) if making else ""
            if must_succeed and use.index is not None:
                is_status = isinstance(function.body.result, types.Integer)
                success = is_status * (
                    success_of(function, use.index, self._library.accesses) or ""
                )
            if success is None or function.body.extra or not functions.is_public(function):
                continue
            if making and making.is_open_ended and use.index is not None and not use.is_indirect:
                continue
            reader = Reader(function, functions.units, bounds.length, 1, self._library, True)
            made = {} if use.index is None else {use.index: Made(name, use.is_indirect)}
            try:
                parameters = reader.parameters(made)
            except (InputError, TooLargeError):
                continue
            is_guessed = reader.invented or _keeps_unsized(function, parameters)
            if not is_guessed and functions.is_unambiguous(function):
                gives = name if use.index is None else ""
                calls[use] = Call(function.symbol, function.body, parameters, success, gives)
                self._readers[calls[use]] = reader
            if len(calls) == _MOST_CHOICES:
                break
        return calls

    def _adopt(self, calls: dict[Use, Call], offered: Sequence[Use], others: str) -> None:
        for call in calls.values():
            self._reader.assumptions += self._readers[call].assumptions
            self._reader.gaps += self._readers[call].gaps
        if left := [use for use in offered if use not in calls]:
            self._reader.gap(f"{others} {_either(left)}, which is not tried; call it in a harness")

    def _repeats(self, call: Call, structs: dict[int, Struct]) -> bool:
        """Whether an earlier call of the entry can leave a state that a caller would go on with."""
        uses = [(struct, Use(self._entry, index)) for index, struct in structs.items()]
        changes = any(struct.may_change(use) for struct, use in uses)
        if not changes or any(struct.ends(use) for struct, use in uses):
            return False
        if any(struct.access(use).moves for struct, use in uses):
            self._reader.gap(f"{self._entry.name} is not called again, since it moves its state")
            return False
        for member in call.parameters.members:
            # The state may say how much of it is filled, and then a caller passes the same again.
            if isinstance(member.shape, shapes.Buffer) and _is_writable_struct(member.field):
                self._reader.gap(
                    f"{self._entry.name} is not called again with `{member.field.name}`"
                )
                return False
        return True

    def _changers(self, struct: Struct, state: State) -> list[Call]:
        """The other public functions that may have changed the state before the entry gets it."""
        files = {self._entry.file, *(call.symbol.span.position().file for call in state.makers)}
        setters = (use for group in struct.required_setters(struct.makers) for use in group)
        once = {use.function for use in setters if struct.access(use).asserts}
        changing = [
            use
            for use in (*struct.users, *struct.replacers)
            if self._library.functions.is_public(use.function)
            if use.function is not self._entry and use.function not in once
            if struct.may_change(use)
        ]
        offered = [use for use in changing if not struct.ends(use)]
        if ending := [use for use in changing if use not in offered]:
            self._reader.assume(f"`{state.name}` has not been given to {_either(ending)}")
        # One that fills or takes over another struct is likely to have its own order of calls.
        simple = [
            use
            for use in offered
            if use.function.file in files and not (use.is_indirect or struct.access(use).moves)
            if sum(map(_is_writable_struct, use.function.body.parameters)) <= 1
        ]
        calls = self._calls(simple, state.name)
        self._adopt(calls, offered, f"`{state.name}` may also be changed by")
        return list(calls.values())

    def _rounds(self, earlier: Sequence[Call]) -> int:
        """Calls that take only numbers are like the items of an array, and get as many."""
        if not earlier:
            self._reader.assume("no other call comes before this one")
            return 0
        members = [member for call in earlier for member in call.parameters.members]
        shapes_ = (getattr(member.shape, "target", member.shape) for member in members)
        is_cheap = all(isinstance(shape, shapes.Number | Made | shapes.Fixed) for shape in shapes_)
        rounds = self._bounds.length if is_cheap else self._bounds.depth - 1
        names = " or ".join(dict.fromkeys(call.body.name for call in earlier))
        flag = "--max-length" if is_cheap else "--max-depth"
        self._reader.assume(f"at most {rounds} calls of {names} come before this one ({flag})")
        return rounds

    def _doubts(self, made: dict[int, tuple[Struct, State]]) -> dict[Line, str]:
        entry, doubts = self._entry, dict[Line, str]()
        for index, local in enumerate(entry.body.parameters):
            if index in made:
                reason = f"this states what {entry.name} expects of `{local.name}`"
                doubts |= dict.fromkeys(preconditions(entry, local), reason)
                doubts |= self._doubts_about_members(*made[index])
            if record := self._reader.invented.get(local.name):
                access = self._library.accesses.of(entry, index)
                is_used = access.needs or access.escapes or access.is_indexed or not access.writes
                if is_used or self._library.struct(record).is_open_ended:
                    lines = depending_on(self._library, local)
                    doubts |= dict.fromkeys(lines, self._why_invented(local.name, record))
        return doubts

    def _doubts_about_members(self, struct: Struct, state: State) -> dict[Line, str]:
        """One that the library zeroes by name may be its own, although it never changes it."""
        key, members = key_of(struct.record), state.filled.members
        sizes = {it.shape.length for it in members if isinstance(it.shape, shapes.Buffer)}
        return {
            line: f"it depends on `{name}` in `{state.name}`, which the library sets only to zero"
            for index, member in enumerate(members)
            if isinstance(member.shape, shapes.Number) and index not in sizes
            if (name := member.field.name) in self._library.everywhere[key].zeroed
            for line in depending_on(self._library, (key, name))
        }

    def _why_invented(self, name: str, record: types.Record) -> str:
        what = types.describe(record) if record.tag.name else "struct"
        why = "no function was found that sets one up"
        if not self._is_public:
            why = f"only the library's own code calls {self._entry.name}"
        elif makers := self._library.struct(record).makers:
            why = f"merger cannot set this one up with {_either(makers)}"
        return (
            f"it depends on a made-up {what} in `{name}`; the library keeps that itself, and {why}"
        )


def _keeps_unsized(function: Function, parameters: shapes.Group) -> bool:
    """Whether it keeps memory of its caller's, ahead of a number that may be the size of that."""
    stores = (part for part in function.parts if isinstance(part, tree.Assign))
    kept = {
        root_of(part.value)
        for part in stores
        if isinstance(part.target, tree.Member) and isinstance(part.target.type, types.Pointer)
    }
    pairs = zip(function.body.parameters, pairwise(parameters.members), strict=False)
    return any(
        local in kept and isinstance(local.type, types.Pointer) and not local.type.target.const
        for local, (memory, number) in pairs
        if isinstance(memory.shape, shapes.Text | shapes.Reference)
        if lengths.can_count(number.field)
    )


def _is_writable_struct(parameter: tree.Local | types.Field) -> bool:
    target = getattr(parameter.type, "target", None)
    return isinstance(target, types.Record) and not target.const and target.tag.name != "_IO_FILE"


def _either(uses: Sequence[Use]) -> str:
    names = list(dict.fromkeys(use.function.name for use in uses))
    more = [f"{len(names) - _MOST_CHOICES} more"] * (len(names) > _MOST_CHOICES)
    return " or ".join([*names[:_MOST_CHOICES], *more])
