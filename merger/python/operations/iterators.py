"""Iterators over texts and containers."""

from __future__ import annotations

from collections.abc import Callable

from merger.python.operations.containers import is_before
from merger.python.operations.items import Items
from merger.python.pure import Text
from merger.python.step import Step
from merger.python.values import BYTES, OBJECT, STR, TEXT, Value, integer
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term

_REORDERED = "keys are replaced during iteration, so what comes next depends on the table's history"


def iterator(step: Step) -> None:
    source = step.known(0)
    slots = {"source": source, "index": integer(0)}
    if source.kind == OBJECT and (seen := step.atom(source))[1] in ("dict", "set", "frozenset"):
        slots["size"] = integer(Items(step, seen).length)
        slots["additions"] = integer(step.trace.read(step.heap.object(*seen[:2]).additions))
    if step.made():
        for slot, value in slots.items():
            step.set_attribute(step.seen_result, slot, value)
    step.result(None)


def _slot(step: Step, name: str) -> Value:
    return step.load(step.contents(step.subject()).place(name)) or step.trace.diverge()


def _are_keys_replaced(step: Step) -> bool:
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


def check_keys(step: Step) -> None:
    _are_keys_replaced(step)


def _key_of_this_run(step: Step, source: Value) -> tuple[Term, Value | None]:
    if not step.event.taken:
        return FALSE, None
    keys = Items(step, step.atom(source)).all(0, 2)
    return TRUE, next((k for k in keys if step.agrees(k, step.seen_result)), None)


def next_item(step: Step) -> tuple[Term, Callable[[], None]]:
    """Whether there is another item, and what then remains to be assigned."""
    source, index = _slot(step, "source"), step.pin(_slot(step, "index").terms[0])
    is_dict = source.kind == OBJECT and step.atom(source)[1] == "dict"
    if is_dict and index >= 0 and _are_keys_replaced(step):
        more, value = _key_of_this_run(step, source)
    else:
        more, value = (FALSE, None) if index < 0 else _item_at(step, source, index)
    position = step.contents(step.subject()).place("index")

    def assign() -> None:
        step.store(position, integer(-1 if value is None and not step.failure else index + 1))
        if value is not None and step.event.into and not step.failure:
            if step.event.taken:
                step.result(value)
            else:
                step.store(step.heap.local(step.event.into), value)

    return more, assign


def _item_at(step: Step, source: Value, index: int) -> tuple[Term, Value | None]:
    if source.kind in (STR, BYTES):
        text = step.atom(source)
        return (TRUE, step.atoms.value(text[index])) if index < len(text) else (FALSE, None)
    if source.kind >= TEXT:
        if index >= len(source.terms):
            return FALSE, None
        char = source.terms[index]
        return TRUE, integer(char) if (source.kind - TEXT) & 1 else step.atoms.scalar(Text((char,)))
    items = Items(step, step.atom(source))
    if items.tag == "range":
        start, stop, stride = (value.terms[0] for value in items.all())
        here = integers.add(start, integers.mul(stride, integers.number(index)))
        return is_before(stride, here, stop), integer(here)
    index *= 1 + (items.tag == "dict")
    return (TRUE, items.get(index)) if index < items.length else (FALSE, None)
