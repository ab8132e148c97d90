"""Writes the automata as C, so that the passes and the engine treat a monitor like any other code.

Each rule keeps a state in slot 0, and one for each handle in the slots after it. Slot 0 of a rule
with handles stands for all that have no slot. Conditions are branches, so states are concrete on
every path. `since` is the number of the call from which a slot has had an obligation.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from string import Template

from merger.c.spec.functions import scalar_at
from merger.debugger.c.printing.syntax import string
from merger.debugger.c.unmodified.observed import Watched, type_name
from merger.frontend.c import ir
from merger.frontend.spec.automata import BROKEN, START, Automaton, Point, Table
from merger.frontend.spec.syntax import Node

MOST_HANDLES = 64  # each slot is watched state, and is searched at each event
ROOT, BEGIN, FULL = "__merger_spec", "__merger_spec_begin", "__merger_spec_full"

_COMMON = f"""
int strcmp(const void *, const void *);
void __merger_guide(unsigned), {FULL}(void);
static unsigned distance = $total;
void {BEGIN}(void) {{ __merger_guide(distance); }}
"""
_RULE = f"""
static const unsigned char $may_end[] = {{$endings}};
static const unsigned short $distances[] = {{$far}};
static unsigned short $states[$slots] = {{{START}}};
static unsigned $since[$slots], $nearest = $first;

static int $move(int slot, int next, unsigned call) {{
    int state = $states[slot];
    if (next == state)
        return 0;
    if ($obliges) {{
        if ($may_end[next])
            $since[slot] = 0;
        else if ($may_end[state])
            $since[slot] = call;
    }}
    $states[slot] = next;
    return next == {BROKEN};
}}

static void $approach(unsigned nearest) {{
    distance += nearest - $nearest, $nearest = nearest;
    __merger_guide(distance);
}}
"""
_ALONE = """
static void $settle(void) { $approach($distances[$states[0]]); }
int $owes(unsigned call) { return !$may_end[$states[0]] && $since[0] == call; }
"""
_EACH = f"""
static int $count = 1;
/* Misaligned, so that a pointer here hides no leak. */
static struct __attribute__((packed, aligned(8))) {{ char spare; $key at[$slots]; }} $keys;

static int $slot_of($key key) {{
    for (int slot = 1; slot < $count; slot++)
        if ($keys.at[slot] == key)
            return slot;
    if ($count == $slots)
        {FULL}();
    $keys.at[$count] = key, $states[$count] = $states[0], $since[$count] = $since[0];
    return $count++;
}}

static void $settle(void) {{
    unsigned nearest = $distances[$states[0]];
    for (int slot = $count - 1; slot > 0; slot--) {{
        if ($distances[$states[slot]] < nearest)
            nearest = $distances[$states[slot]];
        if ($forgets && $states[slot] == $states[0]) {{
            int last = --$count;
            $keys.at[slot] = $keys.at[last], $keys.at[last] = 0;
            $states[slot] = $states[last], $states[last] = 0;
            $since[slot] = $since[last], $since[last] = 0;
        }}
    }}
    $approach(nearest);
}}

int $owes(unsigned call) {{
    for (int slot = 1; slot < $count; slot++)
        if (!$may_end[$states[slot]] && $since[slot] == call)
            return 1;
    return 0;
}}
"""


def hook_name(rule: int, automaton: Automaton, point: Point) -> str:
    """It takes whether the event happens, the call's number and the values at the table's places,
    and returns whether the rule has just been broken."""
    return f"rule{rule}_hook{list(automaton.tables).index(point)}"


def owes_name(rule: int) -> str:
    """It takes a call's number, and returns whether an obligation from there is open."""
    return f"rule{rule}_owes"


def source_of(automata: Sequence[Automaton], functions: Mapping[str, Watched]) -> str:
    """The text needs no preprocessing. `ROOT` mentions all that the program is to call."""
    total = sum(automaton.distances[START] for automaton in automata)
    parts, names = [_COMMON.replace("$total", str(total))], [BEGIN]
    for number, automaton in enumerate(automata):
        text = _RULE + (_EACH if automaton.rule.handle else _ALONE)
        text = Template(text).safe_substitute(_settings(automaton, functions))
        for point, table in automaton.tables.items():
            names.append(hook_name(number, automaton, point))
            text += _hook(names[-1], table, functions[point.function], bool(automaton.rule.handle))
        names.append(owes_name(number))
        parts.append(re.sub(r"/\*.*?\*/", "", text).replace("$", f"rule{number}_"))
    mentions = "".join(f"kept = (void *){name};" for name in names)
    return f"{''.join(parts)}\nvoid {ROOT}(void) {{ void *volatile kept; {mentions} }}\n"


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(f"{number:d}" for number in numbers)


