"""Lists, tuples, dicts and sets. A length is concrete on each path."""

from __future__ import annotations

import sys
from collections.abc import Callable

from merger.frontend.python.sites import BARE
from merger.python import models, values
from merger.python.models.building import first
from merger.python.operations.items import Items, as_pure, make, same_key
from merger.python.step import Step
from merger.python.values import BOOL, INT, OBJECT, OPAQUE, STRINGS, Value, boolean, integer
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term

_LONGEST_COPY = 100_000
"""Each item costs a few cells, so a longer repetition would use up the memory."""
_MOST_KEYS_APART = 8
"""A lookup in a larger table of like values is one term. In a smaller one, each key is a path."""


def _items(step: Step, index: int = 0) -> Items:
    return Items(step, step.subject(index))


def _term(value: Value) -> Term:
    return integers.from_bool(value.terms[0]) if value.kind == BOOL else value.terms[0]


def _either(condition: Term, a: Value, b: Value) -> Value:
    pairs = zip(a.terms, b.terms, strict=True)
    return Value(a.kind, tuple(op.ite(condition, x, y) for x, y in pairs))


def _alike(given: list[Value]) -> bool:
    """Whether one term can stand for a choice among them."""
    is_symbolic = all(value.kind in values.NUMBERS or value.text for value in given)
    return is_symbolic and len({value.kind for value in given}) == 1


def _as_characters(step: Step, given: list[Value]) -> list[Value]:
    """Concrete texts as their characters, so that a table of texts of one length is one term."""
    if len({value.kind for value in given}) != 1 or given[0].kind not in STRINGS:
        return given
    return [values.characters(values.text_of(step.atom(value))) for value in given]


def _size(step: Step, index: int) -> Term:
    """An operand that CPython converts to a C integer."""
    term = _term(step.known(index))
    step.fails(op.not_(integers.between(term, -sys.maxsize - 1, sys.maxsize)), OverflowError)
    return term


def _position(step: Step, items: Items, index: Term) -> Term:
    length = items.length
    inside = integers.between(index, -length, length - 1) if length else FALSE
    step.fails(op.not_(inside), IndexError)
    return op.ite(integers.less(index, ZERO), integers.add(index, number(length)), index)


def _settled(step: Step, term: Term) -> int:
    """A term that is known to lie within a container."""
    value = step.trace.value(term)
    step.decide(op.equal(term, number(value)))
    return value


def _clamped(step: Step, term: Term, low: int, high: int) -> int:
    if step.decide(integers.at_most(term, number(low))):
        return low
    return high if step.decide(integers.at_most(number(high), term)) else _settled(step, term)


def _pick(position: Term, options: list[Value]) -> Value:
    chosen = options[-1]
    for index in reversed(range(len(options) - 1)):
        chosen = _either(op.equal(position, number(index)), options[index], chosen)
    return chosen


def _is_open(step: Step, position: Term) -> bool:
    """Whether one term is to cover every index. Otherwise each index is a path."""
    return step.trace.arrays != "cells" and not fold(position).is_constant


def getitem(step: Step) -> Value:
    items = _items(step)
    position = _position(step, items, _term(step.known(1)))
    if _is_open(step, position) and _alike(options := _as_characters(step, items.all())):
        return _pick(position, options)
    return items.get(_settled(step, position))


def setitem(step: Step) -> None:
    items, value = _items(step), step.operand(2)
    position = _position(step, items, _term(step.known(1)))
    if _is_open(step, position) and _alike([value, *(old := items.all())]):
        items.put(0, [_either(op.equal(position, number(i)), value, v) for i, v in enumerate(old)])
    else:
        items.put(_settled(step, position), [value])


def delitem(step: Step) -> Value | None:
    """Also `pop`, which gives the item."""
    items = _items(step)
    index = number(-1)
    if step.event.detail == "statement":
        index = _term(step.known(1))
    elif len(step.event.refs) > 1:
        index = _size(step, 1)
    position = _settled(step, _position(step, items, index))
    removed = items.get(position)
    items.splice(position, 1, [])
    return None if step.seen_result is None and not step.agrees(removed, None) else removed


