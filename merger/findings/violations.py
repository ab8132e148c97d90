"""Judges the calls that an unmodified program has made, and words the violations among them."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from merger.findings.safe import c_string
from merger.frontend.spec.automata import BROKEN, START, Automaton, Point
from merger.frontend.spec.syntax import Node

_LONGEST_SEQUENCE, _LONGEST_VALUE = 100, 40
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Handle:
    """A pointer or an object. `text` is the C string there, if a condition wants it."""

    identity: int
    kind: str = field(compare=False)
    text: bytes | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Seen:
    """`values` are the arguments and then, for a return, the result. The language's side knows
    what to make of `origin`."""

    point: Point
    values: tuple[Any, ...]
    origin: Any


@dataclass(frozen=True)
class Violation:
    """`blamed` broke the rule, or else began an obligation that the end of the run left open. It
    is None for an obligation that the run began with."""

    rule: str
    blamed: Seen | None
    sequence: tuple[Seen, ...]
    at_end: bool

    def words(self, in_c: bool) -> list[str]:
        """For each of the sequence. Handles are numbered as they come."""
        numbers: dict[Handle, int] = {}

        def shown(value: Any) -> str:
            if isinstance(value, Handle):
                if value.text is None:
                    return f"{value.kind}#{numbers.setdefault(value, len(numbers) + 1)}"
                return c_string(value.text[:_LONGEST_VALUE]) + "..." * _is_long(value.text)
            if isinstance(value, int) and value.bit_length() > 4 * _LONGEST_VALUE:
                return "..."
            if isinstance(value, str | bytes):
                return repr(value[:_LONGEST_VALUE]) + "..." * _is_long(value)
            return "..." if value is ... else "NULL" if in_c and value is None else repr(value)

        def worded(seen: Seen) -> str:
            texts = list(map(shown, seen.values))
            result = f" returns {texts.pop()}".removesuffix(" ...") if seen.point.returning else ""
            return f"{seen.point.function}({', '.join(texts)}){result}"

        return list(map(worded, self.sequence))


def message(rule: str, point: Point | None) -> str:
    """None stands for the end of the run."""
    if point is None:
        return f'the run ends without meeting the rule "{rule}"'
    what = "return" if point.returning else "call"
    return f'this {what} of {point.function} breaks the rule "{rule}"'


def _is_long(text: str | bytes) -> bool:
    return len(text) > _LONGEST_VALUE


@dataclass(frozen=True)
class _Monitor:
    state: int = START
    history: tuple[Seen, ...] = ()
    owing: Seen | None = None
    """The event since which the run may not end."""


class Judge:
    """Follows one rule through one run."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._unseen = _Monitor()
        """Stands for every handle without a monitor, and is all that a rule without one has."""
        self._monitors: dict[Hashable, _Monitor] = {}

    def see(self, seen: Seen) -> Iterator[Violation]:
        if not (table := self._automaton.tables.get(seen.point)):
            return
        shared, own = 0, dict[Hashable, int]()
        for bit, (pattern, place) in enumerate(zip(table.patterns, table.handles, strict=True)):
            if pattern.condition and not holds(pattern.condition, seen.values):
                continue
            if place is None:
                shared |= 1 << bit
            else:
                own[seen.values[place]] = own.get(seen.values[place], 0) | 1 << bit
                self._monitors.setdefault(seen.values[place], self._unseen)
        broken = []

        def moved(monitor: _Monitor, hits: int) -> _Monitor:
            if monitor.state == BROKEN or not hits:
                return monitor
            state, may_end = table.rows[monitor.state][hits], self._automaton.may_end
            owing = seen if may_end[monitor.state] else monitor.owing
            history = (*monitor.history, seen)[-_LONGEST_SEQUENCE:]
            if state == BROKEN:
                broken.append(Violation(self._automaton.rule.name, seen, history, at_end=False))
            return _Monitor(state, history, None if may_end[state] else owing)

        for handle in list(self._monitors if shared else own):
            self._monitors[handle] = moved(self._monitors[handle], shared | own.get(handle, 0))
        self._unseen = moved(self._unseen, shared)
        yield from broken

    def end(self) -> Iterator[Violation]:
        rule = self._automaton.rule
        for monitor in self._monitors.values() if rule.handle else [self._unseen]:
            if not self._automaton.may_end[monitor.state]:
                yield Violation(rule.name, monitor.owing, monitor.history, at_end=True)


def holds(condition: Node, values: Sequence[Any]) -> bool:
    """A comparison of values that it cannot take is false, and `!=` is the opposite of `==`."""
    parts = condition.operands
    match condition.operator:
        case "and":
            return all(holds(part, values) for part in parts)
        case "or":
            return any(holds(part, values) for part in parts)
        case "not":
            return not holds(parts[0], values)
        case "!=":
            return not holds(replace(condition, operator="=="), values)
    if condition.is_plain_equality:
        left, right = (_value(part, values) for part in parts)
        if isinstance(left, Handle) != isinstance(right, Handle):
            left, right = (_as_text(each) for each in (left, right))
        return bool(left == right)
    numbers = numbers_of(condition)
    if not all(isinstance(values[place], numbers) for place in condition.values("place")):
        return False
    compare = _ORDERS.get(condition.operator, operator.eq)
    return bool(compare(*(_value(part, values) for part in parts)))


def numbers_of(comparison: Node) -> tuple[type, ...]:
    """The types that it takes."""
    return (int,) if comparison.values("&") else (int, float)


def _as_text(value: Any) -> Any:
    return value.text if isinstance(value, Handle) and value.text is not None else value


def _value(node: Node, values: Sequence[Any]) -> Any:
    parts = [_value(operand, values) for operand in node.operands]
    match node.operator:
        case "place":
            return values[node.value]
        case "+":
            return reduce(operator.add, parts)
        case "-":
            return -parts[0]
        case "&":
            return reduce(operator.and_, parts)
    return node.value
