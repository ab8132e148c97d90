"""Terms over doubles against CPython: folded, evaluated, and solved."""

import math
import operator
import random

import pytest

from merger.solver.arithmetic import axioms
from merger.solver.arithmetic.narrowing import Narrowing
from merger.solver.arithmetic.relaxation import Relaxation
from merger.solver.backend import Backend, NoModel
from merger.solver.solver import Solver
from merger.solver.tuning import FULL_EFFORT, LOW_EFFORT, SOME_EFFORT
from merger.terms import floats
from merger.terms import integers as ints
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, satisfies
from merger.terms.floats import bits_of, number, to_python
from merger.terms.ieee import TO_INTEGER
from merger.terms.rewrite import replaced
from merger.terms.term import FALSE, FLOAT, INT, TRUE, constant, symbol

X, Y, Z = (symbol(name, FLOAT) for name in "xyz")
A = symbol("a", INT)
NOUGHT, UNIT, NAN = number(0.0), number(1.0), number(math.nan)
SOLVER, BACKEND = Solver(), Backend()

OPERATIONS = {
    "add": ("ff", operator.add),
    "sub": ("ff", operator.sub),
    "mul": ("ff", operator.mul),
    "div": ("ff", operator.truediv),
    "mod": ("ff", operator.mod),
    "floordiv": ("ff", operator.floordiv),
    "neg": ("f", operator.neg),
    "absolute": ("f", abs),
    "sqrt": ("f", math.sqrt),
    "same": ("ff", operator.eq),
    "less": ("ff", operator.lt),
    "at_most": ("ff", operator.le),
    "is_nan": ("f", math.isnan),
    "is_infinite": ("f", math.isinf),
    "is_negative": ("f", lambda x: str(x).startswith("-")),
    "from_int": ("i", float),
    "int_true_divide": ("ii", operator.truediv),
    "truncate": ("f", int),
    "floor": ("f", math.floor),
    "ceil": ("f", math.ceil),
    "round_even": ("f", round),
    "less if": ("if", operator.lt),
    "less fi": ("fi", operator.lt),
    "same fi": ("fi", operator.eq),
    "same if": ("if", operator.eq),
}
PLAIN = 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 4.0, -7.0, math.inf, -math.inf
EXTREME = 2.0**53, -(2.0**53), 5e-324, -5e-324, 1.7976931348623157e308, 1e-300, 1e22


def builder(name):
    return getattr(floats, name.split()[0])


def drawn(generator, kind, extreme):
    if kind == "i":
        large = 2**53, 2**53 + 1, -(2**53) - 1, 10**22 + 1, 10**400, -(10**400)
        return generator.choice((0, 1, -1, 3, -7, generator.randint(-99, 99), *large * extreme))
    odd = *EXTREME, to_python(generator.getrandbits(64))
    return generator.choice((*PLAIN, math.nan, generator.uniform(-9, 9), *odd * extreme))


def lifted(value):
    return number(value) if isinstance(value, float) else ints.number(value)


def cases(name, count, extreme=True):
    """Symbols, constants for them, and the value of the result, or None if Python raises."""
    generator, (kinds, real) = random.Random(name), OPERATIONS[name]
    symbols = [symbol((kind, i), FLOAT if kind == "f" else INT) for i, kind in enumerate(kinds)]
    for _ in range(count):
        values = [drawn(generator, kind, extreme) for kind in kinds]
        try:
            expected = lifted(real(*values)).value
        except (ArithmeticError, ValueError):
            expected = None
        yield symbols, [lifted(value) for value in values], expected


def solved(*constraints, effort=SOME_EFFORT):
    model = SOLVER.solve(constraints, effort)
    assert not isinstance(model, NoModel)
    assert all(map(Evaluator(model).value, constraints))
    return model


def in_unit(*terms):
    return [op.and_(floats.at_most(NOUGHT, x), floats.at_most(x, UNIT)) for x in terms]


@pytest.mark.parametrize("name", OPERATIONS)
class TestEachOperation:
    def test_folds_and_evaluates(self, name):
        build = builder(name)
        for symbols, constants, expected in cases(name, 250):
            folded, values = build(*constants), dict(zip(symbols, constants, strict=True))
            assert folded.is_constant
            assert expected in (folded.value, None)
            value = Evaluator({each: n.value for each, n in values.items()}).value
            for args in symbols, symbols[:1] + constants[1:], constants[:1] + symbols[1:]:
                assert value(build(*args)) == folded.value
                assert replaced([build(*args)], values) == [folded]
            assert all(map(value, axioms.about(build(*symbols))))

    def test_is_solved_backwards(self, name):
        for symbols, _, expected in cases(name, 4, extreme=False):
            if expected is not None:
                term = builder(name)(*symbols)
                solved(op.equal(term, constant(expected, term.sort)), effort=FULL_EFFORT)

    def test_narrowing_computes_it(self, name):
        """With a NaN other than the only one that a FLOAT has. Integers have limits there."""
        build, kinds = builder(name), OPERATIONS[name][0]
        extreme = "i" not in kinds and name not in TO_INTEGER
        for symbols, constants, _ in cases(name, 100, extreme):
            term, result = build(*symbols), build(*constants)
            bits = {
                symbol(("narrow", each), 64): 2**64 - 1 if n is NAN else n.value % 2**64
                for each, n in zip(symbols, constants, strict=True)
            }
            for claim, truth in (op.equal, True), (op.unequal, False):
                narrowed = Narrowing([claim(term, result)], {}, 64).constraints
                assert satisfies(bits, narrowed) == truth

    def test_relaxation_admits_it(self, name):
        build = builder(name)
        for symbols, constants, _ in cases(name, 12):
            for args in symbols, symbols[:1] + constants[1:]:
                relaxation, truth = Relaxation(), op.equal(build(*args), build(*constants))
                terms, stand_ins = relaxation.query([truth])
                answer = BACKEND.check(terms, SOME_EFFORT, 60, "integers")
                pinned, _ = relaxation.query([*map(op.equal, symbols, constants)])
                terms += pinned + relaxation.lemmas(stand_ins, answer)
                assert not isinstance(BACKEND.check(terms, SOME_EFFORT, 60, "integers"), NoModel)


