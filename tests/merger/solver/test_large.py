"""Ranges, narrowing and both solvers of circuits, against evaluation on every input."""

import itertools
from random import Random

import pytest

from merger.engine.cells import Cell
from merger.engine.joining.ways import Way
from merger.solver.backend import NoModel
from merger.solver.large import LargeSolver
from merger.solver.solver import Solver
from merger.solver.tuning import FULL_EFFORT
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.spans import signed_span, tightened
from merger.terms.term import INT, constant, signed, symbol

BITS = [symbol(name, 3) for name in "ab"]
NUMBERS = [integers.symbol_within(name, -4, 3) for name in "xy"]
ON_BITS = [op.add, op.sub, op.mul, op.udiv, op.urem, op.sdiv, op.srem, op.bitand, op.bitor, op.xor]
ON_BITS += [op.shl, op.lshr, op.ashr]
ON_NUMBERS = [integers.add, integers.sub, integers.mul, integers.floordiv, integers.mod]
ON_NUMBERS += [integers.bitand, integers.bitor, integers.xor]


def value(random, sort, depth):
    if not depth or random.random() < 0.15:
        if random.random() < 0.4:
            return constant(random.choice([0, 1, 2, 3, 7, -1, -3, 100, 127, -128]), sort)
        if sort == INT:
            return random.choice(NUMBERS)
        return op.resize(random.choice(BITS), sort, random.random() < 0.5)
    a, b = (value(random, sort, depth - 1) for _ in range(2))
    if random.random() < 0.2:
        return tightened(op.ite(condition(random, sort, depth - 1), a, b))
    return tightened(random.choice(ON_NUMBERS if sort == INT else ON_BITS)(a, b))


def condition(random, sort, depth):
    compare = random.choice(
        [integers.less, op.equal] if sort == INT else [op.ult, op.slt, op.equal]
    )
    return compare(value(random, sort, depth), value(random, sort, depth))


def every_input(sort):
    symbols, values = (NUMBERS, range(-4, 4)) if sort == INT else (BITS, range(8))
    return [dict(zip(symbols, it, strict=True)) for it in itertools.product(values, repeat=2)]


@pytest.mark.parametrize("has_bitwuzla", [True, False])
@pytest.mark.parametrize("sort", [8, 32, INT])
def test_a_circuit_has_a_model_just_when_its_formula_has(sort, has_bitwuzla):
    random, solver = Random(sort), LargeSolver(Solver())
    if not has_bitwuzla:
        solver._bitwuzla = None
    for _ in range(25):
        term, inputs = value(random, sort, 3), every_input(sort)
        results = {Evaluator(model).value(term) for model in inputs}
        others = op.all_of(op.unequal(term, constant(each, sort)) for each in results)
        assert solver.check(others, FULL_EFFORT) is NoModel.UNSATISFIABLE
        wanted = random.choice(sorted(results))
        model = solver.check(op.equal(term, constant(wanted, sort)), FULL_EFFORT)
        assert Evaluator(model).value(term) == wanted


@pytest.mark.parametrize("sort", [8, 32, INT])
def test_what_a_way_learns_holds_on_each_of_its_paths(sort):
    random = Random(sort)
    for _ in range(150):
        way, cell, term = Way(), Cell("x", constant(0, sort)), value(random, sort, 2)
        way.assign(cell, term)
        paths = [Evaluator(model).value for model in every_input(sort)]
        for _ in range(3):
            compare = random.choice([integers.less] if sort == INT else [op.ult, op.slt])
            test = random.choice([compare, op.equal])(way.read(cell), value(random, sort, 1))
            test = random.choice([test, op.not_(test)])
            assert all(on(way.decided(test)) == on(test) for on in paths)
            paths = [on for on in paths if on(test)]
            if not way.learn(test):
                assert not paths
                break
            low, high = signed_span(now := way.read(cell))
            for on in paths:
                assert on(now) == on(term)
                assert low <= (on(term) if sort == INT else signed(on(term), sort)) <= high
