"""What a function does with the object behind one of its parameters, in its callees too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from merger.frontend.c.harness.callers.functions import Function, Functions, assignments, start_of
from merger.frontend.c.harness.usage import tested_by
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, name_of, number_of, parts

WHOLE = "*"
"""Stands for all of the object, where other names are those of its members."""
FILLERS = ("memset", "bzero", "explicit_bzero")
COPIERS = ("memcpy", "memmove", "strcpy", "strncpy", "sprintf", "snprintf", "fread")
"""These write to their first argument without reading it."""


@dataclass
class Access:
    reads: set[str] = field(default_factory=set)
    """What some path reads before it has written it, other than to update it."""
    updates: set[str] = field(default_factory=set)
    """What some path updates, as by `+=`, before it has written it."""
    asserts: bool = False
    """Whether an assertion reads it. That is not among the `reads`."""
    writes: set[str] = field(default_factory=set)
    frees: set[str] = field(default_factory=set)
    changes: bool = False
    """Whether it writes to the object, or to anything that the object points at."""
    moves: bool = False
    """Whether it reallocates the object, so that the caller's pointer may dangle."""
    lends: bool = False
    """Whether it returns a pointer that the object leads to."""
    grows: bool = False
    """Whether it adds to the whole, as to a count."""
    is_indexed: bool = False
    escapes: bool = False
    """The pointer, or one into the object, goes where it is not followed."""
    written_before: dict[int, frozenset[str]] = field(default_factory=dict)
    """What every path has written when it comes to each statement."""

    @property
    def needs(self) -> set[str]:
        return self.reads | self.updates


class Accesses:
    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        self._known: dict[tuple[Function, int], Access] = {}

    def of(self, function: Function, index: int) -> Access:
        """A recursive call sees only what has been found so far."""
        if (function, index) not in self._known:
            access = self._known[function, index] = Access()
            _Walk(self, function, function.body.parameters[index], access).run()
        return self._known[function, index]