def insert(step: Step) -> None:
    items = _items(step)
    index = _clamped(step, _size(step, 1), -items.length, items.length)
    items.splice(index + items.length * (index < 0), 0, [step.operand(2)])


def append(step: Step) -> None:
    items = _items(step)
    items.put(items.length, [step.operand(1)], items.length + 1)


def refill(step: Step) -> None:
    given = _items(step, 1).all()
    _items(step).put(0, given, len(given))


def length(step: Step) -> None:
    _items(step)


def slice_(step: Step) -> None:
    items = _items(step)
    parts, most = _items(step, 1).all(), items.length + 1
    if not step.failure and any(part.kind == OPAQUE for part in parts):
        step.trace.abandon("a hash that is not modelled is a bound of a slice")
    if any(part.kind not in (INT, BOOL, OBJECT) for part in parts):
        return
    if parts[2].kind != OBJECT:
        step.fails(op.equal(_term(parts[2]), ZERO), ValueError)
    given = [None if p.kind == OBJECT else _clamped(step, _term(p), -most, most) for p in parts]
    make(step, [items.get(index) for index in range(items.length)[slice(*given)]])


def concatenate(step: Step) -> None:
    make(step, [value for at in range(len(step.event.refs)) for value in _items(step, at).all()])


def repeat(step: Step) -> None:
    items, count = _items(step), _size(step, 1)
    is_empty = not items.length or step.decide(integers.at_most(count, ZERO))
    times = 0 if is_empty else step.concrete(count)
    if items.length * times > _LONGEST_COPY:
        step.trace.abandon(f"a sequence of more than {_LONGEST_COPY} items is made")
    make(step, items.all() * times)


def build(step: Step) -> None:
    if step.failure:
        return None
    tag, count = step.seen_result[1], len(step.event.refs)
    if tag not in ("dict", "set"):
        return make(step, step.operands())
    stride, kept = 1 + (tag == "dict"), list[Value]()
    for index in range(0, count, stride):
        key, rest = step.known(index), [step.operand(index + 1)] if tag == "dict" else []
        found = _find(step, kept[::stride], key)
        if found is None:
            kept += key, *rest
        else:
            kept[found * stride + 1 : (found + 1) * stride] = rest
    return make(step, kept)


def range_(step: Step) -> None:
    given = [integer(_term(step.known(index))) for index in range(len(step.event.refs))]
    parts = [integer(0), *given, integer(1)] if len(given) == 1 else [*given, integer(1)][:3]
    step.fails(op.equal(parts[2].terms[0], ZERO), ValueError)
    make(step, parts)


# Dicts and sets: a search through the keys in the order in which they came


def _find(step: Step, keys: list[Value], key: Value) -> int | None:
    return next((i for i, each in enumerate(keys) if step.decide(same_key(step, each, key))), None)


def _keys(items: Items) -> list[Value]:
    return items.all(0, 1 + (items.tag == "dict"))


def _is_plain_lookup(step: Step, items: Items, key: Value) -> bool:
    """Whether the run's own result will do: nothing symbolic is in play."""
    plain = not items.written and key.kind != OBJECT and key.is_concrete
    if plain:
        step.consume(key)
    return plain


def _present(step: Step, keys: list[Value], key: Value) -> Term:
    return op.any_of([same_key(step, each, key) for each in keys])


def has(step: Step) -> Value | None:
    items, key = _items(step), step.known(1)
    plain = _is_plain_lookup(step, items, key)
    return None if plain else boolean(_present(step, _keys(items), key))


def _existing(step: Step, items: Items, key: Value) -> int:
    keys = _keys(items)
    step.fails(op.not_(_present(step, keys, key)), KeyError)
    found = _find(step, keys, key)
    return step.trace.diverge() if found is None else found


