"""Decides how many arguments `main` is tried with, from what the program does with them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from frontend.c.harness import CommandLine
from frontend.c.semantics import tree, types
from frontend.c.semantics.unit import Unit
from frontend.c.semantics.uses import bare, bodies, callee_of, identity, number_of, parts

_LEAST_COUNT = 2
"""An option and its value."""
_MOST_COUNT = 16
_PRINTERS = frozenset(
    """printf fprintf dprintf vprintf vfprintf puts fputs perror err errx warn warnx syslog
    __printf_chk __fprintf_chk""".split()  # noqa: SIM905
)

_Role = Literal["count", "vector", "name"]
"""argc, argv and argv[0]."""


def command_line(units: Sequence[Unit]) -> CommandLine:
    defined = {identity(symbol): body for symbol, body in bodies(units).items()}
    main = defined.get("main")
    if main is None:
        return CommandLine()
    reason = "main's third parameter is used, and only an empty environment is tried for it"
    gaps = _gap_at(_uses(main, main.parameters[2:]), reason)
    if not any(_uses(main, main.parameters[:2])):
        return CommandLine(gaps=gaps)
    flow = _Flow(defined, main)
    count = min(max(_LEAST_COUNT, *flow.numbers(), 0), _MOST_COUNT)
    reason = "the program looks at its own name, and only `program` is tried for argv[0]"
    return CommandLine(count, gaps + _gap_at(flow.looks_at_name(), reason))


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


class _Flow:
    """Follows the three through assignments and calls, in any order of statements."""

    def __init__(self, defined: dict[object, tree.Body], main: tree.Body) -> None:
        self._defined = defined
        self._parts = [part for body in defined.values() for part in parts(body.statements)]
        self._moved = {
            identity(part.target.symbol)
            for part in self._parts
            if isinstance(part, tree.Update) and isinstance(part.target, tree.Name)
        }
        self._roles: dict[object, set[_Role]] = defaultdict(set)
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
                case tree.Assign(target=tree.Name(symbol=symbol)):
                    yield identity(symbol), part.value
                case tree.Initialize(entries=[only]):
                    yield part.local, only.value
                case tree.Call() if body := self._body_of(part):
                    yield from zip(body.parameters, part.arguments, strict=False)

    def _body_of(self, call: tree.Call) -> tree.Body | None:
        callee = callee_of(call)
        return self._defined.get(identity(callee)) if callee else None

    def _roles_of(self, value: tree.Expression) -> set[_Role]:
        match value := bare(value):
            case tree.Name():
                return self._roles.get(identity(value.symbol), set())
            case tree.Binary(operator="+" | "-"):
                return self._roles_of(value.left) | self._roles_of(value.right)
            case tree.Conditional():
                return self._roles_of(value.then) | self._roles_of(value.otherwise)
            case tree.Advance():
                return self._roles_of(value.pointer) & {"name"}
            case tree.Dereference() if self._is_first(value.pointer):
                return {"name"}
        return set()

    def _is_first(self, pointer: tree.Expression) -> bool:
        match pointer := bare(pointer):
            case tree.Advance() if number_of(pointer.index) == 0:
                return self._is_first(pointer.pointer)
            case tree.Name() if identity(pointer.symbol) not in self._moved:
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

    def looks_at_name(self) -> Iterator[tree.Expression]:
        """Printing it tells the program nothing."""
        for part in self._parts:
            match part:
                case tree.Dereference() if "name" in self._roles_of(part.pointer):
                    yield part
                case tree.Call() if not self._body_of(part):
                    is_given = any("name" in self._roles_of(item) for item in part.arguments)
                    if is_given and getattr(callee_of(part), "name", "") not in _PRINTERS:
                        yield part