class _Walk:
    def __init__(
        self, accesses: Accesses, function: Function, parameter: tree.Local, access: Access
    ) -> None:
        self._accesses, self._function, self._access = accesses, function, access
        self._step = Access()
        """What the present statement does."""
        self._copies, self._derived = {parameter}, {parameter}
        """The variables that hold the pointer, and those that hold any that it leads to."""
        known = 0
        while known != (known := len(self._derived) + len(self._copies)):
            for local, value in assignments(function.parts):
                if isinstance(local.type, types.Pointer) and self._is_derived(value):
                    self._derived.add(local)
                    self._copies.update([local] * self._is_pointer(value))

    def run(self) -> None:
        access, steps = self._access, []
        for statement in self._function.body.statements:
            steps.append(step := Access())
            self._step = step
            self._visit(statement)
            access.writes |= step.writes
            if isinstance(statement, tree.Return) and (value := statement.value):
                access.lends |= isinstance(value.type, types.Pointer) and self._is_derived(value)
        before, pending = access.written_before, [0]
        before[0] = frozenset()
        while pending:
            if (index := pending.pop()) == len(steps):
                continue
            written, step = before[index], steps[index]
            if WHOLE not in written:
                access.reads |= step.reads - written
                access.updates |= step.updates - written
            after = written | step.writes
            for following in self._successors(index):
                common = before.get(following, after) & after
                if common != before.get(following):
                    before[following] = common
                    pending.append(following)

    def _successors(self, index: int) -> Iterator[int]:
        """Those that follow if the pointer is not null."""
        statements, dead = self._function.body.statements, None
        if isinstance(test := statements[index], tree.Test):
            match bare(test.condition):
                case tree.Binary(operator="==" | "!=" as operator, left=left, right=right):
                    if self._is_pointer(left) and number_of(right) == 0:
                        dead = test.then if operator == "==" else test.otherwise
                case condition if self._is_pointer(condition):
                    dead = test.otherwise
        for following in self._function.flow[index]:
            if dead is None or getattr(statements[following], "label", None) is not dead:
                yield following

    def _is_pointer(self, value: object) -> bool:
        value = bare(value) if isinstance(value, tree.Expression) else value
        return isinstance(value, tree.Name) and value.symbol in self._copies

    def _is_derived(self, value: tree.Expression) -> bool:
        match start_of(value):
            case tree.Name(symbol=symbol):
                return symbol in self._derived
            case tree.Conditional(then=then, otherwise=otherwise):
                return self._is_derived(then) or self._is_derived(otherwise)
            case tree.Comma(value=inner) | tree.Assign(value=inner):
                return self._is_derived(inner)
            case tree.Call() as call:
                return any(
                    self._of_callee(call, index, given.type).lends
                    for index, given in enumerate(call.arguments)
                    if isinstance(given.type, types.Pointer) and self._is_derived(given)
                )
        return False

    def _member(self, place: tree.Expression) -> str | None:
        """The part of the object that `place` lies in."""
        match place:
            case tree.Member():
                outer = self._member(place.record)
                return place.field.name if outer == WHOLE else outer
            case tree.Dereference():
                return WHOLE if self._is_pointer(place.pointer) else self._pointee(place.pointer)
        return None

    def _pointee(self, pointer: tree.Expression) -> str | None:
        match bare(pointer):
            case tree.Advance(pointer=base):
                return self._pointee(base)
            case tree.AddressOf(operand=place):
                return self._member(place)
        return None

    def _visit(self, part: object) -> None:
        access, step = self._access, self._step
        match part:
            case tree.Conditional() | tree.Statements() if _is_only_assertion(part):
                members = (inner for inner in parts(part) if isinstance(inner, tree.Dereference))
                access.asserts |= any(self._member(inner) is not None for inner in members)
            case tree.Assign(target=tree.Name(symbol=local)) | tree.Initialize(local=local) if (
                local in self._copies and any(self._is_pointer(v) for _, v in assignments([part]))
            ):
                pass
            case tree.Assign() | tree.Update():
                is_local = isinstance(part.target, tree.Name)
                access.changes |= not is_local and self._is_derived(part.target)
                access.is_indexed |= self._is_pointer(part.target)
                if (member := self._member(part.target)) is None:
                    self._visit(part.target)
                else:
                    step.writes.add(member)
                    step.updates.update([member] * isinstance(part, tree.Update))
                    is_sum = getattr(bare(part.value), "operator", "") == "+"
                    access.grows |= member == WHOLE and isinstance(part, tree.Update) and is_sum
                    self._visit_indices(part.target)
                self._visit(part.value)
            case tree.Call():
                self._visit(part.callee)
                for index, argument in enumerate(part.arguments):
                    self._pass(part, index, argument)
            case tree.Expression() if (member := self._member(part)) is not None:
                step.reads.add(member)
                self._visit_indices(part)
            case tree.AddressOf() if self._pointee(part) is not None:
                access.escapes = True
                self._visit_indices(part)
            case tree.Advance() if self._is_pointer(part.pointer):
                access.is_indexed = True
                self._visit(part.index)
            case tree.Name():
                access.escapes |= self._is_pointer(part)
            case _:
                tested = [value for value in tested_by(part) if self._is_pointer(value)]
                for inner in _children(part):
                    if not any(inner is value for value in tested):
                        self._visit(inner)

    def _visit_indices(self, place: tree.Expression) -> None:
        match bare(place):
            case tree.Advance(pointer=inner, index=index):
                self._visit(index)
                self._visit_indices(inner)
            case tree.Member(record=inner) | tree.Dereference(pointer=inner):
                self._visit_indices(inner)
            case tree.AddressOf(operand=inner):
                self._visit_indices(inner)

    def _pass(self, call: tree.Call, index: int, argument: tree.Expression) -> None:
        access, step = self._access, self._step
        if not isinstance(argument.type, types.Pointer) or not self._is_derived(argument):
            self._visit(argument)
            return
        inner = self._of_callee(call, index, argument.type)
        access.changes |= inner.changes
        if self._is_pointer(argument):
            step.reads |= inner.reads
            step.updates |= inner.updates
            step.writes |= inner.writes
            access.frees |= inner.frees
            access.moves |= inner.moves
            access.grows |= inner.grows
            access.asserts |= inner.asserts
            access.is_indexed |= inner.is_indexed
            access.escapes |= inner.escapes
        elif (member := self._pointee(argument)) is not None:
            step.reads.update(
                [member] * bool(inner.needs or (inner.is_indexed and not inner.changes))
            )
            step.writes.update([member] * inner.changes)
            self._visit_indices(argument)
        else:
            if WHOLE in inner.frees and (member := self._member(bare(argument))) is not None:
                access.frees.add(member)
            self._visit(argument)

    def _of_callee(self, call: tree.Call, index: int, pointer: types.Pointer) -> Access:
        callee, name = self._accesses.functions.called(call), name_of(call)
        if callee and index < len(callee.body.parameters):
            return self._accesses.of(callee, index)
        name = name.removeprefix("__builtin_")
        if name == "free":
            return Access(frees={WHOLE}, changes=True)
        if "realloc" in name:
            return Access(reads={WHOLE}, changes=True, moves=True, escapes=True)
        is_result = name.endswith("scanf") and not pointer.target.const
        if is_result or (index == 0 and name in (*FILLERS, *COPIERS)):
            return Access(writes={WHOLE}, changes=True, escapes=True)
        if not name:  # a callback that gets the object is no reason to think that it was set up
            return Access(changes=not pointer.target.const, escapes=True)
        return Access(reads={WHOLE}, changes=not pointer.target.const, escapes=True)


def _is_only_assertion(part: tree.Expression) -> bool:
    effects = (
        each for each in parts(part) if isinstance(each, tree.Assign | tree.Update | tree.Call)
    )
    return {name_of(each) for each in effects} == {"__assert_fail"}


def _children(part: object) -> Iterator[object]:
    if isinstance(part, tree.Expression):
        yield from (value for name, value in vars(part).items() if name != "span")
    elif isinstance(part, list) or (
        isinstance(part, tuple) and type(part).__module__ == tree.__name__
    ):
        yield from part
