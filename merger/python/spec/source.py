"""Writes the automata as a Python module for the tracer, which follows it like the prelude.

`HOOKS` has a pair for each function: what to call when it is entered, and when it has returned.
Either may be None. A hook takes the call's site, then the values at its places.
`same` is `==` without running any of the target's code. The tracer's `monitors` has the moves.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from merger.findings.violations import numbers_of
from merger.frontend.spec.automata import START, Automaton, Point, load
from merger.frontend.spec.syntax import Node

_COMMON = """
def same(a, b):
    if isinstance(a, (int, float)):
        return isinstance(b, (int, float)) and a == b
    if isinstance(a, str):
        return isinstance(b, str) and a == b
    if isinstance(a, bytes):
        return isinstance(b, bytes) and a == b
    return a is b

def slot_of(handles, handle):
    slot = 1
    for known in handles:
        if same(known, handle):
            return slot
        slot += 1
    handles.append(handle)
    return slot

HOOKS = {}
"""


def settings_of(path: str) -> dict[str, Any]:
    """What the tracer needs to know of a specification."""
    automata = load(path, in_c=False)
    patterns = (pattern for automaton in automata for pattern in automaton.rule.patterns)
    return {
        "source": _source(automata),
        "rules": list(map(_facts, automata)),
        "patterns": [(str(p.at), p.function, p.count, p.open_ended) for p in patterns],
    }


def _facts(automaton: Automaton) -> tuple[Any, ...]:
    rule, tables = automaton.rule, [table.rows for table in automaton.tables.values()]
    by_state = automaton.may_end, automaton.distances
    return rule.name, bool(rule.handle), automaton.forgets, *by_state, tables


def _source(automata: Sequence[Automaton]) -> str:
    rules = range(len(automata))
    lines = [_COMMON, *(f"state{rule}, handles{rule} = '{START} 0', []" for rule in rules)]
    lines += ["def end():", *(f"    conclude({rule}, state{rule})" for rule in rules)]
    functions = dict.fromkeys(point.function for each in automata for point in each.tables)
    for number, function in enumerate(functions):
        pair = []
        for returning in False, True:
            name = f"hook{number}_{returning:d}"
            text, places = _hook(name, Point(function, returning), automata)
            lines += text
            pair.append(f"({name}, {places})" if text else "None")
        lines.append(f"HOOKS[{function!r}] = {', '.join(pair)}")
    return "\n".join(lines) + "\n"


def _variable(place: int) -> str:
    return f"value{place + 1}"


def _hook(name: str, point: Point, automata: Sequence[Automaton]) -> tuple[list[str], list[int]]:
    tables = {n: each.tables[point] for n, each in enumerate(automata) if point in each.tables}
    if not tables:
        return [], []
    places = sorted({place for table in tables.values() for place in table.places})
    lines = [f"global {', '.join(f'state{rule}' for rule in tables)}"]
    for rule, table in tables.items():
        matches = [f"match{bit}" for bit in range(len(table.patterns))]
        for match, pattern, place in zip(matches, table.patterns, table.handles, strict=True):
            slot = "-1" if place is None else f"slot_of(handles{rule}, {_variable(place)})"
            test = f" if {_condition(pattern.condition)} else 0" if pattern.condition else ""
            lines.append(f"{match} = {slot}{test}")
        given = f"{rule}, {list(automata[rule].tables).index(point)}, state{rule}, site"
        lines.append(f"if {' or '.join(matches)}:")
        lines.append(f"    state{rule} = advance({given}, {', '.join(matches)})")
        if automata[rule].rule.handle:
            lines.append(f"    if ';' not in state{rule}: handles{rule}.clear()")
    heading = f"def {name}({', '.join(['site', *map(_variable, places)])}):"
    return [heading, *(f"    {line}" for line in lines)], places


def _condition(node: Node) -> str:
    if node.operator in ("and", "or", "not"):
        parts = [_condition(operand) for operand in node.operands]
        return f"(not {parts[0]})" if node.operator == "not" else _joined(node.operator, parts)
    left, right = map(_value, node.operands)
    negation = "not " * (node.operator == "!=")
    if node.is_plain_equality:
        return f"({negation}same({left}, {right}))"
    kinds = "".join(f"{kind.__name__}," for kind in numbers_of(node))
    tests = [f"isinstance({_variable(place)}, ({kinds}))" for place in node.values("place")]
    comparison = f"{left} {'==' if negation else node.operator} {right}"
    return f"({negation}{_joined('and', [*tests, comparison])})"


def _value(node: Node) -> str:
    parts = [_value(operand) for operand in node.operands]
    match node.operator:
        case "place":
            return _variable(node.value)
        case "literal":
            return repr(node.value)
        case "-":
            return f"(-{parts[0]})"
    return _joined(node.operator, parts)


def _joined(operator: str, parts: Sequence[str]) -> str:
    return f"({f' {operator} '.join(parts)})"
