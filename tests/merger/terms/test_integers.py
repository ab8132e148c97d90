"""Integer terms against CPython: folded, evaluated, and solved."""

import itertools
import operator
import random
import subprocess
import sys

import pytest

from merger.engine.cells import Cell
from merger.engine.merging.projection import named, project
from merger.solver.arithmetic.narrowing import Narrowing
from merger.solver.arithmetic.relaxation import Relaxation
from merger.solver.backend import Backend, NoModel
from merger.solver.solver import Solver
from merger.solver.tuning import LOW_EFFORT, SOME_EFFORT
from merger.terms import integers as ints
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, NotEvaluable
from merger.terms.integers import ONE, ZERO, number
from merger.terms.rewrite import replaced
from merger.terms.term import BOOL, FALSE, INT, TRUE, symbol, symbols_in

A, B, C = (symbol(name, INT) for name in "abc")
SOLVER, BACKEND = Solver(), Backend()

OPERATIONS = {
    "add": (ints.add, operator.add),
    "sub": (ints.sub, operator.sub),
    "mul": (ints.mul, operator.mul),
    "floordiv": (ints.floordiv, lambda a, b: a // b if b else 0),
    "mod": (ints.mod, lambda a, b: a % b if b else 0),
    "bitand": (ints.bitand, operator.and_),
    "bitor": (ints.bitor, operator.or_),
    "xor": (ints.xor, operator.xor),
    "less": (lambda a, b: ints.from_bool(ints.less(a, b)), operator.lt),
    "at_most": (lambda a, b: ints.from_bool(ints.at_most(a, b)), operator.le),
    "equal": (lambda a, b: ints.from_bool(op.equal(a, b)), operator.eq),
    "between": (lambda a, _: ints.from_bool(ints.between(a, -2, 7)), lambda a, _: -2 <= a <= 7),
    "neg": (lambda a, _: ints.neg(a), lambda a, _: -a),
    "invert": (lambda a, _: ints.invert(a), lambda a, _: ~a),
    "absolute": (lambda a, _: ints.absolute(a), lambda a, _: abs(a)),
    "bit_length": (lambda a, _: ints.bit_length(a), lambda a, _: a.bit_length()),
    "shift_left": (ints.shift_left, operator.lshift),
    "shift_right": (ints.shift_right, operator.rshift),
    "power": (ints.power, operator.pow),
}
COUNTING = "shift_left", "shift_right", "power"


def drawn(generator, bits=(2, 3, 4, 8, 33, 70)):
    size = 1 << generator.choice(bits)
    return generator.choice((generator.randint(-size, size), size, -size, size - 1))


def operands(name, count, **sizes):
    generator = random.Random(name)
    for _ in range(count):
        a, b = drawn(generator, **sizes), drawn(generator, **sizes)
        yield a, abs(b) % 12 if name in COUNTING else b


def expression(generator, depth, leaves):
    """A term, and a function that computes the same from a model."""
    if not depth or generator.random() < 0.1:
        n = drawn(generator, (1, 2, 3, 4))
        return generator.choice([*leaves, (number(n), lambda _: n), (number(n), lambda _: n)])
    name = generator.choice([*OPERATIONS, "add", "sub", "mul"])
    build, real = OPERATIONS[name]
    (x, left), (y, right) = (expression(generator, depth - 1, leaves) for _ in "xy")
    if name in COUNTING:
        return build(x, ints.mod(y, number(5))), lambda m: real(left(m), right(m) % 5)
    return build(x, y), lambda m: int(real(left(m), right(m)))


def ranged(name, low, high):
    offset, term = ints.bounded_symbol(name, low, high)
    return term, lambda m: low + m[offset] if 0 <= m[offset] <= high - low else low


def holds(constraints, model):
    return all(map(Evaluator(model).value, constraints))


def solved(*constraints, effort=SOME_EFFORT):
    model = SOLVER.solve(constraints, effort)
    assert not isinstance(model, NoModel)
    assert holds(constraints, model)
    return model


def is_(term, n):
    return op.equal(term, number(n))


def bit(term, index):
    return ints.bitand(ints.shift_right(term, number(index)), ONE)


@pytest.mark.parametrize("name", OPERATIONS)
class TestEachOperation:
    def test_folds_and_evaluates(self, name):
        build, real = OPERATIONS[name]
        for a, b in operands(name, 150):
            assert build(number(a), number(b)) is number(real(a, b))
            for term in build(A, B), build(A, number(b)), build(number(a), B):
                assert Evaluator({A: a, B: b}).value(term) == real(a, b)
                assert replaced([term], {A: number(a), B: number(b)}) == [number(real(a, b))]

    def test_is_solved_backwards(self, name):
        build, real = OPERATIONS[name]
        for a, b in operands(name, 5, bits=(2, 3, 6)):
            model = solved(is_(build(A, B), real(a, b)), ints.at_most(number(min(b, 0)), B))
            assert real(model.get(A, 0), model[B]) == real(a, b)

    def test_circuit_computes_it(self, name):
        build, real = OPERATIONS[name]
        for a, b in operands(name, 5, bits=(1, 2, 3, 5)):
            narrowing = Narrowing([is_(A, a), is_(B, b), op.equal(C, build(A, B))], {}, 64)
            model = narrowing.model(BACKEND.check(narrowing.constraints, 10**8, 60))
            assert model[C] == real(a, b)


class TestRandomExpressions:
    LEAVES = (ranged("a", -3, 4), ranged("b", 0, 5))
    MODELS = tuple({A: a, B: b} for a, b in itertools.product(range(8), range(6)))

    def test_simplifying_keeps_values_and_bounds(self):
        generator = random.Random(1)
        leaves = [*self.LEAVES, (C, lambda m: m[C])]
        for _ in range(2500):
            term, real = expression(generator, 3, leaves)
            for _ in range(4):
                model = {A: generator.randint(-1, 8), B: generator.randint(-1, 6)}
                model[C] = drawn(generator)
                assert Evaluator(model).value(term) == (value := real(model))
                assert term.low <= value <= term.high
                assert value % (1 << term.zeros) == 0

    def test_solver_agrees_with_enumeration(self):
        generator, verdicts = random.Random(2), set()
        for _ in range(200):
            term, real = expression(generator, 3, self.LEAVES)
            goal = real(generator.choice(self.MODELS)) + generator.randint(0, 1)
            possible = any(real(model) == goal for model in self.MODELS)
            answer = SOLVER.solve([is_(term, goal)], SOME_EFFORT)
            verdicts.add(possible)
            if possible:
                assert real({A: 0, B: 0} | answer) == goal
            else:
                assert answer is NoModel.UNSATISFIABLE
        assert verdicts == {False, True}

    def test_neither_restatement_refutes_a_truth(self):
        generator = random.Random(3)
        leaves = [(A, lambda m: m[A]), (B, lambda m: m[B]), ranged("b", -2, 3)]
        for _ in range(150):
            term, real = expression(generator, 2, leaves)
            model = {A: drawn(generator), B: drawn(generator)}
            query = [is_(term, real(model))]
            narrowing = Narrowing(query, {}, 8)
            if narrowing.exact:
                assert (
                    BACKEND.check(narrowing.constraints, LOW_EFFORT, 60)
                    is not NoModel.UNSATISFIABLE
                )
            relaxation = Relaxation()
            terms, stand_ins = relaxation.query([*query, is_(A, model[A]), is_(B, model[B])])
            for _ in range(2):
                answer = BACKEND.check(terms, LOW_EFFORT, 60, "integers")
                assert answer is not NoModel.UNSATISFIABLE
                terms += [] if answer is NoModel.UNKNOWN else relaxation.lemmas(stand_ins, answer)


class TestSimplifying:
    def test_collects_constants(self):
        assert ints.sub(ints.add(ints.add(A, ONE), number(4)), number(5)) is A
        assert ints.sub(ints.add(A, B), B) is A
        assert ints.less(A, ints.add(A, ONE)) is TRUE
        assert is_(ints.add(ints.mul(A, number(3)), ONE), 7) is is_(A, 2)

    def test_choice_is_its_condition(self):
        condition = symbol("condition", BOOL)
        assert op.unequal(ints.from_bool(condition), ZERO) is condition

    def test_bounded_symbol(self):
        offset, letter = ints.bounded_symbol("letter", 97, 122)
        assert ints.bounds(letter) == (97, 122)
        assert ints.bounds(ints.absolute(A)) == (0, None)
        assert ints.between(letter, 0, 127) is TRUE
        assert is_(letter, 65) is FALSE
        assert solved(is_(letter, 120)) == {offset: 23}
        assert solved(is_(letter, 97), ints.less(number(900), offset))[offset] > 900

    def test_vast_results_are_refused(self):
        for term in ints.power(number(3), A), ints.shift_left(ONE, A):
            with pytest.raises(NotEvaluable):
                Evaluator({A: 10**30}).value(term)
            [vast] = replaced([term], {A: number(10**30)})
            assert SOLVER.solve([ints.less(ONE, vast)], LOW_EFFORT) is NoModel.UNKNOWN
        assert Evaluator({A: 10**30 + 1}).value(ints.power(number(-1), A)) == -1


class TestQueries:
    def test_many_bits_of_one_symbol(self):
        pattern = random.Random(4).getrandbits(60)
        query = [is_(bit(A, index), pattern >> index & 1) for index in range(60)]
        assert solved(*query, effort=LOW_EFFORT)[A] % 2**60 == pattern
        other = is_(ints.mod(A, number(256)), pattern % 256 ^ 16)
        assert SOLVER.solve([*query, other], LOW_EFFORT) is NoModel.UNSATISFIABLE

    @pytest.mark.parametrize(
        "query",
        [
            [ints.less(number(2**80), A), is_(ints.bitand(A, number(0xFF)), 0x5A)],
            [is_(ints.mul(A, B), 391), ints.less(ONE, A), ints.less(ONE, B)],
            [is_(ints.power(A, B), 243), ints.less(ONE, B)],
            [is_(ints.shift_left(ONE, A), 2**200)],
            [is_(ints.bit_length(A), 300)],
            [is_(ints.xor(A, B), 2**90 + 5), is_(ints.bitand(A, B), 2**70 + 2)],
            [is_(ints.add(A, B), 10**5000), is_(ints.sub(A, B), 2)],
        ],
    )
    def test_satisfiable(self, query):
        assert solved(*query).keys() == frozenset().union(*map(symbols_in, query))

    @pytest.mark.parametrize(
        "query",
        [
            [is_(B, 4), ints.less(A, ints.mul(ints.floordiv(A, B), B))],
            [ints.less(ZERO, B), ints.at_most(B, ints.mod(A, B))],
            [is_(ints.xor(A, B), 0), op.unequal(A, B)],
            [ints.less(ZERO, A), ints.less(A, ints.bitand(A, B))],
            [is_(ints.shift_left(ONE, A), 1000)],
            [is_(ints.bit_length(A), 3), ints.less(number(7), A)],
            [is_(ints.mul(A, A), 2)],
        ],
    )
    def test_refuted(self, query):
        assert SOLVER.solve(query, LOW_EFFORT) is NoModel.UNSATISFIABLE

    def test_hard_but_true_is_never_refuted(self):
        cubes = [ints.power(each, number(3)) for each in (A, B, C)]
        query = [is_(ints.add(ints.add(cubes[0], cubes[1]), cubes[2]), 33)]
        assert SOLVER.solve(query, LOW_EFFORT) is NoModel.UNKNOWN

    def test_projection_solves_a_sum(self):
        cell = Cell("total", ZERO)
        formula = project([(cell, ints.add(A, number(5)))], [ints.less(A, ZERO)], {})
        assert formula is ints.less(named(cell), number(5))

    def test_a_guess_needs_no_z3(self):
        program = """if True:
            import sys
            from merger.solver import solver
            from merger.terms import integers, term
            goal = integers.less(integers.ONE, term.symbol("a", term.INT))
            print(solver.Solver().solve([goal]), "z3" in sys.modules)"""
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        assert done.stdout == "{a: 2} False\n"
