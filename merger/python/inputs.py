"""Draws as symbols, and a model of those symbols as the values that a run is forced to draw."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from merger.engine.cells import Input, Preference
from merger.python.pure import Text
from merger.python.step import Step
from merger.python.values import FLOAT, OBJECT, Value, boolean, integer
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms import term as terms
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import Term, symbol


def drawing(pairs: list[tuple[Term, Term]], *preferred: Preference, key: Hashable = None) -> Input:
    """Each pair is a symbol, and the term that the run draws."""
    symbols, drawn = [fresh for fresh, _ in pairs], [term for _, term in pairs]
    return Input(tuple(symbols) if key is None else key, symbols, drawn, lambda: preferred)


def readable(char: Term) -> Preference:
    return [integers.between(char, 97, 122), integers.between(char, 32, 126)]


def small(number: Term) -> Preference:
    return [integers.between(number, -most, most) for most in (10, 10**4)]


def draw(step: Step) -> Value:
    (kind, key, size), seen, given = step.event.detail, step.seen_result, step.operands()

    def add(pairs: list[tuple[Term, Term]], values: list[int], *preferred: Preference) -> None:
        step.trace.input(drawing(pairs, *preferred, key=key), values)

    if kind == "draw_text":
        length, binary = (step.pin(value.terms[0]) for value in given)
        highest = 255 if binary else step.run.max_char
        pairs = [integers.bounded_symbol(("char", key, at), 0, highest) for at in range(length)]
        chars = tuple(char for _, char in pairs)
        add(pairs, list(seen) if binary else list(map(ord, seen)), *map(readable, chars))
        return step.atoms.stored(Text(chars, bool(binary)))
    if kind == "draw_int" and given and given[0].kind != OBJECT:
        low, high = (step.concrete(value.terms[0]) for value in given)
        pair = integers.bounded_symbol(("choice", key), low, high)
        add([pair], [seen - low])
        return integer(pair[1])
    if kind == "draw_int":
        fresh = symbol(("int", key), terms.INT)
        add([(fresh, fresh)], [seen], small(fresh))
        most = (1 << step.run.max_int_bits) - 1
        step.trace.assume(integers.between(fresh, -most, most))
        return integer(fresh)
    if kind == "draw_float":
        fresh = symbol(("float", key), terms.FLOAT)
        add([(fresh, fresh)], [floats.bits_of(seen)])
        return Value(FLOAT, (fresh,))
    if kind == "grows":
        step.trace.checkpoint(size)
    fresh = symbol(("bool", key), 1)
    add([(fresh, op.nonzero(fresh))], [int(seen)])
    return boolean(op.nonzero(fresh))


def forced_values(inputs: Sequence[Input], model: Model) -> list[Any]:
    value = Evaluator(model).value
    drawn = [term for item in inputs if isinstance(item.detail, list) for term in item.detail]
    return [floats.to_python(value(t)) if t.sort == terms.FLOAT else value(t) for t in drawn]
