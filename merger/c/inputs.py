"""A program's inputs as symbols, and a model of those symbols as a witness."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from debugger.c.given import Given
from frontend.c import ir
from merger.c.stdin import Stdin
from merger.c.step import CStep
from merger.engine import operators as op
from merger.engine.evaluate import Evaluator, Model
from merger.engine.terms import Term, signed, symbol
from merger.engine.tree import Input, Wish
from merger.report import Value, Witness


@dataclass(frozen=True)
class Drawn:
    source: str
    value: Term
    signed: bool


def draw_value(step: CStep, source: str, scalar: ir.Scalar, bits: int, seen: int) -> Term:
    """A fresh result of `source`, in which only the low `bits` can be set."""
    fresh = symbol((source, step.where, step.key), bits)
    value = op.zext(fresh, scalar.bits)

    def wishes() -> list[Wish]:
        if bits <= 8:
            return []
        return [[op.between(value, -most * scalar.signed, most) for most in (1, 100, 30000)]]

    step.trace.input(Input(step.key, [fresh], Drawn(source, value, scalar.signed), wishes), [seen])
    return value


def witness_of(stdin: Stdin, inputs: Sequence[Input], model: Model, trim: bool) -> Witness:
    """With `trim`, it holds no more than the path has read."""
    value, values = Evaluator(model).value, []
    for item in inputs:
        match item.detail:
            case Drawn(source, term, is_signed):
                drawn = value(term)
                values.append(Value(source, signed(drawn, term.sort) if is_signed else drawn))
    return Witness(stdin.text(inputs, value, trim), tuple(values))


def given_of(witness: Witness) -> Given:
    return Given(witness.stdin, [item.value % 2**64 for item in witness.values])
