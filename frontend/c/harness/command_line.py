"""Decides the number and the length of the arguments of `main`, from what it does with them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from merger.frontend.c.harness import CommandLine
from merger.frontend.c.semantics import tree, types, uses
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import bare, identity, name_of, number_of, parts

_LEAST_COUNT = 2
"""An option and its value."""
_MOST_COUNT = 16
_MOST_BYTES = 64
"""These two keep the search of a whole command line short."""
_MOST_BYTES_IF_MEASURED = 32
"""Long arguments are slow to search, and a program that measures them is likely to be right."""
_COPIERS = frozenset(("strcpy", "stpcpy", "strcat", "memcpy", "sprintf"))
_PRINTERS = frozenset(
    """printf fprintf dprintf vprintf vfprintf puts fputs perror err errx warn warnx syslog
    __printf_chk __fprintf_chk""".split()  # noqa: SIM905
)

_Role = Literal["count", "vector", "name", "text", "letter"] | int
"""argc, argv, argv[0], another argument, a character of that, or a buffer of so many bytes."""
_INSIDE: dict[_Role, _Role] = {"vector": "text", "text": "letter"}


def command_line(units: Sequence[Unit]) -> CommandLine:
    defined = {identity(symbol): body for symbol, body in uses.bodies(units).items()}
    main = defined.get("main")
    if main is None:
        return CommandLine()
    reason = "main's third parameter is used, and only an empty environment is tried for it"
    gaps = _gap_at(_uses(main, main.parameters[2:]), reason)
    if not any(_uses(main, main.parameters[:2])):
        return CommandLine(gaps=gaps)
    flow = _Flow(defined, main)
    count = min(max(_LEAST_COUNT, max(flow.numbers(), default=0) + flow.shifts()), _MOST_COUNT)
    reason = "the program looks at its own name, and only `program` is tried for argv[0]"
    gaps += _gap_at(flow.looks_at_name(), reason)
    buffers, is_measured = list(flow.buffers()), flow.is_measured()
    most = _MOST_BYTES_IF_MEASURED if is_measured else _MOST_BYTES
    size = max((size for _, size in buffers if size <= most), default=0)
    larger = (copy for copy, size in buffers if size > most and not is_measured)
    reason = "no argument that is long enough to overflow this buffer is tried; set --arg-bytes"
    return CommandLine(count, gaps, size, _gap_at(larger, reason))


def _uses(body: tree.Body, parameters: Sequence[tree.Local]) -> Iterator[tree.Expression]:
    """A cast to void only silences a warning."""
    everything = list(parts(body.statements)) if parameters else []
    casts = (part for part in everything if isinstance(part, tree.Convert))
    discarded = {bare(cast) for cast in casts if isinstance(cast.type, types.Void)}
    for part in everything:
        if isinstance(part, tree.Name) and part.symbol in parameters and part not in discarded:
            yield part


def _gap_at(places: Iterator[tree.Expression], reason: str) -> tuple[str, ...]:
    at = next((place.span.position() for place in places), None)
    return (f"{at.file}:{at.line}: {reason}",) if at else ()


def _holder(place: tree.Expression) -> object:
    """All structs of one type share their members' roles."""
    match place:
        case tree.Name():
            return identity(place.symbol)
        case tree.Member(record=tree.Expression(type=types.Record(tag=tag))):
            return tag.name, place.field.name
    return None