def getitem_by_key(step: Step) -> Value | None:
    items, key = _items(step), step.known(1)
    if _is_plain_lookup(step, items, key):
        return None
    is_table = items.length > 2 * _MOST_KEYS_APART and not key.is_concrete
    if is_table and step.trace.arrays != "cells" and not step.run.every_path:
        keys, options = _keys(items), _as_characters(step, items.all(1, 2))
        if _alike(options):
            step.fails(op.not_(_present(step, keys, key)), KeyError)
            matches = [same_key(step, each, key) for each in keys]
            columns = zip(*(option.terms for option in options), strict=True)
            terms = (first(zip(matches, column, strict=True), column[-1]) for column in columns)
            return Value(options[0].kind, tuple(terms))
    return items.get(2 * _existing(step, items, key) + 1)


def _add_key(step: Step, items: Items, entry: list[Value]) -> None:
    items.put(items.length, entry, items.length + len(entry))
    items.count_addition()


def setitem_by_key(step: Step) -> None:
    items, key, value = _items(step), step.known(1), step.operand(2)
    found = _find(step, _keys(items), key)
    if found is None:
        _add_key(step, items, [key, value])
    else:
        items.put(2 * found + 1, [value])


def delitem_by_key(step: Step) -> None:
    items = _items(step)
    items.splice(2 * _existing(step, items, step.known(1)), 2, [])


def add(step: Step) -> None:
    items, key = _items(step), step.known(1)
    if not step.decide(_present(step, items.all(), key)):
        _add_key(step, items, [key])


def discard(step: Step) -> None:
    items = _items(step)
    if (found := _find(step, items.all(), step.known(1))) is not None:
        items.splice(found, 1, [])


def _bare(step: Step, value: Value) -> Value:
    seen = step.atom(value) if value.kind == OBJECT else None
    return (seen and step.load(step.contents(seen).place(BARE))) or value


def members(step: Step) -> None:
    """A set's order follows from hashes and history, which no cell holds."""
    items, name = _items(step), step.seen_result[0]
    held, order = items.all(), dict(step.event.snapshots)[name]
    if step.event.detail and items.written and len(held) > 1:
        step.trace.distrust()
        if not all(_bare(step, value).is_concrete for value in held):
            step.trace.gap("the order of a set was fixed")
    arranged = [next((value for value in held if step.agrees(value, seen)), None) for seen in order]
    make(step, [value or step.trace.diverge() for value in arranged])


def in_range(items: Items, index: int) -> tuple[Term, Term]:
    """Whether a range has an item at this index, and that item."""
    start, stop, stride = (value.terms[0] for value in items.all())
    here = integers.add(start, integers.mul(stride, number(index)))
    rises = integers.less(ZERO, stride)
    return op.ite(rises, integers.less(here, stop), integers.less(stop, here)), here


def truth(step: Step) -> Term:
    value = step.known(0)
    if value.kind in STRINGS:
        empty = step.atoms.value("" if value.kind == values.STR else b"")
        return op.unequal(value.terms[0], empty.terms[0])
    if value.kind != OBJECT:
        assert value.kind != OPAQUE
        return models.truth(as_pure(step, value))
    seen = step.atom(value)
    if seen is None or seen[1] not in ("list", "tuple", "dict", "set", "frozenset", "range"):
        return FALSE if seen is None else TRUE
    items = Items(step, seen)
    if seen[1] == "range":
        return in_range(items, 0)[0]
    return TRUE if items.length else FALSE


OPERATIONS: dict[str, Callable[[Step], Value | None]] = {
    **{f.__name__: f for f in (getitem, setitem, delitem, insert, append, length, members, has)},
    **{f.__name__.rstrip("_"): f for f in (slice_, range_, concatenate, repeat, build, refill)},
    **{f.__name__: f for f in (getitem_by_key, setitem_by_key, delitem_by_key, add, discard)},
    "clear": lambda step: _items(step).put(0, [], 0),
    "part": lambda step: _items(step).get(step.event.detail),
}
