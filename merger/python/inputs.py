"""Draws as symbols, and a model of those symbols as the values that a run is forced to draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from merger.engine.tree import Input, Preference
from merger.python.pure import Text
from merger.python.step import Step
from merger.python.values import FLOAT, OBJECT, Value, boolean, integer
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms import term as terms
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import Term, symbol


def draw(step: Step) -> None:
    (kind, key, size), seen = step.event.detail, step.seen_result
    given = [step.operand(index) for index in range(len(step.event.refs))]
    if kind == "draw_text":
        length, binary = (step.pin(value.terms[0]) for value in given)
        highest = 255 if binary else step.run.max_char
        pairs = [
            integers.bounded_symbol(("char", key, index), 0, highest) for index in range(length)
        ]
        chars = [char for _, char in pairs]
        preferences: list[Preference] = [
            [integers.between(c, 97, 122), integers.between(c, 32, 126)] for c in chars
        ]
        _add(step, pairs, list(seen) if binary else list(map(ord, seen)), preferences)
        step.result(step.atoms.scalar(Text(tuple(chars), bool(binary))))
    elif kind == "draw_int" and given and given[0].kind != OBJECT:
        low, high = (step.concrete(value.terms[0]) for value in given)
        pair = integers.bounded_symbol(("choice", key), low, high)
        _add(step, [pair], [seen - low], [])
        step.result(integer(pair[1]))
    elif kind == "draw_int":
        fresh = symbol(("int", key), terms.INT)
        _add(
            step, [(fresh, fresh)], [seen], [[integers.between(fresh, -n, n) for n in (10, 10**4)]]
        )
        most = (1 << step.run.max_int_bits) - 1
        step.trace.assume(integers.between(fresh, -most, most))
        step.result(integer(fresh))
    elif kind == "draw_float":
        fresh = symbol(("float", key), terms.FLOAT)
        _add(step, [(fresh, fresh)], [floats.bits_of(seen)], [])
        step.result(Value(FLOAT, (fresh,)))
    else:
        if kind == "grows":
            step.trace.checkpoint(size)
        fresh = symbol(("bool", key), 1)
        _add(step, [(fresh, op.nonzero(fresh))], [int(seen)], [])
        step.result(boolean(op.nonzero(fresh)))


def _add(
    step: Step, pairs: Sequence[tuple[Term, Term]], values: list[int], preferences: list[Preference]
) -> None:
    """Each pair is a symbol, and the term that the run draws."""
    item = Input(
        step.event.detail[1],
        [fresh for fresh, _ in pairs],
        [term for _, term in pairs],
        lambda: preferences,
    )
    step.trace.input(item, values)


def forced_values(inputs: Sequence[Input], model: Model) -> list[Any]:
    value = Evaluator(model).value
    drawn = [term for item in inputs if isinstance(item.detail, list) for term in item.detail]
    return [floats.to_python(value(t)) if t.sort == terms.FLOAT else value(t) for t in drawn]
