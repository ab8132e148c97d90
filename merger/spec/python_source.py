"""Writes the automata as a Python module for the tracer, which follows it like the prelude.

`HOOKS` has a pair for each function: what to call when it is entered, and when it has returned.
Either may be None. A hook takes the call's site, then the values at its places.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from merger.spec.automata import Automaton, Point, load
from merger.spec.judging import numbers_of
from merger.spec.syntax import Node

_COMMON = """
same, SHARED, steer, finish = monitors.same, monitors.SHARED, monitors.steer, monitors.end
def start():
    steer(RULES)
def end():
    finish(RULES)
"""


def settings_of(path: str) -> dict[str, Any]:
    """What the tracer needs to know of a specification."""
    automata = load(path, in_c=False)
    patterns = (pattern for automaton in automata for pattern in automaton.rule.patterns)
    return {
        "source": _source(automata),
        "patterns": [(str(p.at), p.function, p.count, p.open_ended) for p in patterns],
    }


def _source(automata: Sequence[Automaton]) -> str:
    lines = [_COMMON, "RULES, HOOKS = [], {}"]
    for each in automata:
        facts = each.rule.name, bool(each.rule.handle), each.forgets, each.may_end, each.distances
        lines.append(f"RULES.append(monitors.Monitor{facts!r})")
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
    lines = [f"{name}_rows{rule} = {table.rows!r}" for rule, table in tables.items()]
    lines.append(f"def {name}({', '.join(['site', *map(_variable, places)])}):")
    for rule, table in tables.items():
        lines.append("    hits = []")
        for bit, (pattern, place) in enumerate(zip(table.patterns, table.handles, strict=True)):
            hit = f"hits.append(({1 << bit}, {'SHARED' if place is None else _variable(place)}))"
            test = f"if {_condition(pattern.condition)}: " if pattern.condition else ""
            lines.append(f"    {test}{hit}")
        lines.append(f"    if hits: RULES[{rule}].step({name}_rows{rule}, hits, site)")
    return [*lines, "    steer(RULES)"], places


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
