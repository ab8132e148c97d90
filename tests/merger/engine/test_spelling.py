"""Queries about numbers parsed from text, against every text of three letters."""

import itertools
import random

import pytest

from merger.c.numerals import Numeral
from merger.engine import operators as op
from merger.engine.backend import NoModel
from merger.engine.evaluate import Evaluator
from merger.engine.solver import Solver
from merger.engine.terms import constant, symbol

LETTERS = b" -0179x"
TEXT = [symbol(("letter", index), 8) for index in range(3)]


def parsed(bits):
    numeral = Numeral(10)
    for letter in TEXT:
        numeral.take(letter)
    return numeral.value(bits)


@pytest.mark.parametrize("bits", [8, 32])
def test_answers_are_those_of_the_whole_circuit(bits):
    rng, number, solver = random.Random(bits), parsed(bits), Solver()
    texts = itertools.product(LETTERS, repeat=3)
    worlds = [Evaluator(dict(zip(TEXT, text, strict=True))).value for text in texts]
    known = [op.any_of(op.equal(each, constant(b, 8)) for b in LETTERS) for each in TEXT]
    for _ in range(40):
        low = rng.choice([-100, -99, -7, 0, 1, 7, 17, 100, 999, 1000])
        query = [
            op.between(number, low, low + rng.choice([0, 0, 5])),
            op.equal(rng.choice(TEXT), constant(rng.choice(LETTERS), 8)),
            *known,
        ]
        answer = solver.solve(query)
        if any(all(map(value, query)) for value in worlds):
            assert all(map(Evaluator(answer).value, query))
        else:
            assert answer is NoModel.UNSATISFIABLE
