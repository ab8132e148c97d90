"""Queries about numbers parsed from text, against every text of three letters."""

import itertools
import random

import pytest

from merger.c.models.stdio.integers import Numeral
from merger.solver import parsed_numbers, tuning
from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import constant, symbol

LETTERS = b" -0179x"
TEXT = [symbol(("letter", index), 8) for index in range(3)]


def parsed(bits):
    numeral = Numeral(10)
    for letter in TEXT:
        numeral.take(letter)
    return numeral.value(bits)


@pytest.mark.parametrize("bits", [8, 32])
def test_answers_are_those_of_the_whole_circuit(bits, monkeypatch):
    monkeypatch.setattr(tuning, "FEW_TEXT_SYMBOLS", 0)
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


def test_a_line_that_depends_on_an_earlier_one_has_a_number_of_its_own():
    later = [symbol(("later", index), 8) for index in range(4)]
    is_read, numeral = op.nonzero(op.bitor(op.bitor(*TEXT[:2]), TEXT[2])), Numeral(10)
    for letter in later:
        numeral.take(op.ite(is_read, letter, constant(0, 8)))
    query = [op.equal(parsed(32), constant(7, 32)), op.equal(numeral.value(32), constant(10, 32))]
    model = parsed_numbers.solve(query, Solver().solve)
    assert bytes(model[letter] for letter in [TEXT[0], *later[:2]]) == b"710"
