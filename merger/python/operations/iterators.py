"""Iterators over texts and containers."""

from __future__ import annotations

from merger.python.operations.containers import in_range
from merger.python.operations.items import Items
from merger.python.pure import Text
from merger.python.step import Step
from merger.python.values import OBJECT, STRINGS, Value, integer
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term

_REORDERED = "keys are replaced during iteration, so what comes next depends on the table's history"
_NOTICING = ("dict", "set", "frozenset", "deque")
"""Their iterators fail once they have changed."""


def iterator(step: Step) -> None:
    source = step.known(0)
    slots = {"source": source, "index": integer(0)}
    if source.kind == OBJECT and (seen := step.atom(source))[1] in _NOTICING:
        items = Items(step, seen)
        slots["size"] = integer(items.length)
        slots["additions"] = integer(step.trace.read(items.additions))
    step.initialise(slots)


def _slot(step: Step, name: str) -> Value:
    return step.load(step.contents(step.subject()).place(name)) or step.trace.diverge()


def are_keys_replaced(step: Step) -> bool:
    """A change of size is an error. With keys removed and as many added, the next one follows from
    the holes and the free room in the hash table, which no cell holds."""
    seen = step.atom(_slot(step, "source"))
    if step.pin(_slot(step, "size").terms[0]) != Items(step, seen).length:
        return False
    now = step.trace.read(step.heap.object(*seen[:2]).additions)
    if step.decide(op.equal(now, _slot(step, "additions").terms[0])):
        return False
    step.trace.gap(_REORDERED)
    return True


def advance(step: Step, is_loop: bool) -> Term:
    """Takes the next item, and returns whether there is one. A loop makes a branch of that."""
    source, index = _slot(step, "source"), step.pin(_slot(step, "index").terms[0])
    is_dict, taken = source.kind == OBJECT and step.atom(source)[1] == "dict", step.event.taken
    if source.kind == OBJECT and (seen := step.atom(source))[1] == "deque" and index >= 0:
        now = step.trace.read(Items(step, seen).additions)
        step.decide(op.equal(now, _slot(step, "additions").terms[0]))
    if is_dict and index >= 0 and are_keys_replaced(step):
        keys = Items(step, step.atom(source)).all(0, 2) if taken else []
        more = TRUE if taken else FALSE
        value = next((key for key in keys if step.agrees(key, step.seen_result)), None)
    else:
        more, value = (FALSE, None) if index < 0 else _item_at(step, source, index)
    position = step.contents(step.subject()).place("index")
    if not is_loop and not step.failure and step.decide(more) != taken:
        step.trace.diverge()
    step.store(position, integer(-1 if value is None and not step.failure else index + 1))
    if value is not None and step.event.into and not step.failure:
        if taken:
            step.result(value)
        else:
            step.store(step.heap.local(step.event.into), value)
    return more


def _item_at(step: Step, source: Value, index: int) -> tuple[Term, Value | None]:
    if source.kind in STRINGS:
        given = step.atom(source)
        return (TRUE, step.atoms.value(given[index])) if index < len(given) else (FALSE, None)
    if text := source.text:
        if index >= len(text.chars):
            return FALSE, None
        char = text.chars[index]
        return TRUE, integer(char) if text.binary else step.atoms.stored(Text((char,)))
    items = Items(step, step.atom(source))
    if items.tag == "range":
        more, here = in_range(items, index)
        return more, integer(here)
    index *= 1 + (items.tag == "dict")
    return (TRUE, items.get(index)) if index < items.length else (FALSE, None)