def test_identity_is_not_ieee_equality():
    assert op.equal(number(math.nan), constant(-1, FLOAT)) is TRUE
    assert op.equal(NOUGHT, number(-0.0)) is FALSE
    model = solved(floats.same(X, Y), op.unequal(X, Y))
    assert {model[X], model[Y]} == {0, bits_of(-0.0)}


def test_overflows_where_python_does():
    first = 2**1024 - 2**970
    assert math.isfinite(float(first - 1))
    with pytest.raises(OverflowError):
        float(first)
    verdicts = [floats.overflows(ints.number(n)) for n in (first - 1, first, 1 - first, -first)]
    assert verdicts == [FALSE, TRUE, FALSE, TRUE]
    assert abs(solved(floats.overflows(A))[A]) >= first


def test_small_integers_compare_as_integers():
    offset, small = ints.bounded_symbol("small", -3, 3)
    for name in "less", "at_most", "same":
        for x in *PLAIN, math.nan:
            build, real = builder(name), OPERATIONS[name][1]
            pair = floats.from_int(small), number(x)
            for n in range(7):
                value = Evaluator({offset: n}).value
                assert value(build(*pair)) == real(n - 3, x)
                assert value(build(*pair[::-1])) == real(x, n - 3)


SECTOR = ints.mod(floats.truncate(floats.mul(X, number(6.0))), ints.number(6))


@pytest.mark.parametrize("sector", range(6))
def test_each_sector_of_a_hue(sector):
    model = solved(*in_unit(X), op.equal(SECTOR, ints.number(sector)), effort=LOW_EFFORT)
    assert int(to_python(model[X]) * 6.0) % 6 == sector


@pytest.mark.parametrize("low", [0.0, 1 / 6, 0.5, 2 / 3, 0.9])
def test_each_range_of_a_hue(low):
    most = op.ite(floats.less(X, Y), Y, X)
    spread = floats.sub(most, op.ite(floats.less(Z, Y), Z, Y))
    lead = floats.sub(*(floats.div(floats.sub(most, each), spread) for each in (Z, Y)))
    hue = floats.mod(floats.div(lead, number(2.0)), UNIT)
    inside = floats.less(number(low), hue), floats.less(hue, number(low + 0.1))
    solved(*in_unit(X, Y, Z), *inside)


@pytest.mark.parametrize(
    "query",
    [
        [floats.same(floats.add(floats.mul(X, number(1.8)), number(32.0)), number(451.0))],
        [floats.same(floats.add(X, UNIT), X), op.not_(floats.is_infinite(X))],
        [floats.same(floats.mul(X, X), number(1522756.0))],
        [op.unequal(floats.truncate(floats.from_int(A)), A), op.not_(floats.overflows(A))],
        [floats.same(floats.int_true_divide(A, ints.number(8)), number(1543.125))],
    ],
)
def test_satisfiable(query):
    solved(*query)


@pytest.mark.parametrize(
    "query",
    [
        [floats.less(X, Y), floats.less(Y, Z), floats.at_most(Z, X)],
        [floats.less(X, Y), floats.same(floats.sub(Y, X), NOUGHT)],
        [floats.less(floats.mul(X, X), NOUGHT)],
        [floats.less(UNIT, floats.mod(X, UNIT))],
        [*in_unit(X), ints.less(ints.number(6), floats.truncate(floats.mul(X, number(6.0))))],
        [*in_unit(X, Y), floats.less(UNIT, floats.mul(X, Y))],
    ],
)
def test_refuted_without_a_circuit(query):
    assert SOLVER.solve(query, LOW_EFFORT) is NoModel.UNSATISFIABLE


def test_refuted_by_a_circuit():
    query = [op.unequal(floats.add(X, X), floats.mul(X, number(2.0)))]
    assert SOLVER.solve(query, LOW_EFFORT) is NoModel.UNKNOWN
    assert SOLVER.solve(query, FULL_EFFORT) is NoModel.UNSATISFIABLE


def test_a_remainder_is_refuted_by_its_circuit():
    query = [*in_unit(X), floats.is_nan(floats.floordiv(X, number(0.25)))]
    assert SOLVER.solve(query, FULL_EFFORT) is NoModel.UNSATISFIABLE
