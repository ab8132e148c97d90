"""The moves of a specification's automata, which followed code asks for.

That code tests the conditions and finds the handles, which may be symbolic. It also holds each
rule's state, as a text, so the state is merged like any other. A move takes one step, and pins all
that it is given.

A state is a list of slots. Slot 0 is all that a rule without handles has. With handles, it stands
for those that have no slot. A slot is a state of the automaton, and the site from which it has had
an obligation or else 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from merger.debugger.python.operations.calls import Call
from merger.debugger.python.tracer import journal
from merger.debugger.python.tracer.frames import Operation

_BROKEN, _START = 0, 1


class Rule(NamedTuple):
    name: str
    has_handles: bool
    forgets: bool
    may_end: Sequence[bool]
    distances: Sequence[int]
    tables: Sequence[Sequence[Sequence[int]]]


rules: list[Rule] = []
first_entry = 0
"""The site that is blamed for an obligation that the run began with."""
_nearest: dict[int, int] = {}
"""By rule. Only the order of the search depends on these, so no cell need hold them."""


def _slots(state: str) -> list[list[int]]:
    return [list(map(int, slot.split())) for slot in state.split(";")]


def advance(call: Call) -> Any:
    """For each pattern, `matches` has 0 if it does not match, -1 if it does for all handles, or
    else its handle's slot. Gives the next state."""
    number, table, state, site, *matches = call.args
    rule, slots = rules[number], _slots(state)
    slots += [slots[0][:] for _ in range(len(slots), max(matches) + 1)]
    journal.pin(call, exactly=True)
    for index, slot in enumerate(slots):
        hits = sum(1 << bit for bit, at in enumerate(matches) if at < 0 or at == index != 0)
        before, after = slot[0], rule.tables[table][slot[0]][hits]
        if after == _BROKEN != before:
            journal.emit(call, "violated", (rule.name, site))
        slot[:] = after, 0 if rule.may_end[after] else site if rule.may_end[before] else slot[1]
    if rule.forgets and all(slot == slots[0] for slot in slots):
        del slots[1:]
    _nearest[number] = min(rule.distances[slot[0]] for slot in slots)
    guide(call)
    return journal.copy(call.constants(";".join(f"{a} {b}" for a, b in slots)))


def conclude(call: Call) -> None:
    rule = rules[call.args[0]]
    journal.pin(call, exactly=True)
    for state, since in _slots(call.args[1])[rule.has_handles :]:
        if not rule.may_end[state]:
            journal.emit(call, "violated", (rule.name, since or first_entry))
    call.give_none()


def guide(op: Operation) -> None:
    if rules:
        distances = (_nearest.get(n, rule.distances[_START]) for n, rule in enumerate(rules))
        journal.emit(op, "guide", sum(distances))


HANDLERS = {advance: advance, conclude: conclude}
"""Followed code calls these with plain arguments, which reach them as one `Call`."""