def _settings(automaton: Automaton, functions: Mapping[str, Watched]) -> dict[str, object]:
    by_pointer = any(
        functions[point.function].shape_at(place) == ir.POINTER
        for point, table in automaton.tables.items()
        for place in table.handles
        if place is not None
    )
    return {
        "endings": _listed(automaton.may_end),
        "far": _listed(automaton.distances),
        "first": automaton.distances[START],
        "slots": 1 + MOST_HANDLES * bool(automaton.rule.handle),
        "obliges": int(automaton.has_obligations),
        "forgets": int(automaton.forgets),
        "key": "void *" if by_pointer else "long",
    }


def _variable(place: int) -> str:
    return f"value{place + 1}"


def _hook(name: str, table: Table, function: Watched, has_handles: bool) -> str:
    values = "".join(f", {type_name(function.shape_at(p))} {_variable(p)}" for p in table.places)
    tests, hits, slots = "", "", []
    for bit, (pattern, place) in enumerate(zip(table.patterns, table.handles, strict=True)):
        test = _condition(pattern.condition, function) if pattern.condition else "1"
        if place is None:
            tests += f"if ({test}) shared |= {1 << bit};"
        else:
            slots.append(slot := f"slot{bit}")
            tests += f"int {slot} = -1; if ({test}) {slot} = $slot_of({_variable(place)});"
            hits += f" | ({slot} == slot) << {bit}"
    step = f"broken |= $move(slot, {name}_rows[$states[slot]][shared{hits}], call);"
    rows = ",".join(f"{{{_listed(row)}}}" for row in table.rows)
    return f"""
static const unsigned short {name}_rows[][{len(table.rows[0])}] = {{{rows}}};
int {name}(int happens, unsigned call{values}) {{
    int shared = 0, broken = 0, slot = 0;
    if (!happens)
        return 0;
    {tests}
    if (!shared{"".join(f" && {slot} < 0" for slot in slots)})
        return 0;
    {"for (; slot < $count; slot++)" * has_handles} {step}
    $settle();
    return broken;
}}
"""


def _condition(node: Node, function: Watched) -> str:
    if node.operator in ("and", "or", "not"):
        parts = [_condition(operand, function) for operand in node.operands]
        joint = " || " if node.operator == "or" else " && "
        return f"{'!' * (node.operator == 'not')}({joint.join(parts)})"
    if texts := [value for value in node.values("literal") if isinstance(value, bytes)]:
        pointer, negation = _variable(node.values("place")[0]), "!" * (node.operator == "!=")
        return f"{negation}({pointer} && !strcmp({pointer}, {string(texts[0])}))"
    type_ = _common_type(node, function)
    return f"({f' {node.operator} '.join(_value(each, type_) for each in node.operands)})"


def _common_type(comparison: Node, function: Watched) -> str:
    """One in which nothing wraps round, so that numbers compare as they do on paper."""
    scalars = [scalar_at(function, n) for n in comparison.walk() if n.operator == "place"]
    literals = comparison.values("literal")
    if ir.POINTER in scalars:
        return "void *"
    if any(s.kind == "float" for s in scalars) or any(type(value) is float for value in literals):
        return "double"
    bits = max([scalar.bits for scalar in scalars] + [value.bit_length() for value in literals])
    if len(set(scalars)) == 1 and not any(operand.operands for operand in comparison.operands):
        return type_name(scalars[0])  # a literal outside its range has been refused
    return "long" if bits <= 32 else "__int128"


def _value(node: Node, type_: str) -> str:
    parts = [_value(operand, type_) for operand in node.operands]
    match node.operator, node.value:
        case "place", place:
            return f"({type_}){_variable(place)}"
        case "literal", float(real):
            return f"({real.hex()})"
        case "literal", number if (number or 0) < 0:
            return f"({type_})-(__int128){-number}ul"
        case "literal", number:
            return f"({type_}){number or 0}ul"
        case "-", _:
            return f"(-{parts[0]})"
    return f"({f' {node.operator} '.join(parts)})"
