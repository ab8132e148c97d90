"""Value sets, and the slices and grounds that come of them, against trying every value."""

import itertools
from random import Random

import pytest

from merger.engine.queries import decide
from merger.solver.backend import NoModel
from merger.solver.domains import ValueSets
from merger.solver.equivalence_classes import EquivalenceClasses
from merger.solver.solver import Solver
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import constant, leaves, symbol
from tests.merger.engine.merging.test_cores import Path, X, Y, Z, models, n

TABLE = arrays.table(bytes(Random(0).choices(range(4), k=300)))
A, B = symbol("a", 8), symbol("b", 8)


def number(random, symbols, depth):
    if not depth or random.random() < 0.3:
        return random.choice([*symbols, *symbols, n(random.randrange(8))])
    a, b = (number(random, symbols, depth - 1) for _ in range(2))
    return random.choice(
        [
            random.choice([op.add, op.mul, op.xor, op.sdiv, op.urem, op.ashr])(a, b),
            op.ite(condition(random, [random.choice([X, Y, Z])], 0), a, b),
            op.extract(op.concat(op.sext(a, 5), b), 2, 3),
            op.extract(arrays.select(TABLE, op.zext(a, 64)), 0, 3),
        ]
    )


def condition(random, symbols, depth):
    if depth and random.random() < 0.3:
        parts = [condition(random, [random.choice([X, Y, Z])], depth - 1) for _ in range(2)]
        return random.choice([op.and_, op.or_])(*parts)
    compare = random.choice([op.equal, op.unequal, op.ult, op.sle])
    return compare(number(random, symbols, depth), number(random, symbols, 0))


def holds(model, *conditions):
    return all(map(Evaluator(model).value, conditions))


@pytest.mark.parametrize("seed", range(30))
def test_answers_and_grounds_are_right_as_a_path_grows_and_shrinks(seed):
    random, path, solver, every = Random(seed), Path(), Solver(), list(models(X, Y, Z))
    alive = [every]
    for _ in range(25):
        goal = condition(random, random.sample([X, Y, Z], random.choice([1, 1, 2])), 2)
        model = random.choice(alive[-1])
        answer = decide(goal, model, path, solver)
        if left := [each for each in alive[-1] if holds(each, goal)]:
            assert model | answer in left
            path.take(goal)
            alive.append(left)
        else:
            assert answer is NoModel.UNSATISFIABLE
            grounds = [node.fork.condition for node in path.grounds(goal)]
            assert not any(holds(each, goal, *grounds) for each in every)
        if len(alive) > 1 and random.random() < 0.2:
            path.leave()
            alive.pop()


def test_a_byte_behind_a_known_length_needs_no_solver_and_has_few_grounds():
    path, solver = Path(), Solver()
    byte = op.ite(op.ult(n(2), X), Y, n(0))
    long_enough = path.take(op.ult(n(3), X))
    path.take(op.ult(Z, n(5)))
    path.take(op.unequal(byte, n(1)))
    small = path.take(op.ult(byte, n(3)))
    assert decide(op.nonzero(byte), {X: 4}, path, solver) == {Y: 2}
    assert decide(op.equal(byte, n(6)), {X: 4}, path, solver) is NoModel.UNSATISFIABLE
    assert path.grounds(op.equal(byte, n(6))) == [long_enough, small]
    assert solver.calls == 0


@pytest.mark.parametrize(
    ("byte", "other", "has_table"),
    [(A, None, False), (op.ite(op.ult(A, B), A, op.add(A, B)), None, False), (A, B, True)],
)
def test_a_table_goes_from_a_test_of_one_byte(byte, other, has_table):
    entry = arrays.select(TABLE, op.add(op.zext(byte, 64), constant(20, 64)))
    test = op.or_(op.equal(entry, other or constant(2, 8)), op.equal(B, constant(7, 8)))
    rewritten = EquivalenceClasses(ValueSets()).apply(test)
    assert any(leaves(rewritten, "table")) == has_table
    for a, b in itertools.product(range(256), (0, 2, 7, 200)):
        assert holds({A: a, B: b}, rewritten) == holds({A: a, B: b}, test)


def test_a_bound_on_the_length_of_a_text_needs_no_solver():
    path, solver, length = Path(), Solver(), n(2)
    for index, letter in (1, Z), (0, Y):
        length = op.ite(op.nonzero(op.ite(op.ult(n(index), X), letter, n(0))), length, n(index))
    path.take(op.ult(n(1), length))
    for goal in op.equal(Z, n(0)), op.ult(X, n(2)):
        assert decide(goal, {X: 2, Y: 1, Z: 1}, path, solver) is NoModel.UNSATISFIABLE
    assert solver.calls == 0


@pytest.mark.parametrize("compare", [op.ult, op.ule, op.equal, op.unequal])
def test_a_test_of_one_entry_becomes_a_table_of_its_outcomes(compare):
    entry = arrays.select(TABLE, op.add(op.zext(A, 64), op.zext(B, 64)))
    test = compare(op.zext(entry, 32), constant(2, 32))
    rewritten = EquivalenceClasses(ValueSets()).apply(test)
    assert {byte for table in leaves(rewritten, "table") for byte in table.value} == {0, 1}
    for a, b in itertools.product(range(256), (0, 200)):
        assert holds({A: a, B: b}, rewritten) == holds({A: a, B: b}, test)


@pytest.mark.parametrize("seed", range(20))
def test_a_table_of_larger_elements_keeps_its_values_and_its_bounds(seed):
    random = Random(seed)
    size, flips = random.choice([1, 2, 4, 12]), random.randbytes(6)
    linear = [0]
    for flip in flips:
        linear += [entry ^ flip for entry in linear]
    data = random.choice([random.randbytes(200), bytes(x for x in linear for _ in range(size))])
    number = random.choice([op.zext(A, 64), op.sext(A, 64), op.zext(op.bitand(A, B), 64)])
    number = op.add(number, constant(random.choice([0, 5]), 64))
    index = op.add(op.mul(number, constant(size, 64)), constant(random.randrange(-2, 14), 64))
    selected, tree = arrays.select(arrays.table(data), index), arrays.look_up(data, index)
    for a in range(256):
        value = Evaluator({A: a, B: 255}).value
        expected = data[value(index)] if value(index) < len(data) else 0
        assert value(selected) == value(tree) == expected
        assert selected.low <= expected <= selected.high
