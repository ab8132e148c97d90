"""A program's inputs as symbols, and a model of those symbols as a witness."""

from __future__ import annotations

import math
import re
import struct
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from merger.c.reals import preferences_for
from merger.c.stdin import Stdin
from merger.c.step import CStep
from merger.debugger.c.given import ARGUMENT, FILE, VARIABLE, Given
from merger.engine.tree import Input, Preference
from merger.findings.finding import Value, Witness, as_text
from merger.frontend.c import ir
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import Term, constant, signed, symbol

_FLOAT_CODES = {32: "<f", 64: "<d"}
_QUESTION = re.compile(r"[a-z-]+ #[0-9]+ [a-z ]+")


@dataclass(frozen=True)
class Drawn:
    source: str
    value: Term
    type: ir.Scalar


@dataclass(frozen=True)
class Answer:
    """To a question that names its call, so the witness needs only those that are not 0."""

    question: str
    value: Term


@dataclass(frozen=True)
class Blob:
    """The first `length` of `bytes`, or none at all if that is -1. No term reads a cell.

    `kind` is one of `given`'s, or None for bytes that go among the values. `name` ends at a zero.
    """

    kind: int | None
    name: Sequence[Term]
    length: Term
    bytes: Sequence[Term]


def draw_value(step: CStep, source: str, scalar: ir.Scalar, bits: int, seen: int) -> Term:
    """A fresh result of `source`, in which only the low `bits` can be set."""
    fresh = symbol((source, step.where, step.key), bits)
    value = op.zext(fresh, scalar.bits)

    def preferences() -> list[Preference]:
        if bits <= 8:
            return []
        return [[op.between(value, -most * scalar.signed, most) for most in (1, 100, 30000)]]

    step.trace.input(Input(step.key, [fresh], Drawn(source, value, scalar), preferences), [seen])
    return value


def draw_between(step: CStep, source: str, least: int, most: int, seen: int) -> Term:
    """A fresh `long`. The nearer to zero, the better."""
    fresh = symbol((source, step.where, step.key), max(1, (most - least).bit_length()))
    span = constant(most - least, fresh.sort)
    value = op.add(constant(least, 64), op.zext(op.ite(op.ult(span, fresh), span, fresh), 64))

    def preferences() -> list[Preference]:
        return [[op.between(value, -size, size) for size in (0, 1, 100, 30000)]]

    drawn = Drawn(source, value, ir.Scalar("int", 8, True))
    step.trace.input(Input(step.key, [fresh], drawn, preferences), [seen - least])
    return value


def draw_float(step: CStep, source: str, scalar: ir.Scalar, seen: int) -> Term:
    """Any value, but a NaN has no payload, which text would not carry."""
    bits = scalar.bits
    fresh = symbol((source, step.where, step.key), bits)

    def magnitude_of(real: float) -> Term:
        return constant(_float_bits(real, bits), bits - 1)

    magnitude, sign = op.extract(fresh, 0, bits - 1), op.extract(fresh, bits - 1, 1)
    is_nan = op.ult(magnitude_of(math.inf), magnitude)
    value = op.ite(is_nan, op.concat(sign, magnitude_of(math.nan)), fresh)

    drawn = Drawn(source, value, scalar)
    step.trace.input(Input(step.key, [fresh], drawn, lambda: preferences_for(fresh)), [seen])
    return value


def draw_answer(
    step: CStep, fresh: Term, answer: Answer, preference: Preference, seen: int
) -> None:
    step.trace.input(Input(step.key, [fresh], answer, lambda: [preference]), [seen])


def draw_blob(
    step: CStep,
    symbols: Sequence[Term],
    blob: Blob,
    preferences: Callable[[], Sequence[Preference]],
) -> None:
    """A run that was not given `blob` must have met the one whose symbols are all zero."""
    trace = step.trace
    was_given = any(item.name == step.key for item in trace.inputs)
    values = [trace.value(fresh) if was_given else 0 for fresh in symbols]
    trace.input(Input(step.key, symbols, blob, preferences), values)


def witness_of(stdin: Stdin, inputs: Sequence[Input], model: Model, trim: bool) -> Witness:
    """With `trim`, it holds no more than the path has read."""
    value, values = Evaluator(model).value, []
    named: dict[int, list[tuple[bytes, bytes]]] = {ARGUMENT: [], VARIABLE: [], FILE: []}
    for item in inputs:
        match item.detail:
            case Drawn(source, term, scalar):
                values.append(Value(source, _number(value(term), scalar)))
            case Answer(question, term) if value(term):
                values.append(Value(question, value(term)))
            case Blob(kind, letters, size, content):
                name = bytes(map(value, letters)).partition(b"\0")[0]
                length = signed(value(size), size.sort)
                data = bytes(map(value, content[: max(0, length)]))
                if kind is None:
                    values.append(Value(as_text(name), length, data))
                elif length >= 0:
                    named[kind].append((name, data))
    return Witness(
        stdin.text(inputs, value, trim),
        tuple(values),
        argv=tuple(text for _, text in named[ARGUMENT]),
        env=tuple(named[VARIABLE]),
        files=tuple(named[FILE]),
    )


def given_of(witness: Witness) -> Given:
    words, sources, answers = array("Q"), list[bytes](), []
    for item in witness.values:
        number = item.value
        if (
            isinstance(number, int)
            and number > 0
            and not item.data
            and _QUESTION.fullmatch(item.source)
        ):
            answers.append((item.source.encode(), number % 2**63))
            continue
        words.append(_float_bits(float(number), 64) if isinstance(number, str) else number % 2**64)
        words.frombytes(item.data + bytes(-len(item.data) % 8))
        sources.append(item.source.encode(errors="surrogateescape"))
        sources += [b""] * (len(words) - len(sources))
    named = witness.argv, witness.env, witness.files
    return Given(witness.stdin, words.tolist(), *named, sources, answers)


def _number(bits: int, scalar: ir.Scalar) -> int | str:
    if scalar.kind != "float":
        return signed(bits, scalar.bits) if scalar.signed else bits
    (real,) = struct.unpack(_FLOAT_CODES[scalar.bits], bits.to_bytes(scalar.size, "little"))
    return "-nan" if math.isnan(real) and bits >> scalar.bits - 1 else repr(real)


def _float_bits(real: float, bits: int) -> int:
    return int.from_bytes(struct.pack(_FLOAT_CODES[bits], real), "little")
