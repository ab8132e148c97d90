"""A program's inputs as symbols, and a model of those symbols as a witness."""

from __future__ import annotations

import math
import re
import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

from merger.c.stdin import Stdin
from merger.debugger.c.given import ARGUMENT, FILE, VARIABLE, Given
from merger.engine.cells import Input
from merger.findings.finding import Value, Witness, as_text
from merger.frontend.c import ir
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import TRUE, Term, signed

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


def witness_of(stdin: Stdin, inputs: Sequence[Input], model: Model, trim: bool) -> Witness:
    """With `trim`, it holds no more than the path has read."""
    value, values = Evaluator(model).value, []
    named: dict[int, list[tuple[bytes, bytes]]] = {ARGUMENT: [], VARIABLE: [], FILE: []}
    inputs = [item for item in inputs if item.when is TRUE or value(item.when)]
    for item in inputs:
        match item.detail:
            case Drawn(source, term, scalar):
                values.append(Value(source, number_of(value(term), scalar)))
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


def is_outcome(item: Value) -> bool:
    """Whether it answers a question about a numbered call, and so has no place in the order."""
    is_amount = isinstance(item.value, int) and item.value > 0 and not item.data
    return is_amount and bool(_QUESTION.fullmatch(item.source))


def given_of(witness: Witness) -> Given:
    words, sources, answers = array("Q"), list[bytes](), []
    for item in witness.values:
        number = item.value
        if is_outcome(item):
            answers.append((item.source.encode(), int(number) % 2**63))
            continue
        words.append(float_bits(float(number), 64) if isinstance(number, str) else number % 2**64)
        words.frombytes(item.data + bytes(-len(item.data) % 8))
        sources.append(item.source.encode(errors="surrogateescape"))
        sources += [b""] * (len(words) - len(sources))
    named = witness.argv, witness.env, witness.files
    return Given(witness.stdin, words.tolist(), *named, sources, answers)


def number_of(bits: int, scalar: ir.Scalar) -> int | str:
    if scalar.kind != "float":
        return signed(bits, scalar.bits) if scalar.signed else bits
    (real,) = struct.unpack(_FLOAT_CODES[scalar.bits], bits.to_bytes(scalar.size, "little"))
    return "-nan" if math.isnan(real) and bits >> scalar.bits - 1 else repr(real)


def float_bits(real: float, bits: int) -> int:
    return int.from_bytes(struct.pack(_FLOAT_CODES[bits], real), "little")