class _Flow:
    """Follows the roles through assignments, members and calls, in any order of statements."""

    def __init__(self, defined: dict[object, tree.Body], main: tree.Body) -> None:
        self._defined = defined
        self._parts = [part for body in defined.values() for part in parts(body.statements)]
        self._updates = [part for part in self._parts if isinstance(part, tree.Update)]
        self._moved = {_holder(update.target) for update in self._updates}
        self._roles: dict[object, set[_Role]] = defaultdict(set)
        self._roles["optarg"].add("text")
        given: tuple[_Role, ...] = "count", "vector"
        for parameter, role in zip(main.parameters, given, strict=False):
            self._roles[parameter].add(role)
        copies, known = list(self._copies()), 0
        while known != (known := sum(map(len, self._roles.values()))):
            for holder, value in copies:
                self._roles[holder] |= self._roles_of(value)

    def _copies(self) -> Iterator[tuple[object, tree.Expression]]:
        for part in self._parts:
            match part:
                case tree.Assign() if holder := _holder(part.target):
                    yield holder, part.value
                case tree.Initialize(local=tree.Local(type=types.Record() as record)):
                    names = {field.offset: field.name for field in record.layout.fields}
                    for entry in part.entries or ():
                        yield (record.tag.name, names.get(entry.offset)), entry.value
                case tree.Initialize(entries=[only]):
                    yield part.local, only.value
                case tree.Call() if body := self._body_of(part):
                    yield from zip(body.parameters, part.arguments, strict=False)

    def _body_of(self, call: tree.Call) -> tree.Body | None:
        callee = uses.callee_of(call)
        return self._defined.get(identity(callee)) if callee else None

    def _roles_of(self, value: tree.Expression) -> set[_Role]:
        match value := bare(value):
            case tree.Name() | tree.Member():
                return self._roles.get(_holder(value), set())
            case tree.Update():
                return self._roles_of(value.target)
            case tree.Assign():
                return self._roles_of(value.value)
            case tree.AddressOf(operand=tree.Expression(type=types.Array() as array)):
                return set() if isinstance(value.operand, tree.String) else {types.size_of(array)}
            case tree.Call(arguments=[size]) if name_of(value) == "malloc":
                return {number_of(size) or 0}
            case tree.Binary(operator="+" | "-"):
                return self._roles_of(value.left) | self._roles_of(value.right)
            case tree.Conditional():
                return self._roles_of(value.then) | self._roles_of(value.otherwise)
            case tree.Advance():
                return self._roles_of(value.pointer)
            case tree.Dereference() if self._is_first(value.pointer):
                return {"name"}
            case tree.Dereference():
                roles = self._roles_of(value.pointer)
                return {inner for outer, inner in _INSIDE.items() if outer in roles}
        return set()

    def _is_first(self, pointer: tree.Expression) -> bool:
        match pointer := bare(pointer):
            case tree.Advance() if number_of(pointer.index) == 0:
                return self._is_first(pointer.pointer)
            case tree.Name() | tree.Member() if _holder(pointer) not in self._moved:
                return "vector" in self._roles_of(pointer)
        return False

    def numbers(self) -> Iterator[int]:
        """Those that the count is held against, and the indices into the vector."""
        for part in self._parts:
            match part:
                case tree.Binary() if part.operator in tree.COMPARISONS:
                    if "count" in self._roles_of(part.left) | self._roles_of(part.right):
                        inside = (item for item in parts(part) if isinstance(item, tree.Number))
                        yield sum(abs(number_of(item) or 0) for item in inside)
                case tree.Switch() if "count" in self._roles_of(part.value):
                    yield from (case.low for case in part.cases)
                case tree.Advance() if "vector" in self._roles_of(part.pointer):
                    yield number_of(part.index) or 0

    def shifts(self) -> int:
        """In how many places the program drops an argument."""
        moved = [self._roles_of(update.target) for update in self._updates]
        return max(sum(role in roles for roles in moved) for role in ("count", "vector"))

    def buffers(self) -> Iterator[tuple[tree.Expression, int]]:
        """Each copy of an argument, with the size of a buffer that it may go to."""
        for part in self._parts:
            match part:
                case tree.Call() if name_of(part) in _COPIERS:
                    roles = set[_Role]().union(*map(self._roles_of, part.arguments))
                    is_copy = "text" in roles
                case tree.Assign(target=tree.Dereference(pointer=pointer)):
                    roles, is_copy = self._roles_of(pointer), "letter" in self._roles_of(part.value)
                case _:
                    continue
            yield from ((part, role) for role in roles if is_copy and isinstance(role, int))

    def is_measured(self) -> bool:
        calls = (part for part in self._parts if isinstance(part, tree.Call))
        measured = (call.arguments[0] for call in calls if name_of(call) in ("strlen", "strnlen"))
        return any("text" in self._roles_of(text) for text in measured)

    def looks_at_name(self) -> Iterator[tree.Expression]:
        """Printing it tells the program nothing."""
        for part in self._parts:
            match part:
                case tree.Dereference() if "name" in self._roles_of(part.pointer):
                    yield part
                case tree.Call() if not self._body_of(part):
                    is_given = any("name" in self._roles_of(item) for item in part.arguments)
                    if is_given and name_of(part) not in _PRINTERS:
                        yield part
