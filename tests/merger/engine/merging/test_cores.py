"""What the engine asks of a path: slices, cached answers, cores and their projections."""

import itertools
from random import Random

import pytest

from merger.engine.cells import Cell, Input
from merger.engine.merging.cores import concrete_support, contradicts, find_core
from merger.engine.merging.projection import named, project
from merger.engine.queries import decide
from merger.engine.state import State
from merger.engine.tree import Fork, Node
from merger.engine.witness import polished
from merger.solver.backend import NoModel
from merger.solver.domains import ValueSets
from merger.solver.solver import OutOfTime, Solver, connected
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, constant, symbol, symbols_in

X, Y, Z = (symbol(name, 3) for name in "xyz")


def n(value):
    return constant(value, 3)


def models(*symbols):
    for values in itertools.product(range(8), repeat=len(symbols)):
        yield dict(zip(symbols, values, strict=True))


class Path(State):
    def __init__(self):
        super().__init__(Node(None), ValueSets())

    def let(self, term, cell=None):
        cell = cell or Cell("cell", constant(0, term.sort))
        self.assign(cell, term)
        return self.holds(cell)

    def take(self, condition):
        self.enter(Node(self.node, Fork(condition), depth=len(self.path)))
        return self.node


def test_moving_through_the_tree_restores_cells_and_constraints():
    path, cell = Path(), Cell("cell", n(0))
    first, root = path.let(X, cell), path.node
    left = path.take(op.ult(first, n(3)))
    second = path.let(n(1), cell)
    path.move_to(root)
    right = path.take(op.ule(n(3), first))
    assert (path.holds(cell), path.connected(symbols_in(X))) == (first, [right])
    path.move_to(left)
    assert (path.holds(cell), path.connected(symbols_in(X))) == (second, [left])


def test_a_slice_has_what_is_connected_to_the_goal_and_nothing_else():
    path = Path()
    conditions = [op.ult(Y, n(5)), op.nonzero(Z), op.ult(X, Y)]
    for condition in conditions:
        path.take(condition)
    goal = op.equal(X, n(4))
    assert path.query(goal) == [op.between(Y, 0, 4), conditions[2], goal]
    assert connected(symbols_in(goal), conditions) == [conditions[0], conditions[2]]
    assert op.between(Z, 1, 7) in path.query(goal, given=[op.equal(Y, Z)])


def test_the_cache_answers_a_query_in_any_order():
    solver, query = Solver(), [op.ult(X, Y), op.ult(Y, n(2))]
    assert solver.solve([TRUE]) == {}
    assert solver.solve([*query, FALSE]) is NoModel.UNSATISFIABLE
    assert solver.solve(query) == solver.solve([TRUE, *reversed(query)]) == {X: 0, Y: 1}
    assert solver.calls == 1


def factoring():
    p, q = (op.zext(symbol(name, 8), 16) for name in "pq")
    return [op.equal(op.mul(p, q), constant(251 * 241, 16))]


def test_an_unknown_answer_is_cached_only_for_as_little_effort():
    solver = Solver()
    assert solver.solve(factoring(), 1) is solver.solve(factoring(), 1) is NoModel.UNKNOWN
    assert solver.calls == 1
    assert sorted(solver.solve(factoring()).values()) == [241, 251]


@pytest.mark.parametrize(("position", "value"), [(0, 1), (11, 9), (11, 200)])
def test_small_queries_first_give_the_exact_answer(position, value):
    path, text = Path(), [symbol(("text", index), 8) for index in range(12)]
    path.node.stretch.inputs.append(Input("text", text, None))
    for a, b in itertools.pairwise([*text, constant(100, 8)]):
        path.take(op.ule(a, b))
    goal = op.equal(path.let(text[position]), constant(value, 8))
    answer = decide(goal, {}, path, Solver())
    if value > 100:
        assert answer is NoModel.UNSATISFIABLE
    else:
        assert all(map(Evaluator(answer).value, path.query(goal)))


def asking(path, solver):
    return lambda goal, model, given, briefly: decide(goal, model, path, solver, given, briefly)


def test_a_witness_grants_the_first_wish_that_can_hold():
    path = Path()
    path.take(op.ult(n(2), X))
    preferences = [[op.equal(X, n(value)) for value in (1, 4, 5)], [op.equal(X, n(6))]]
    assert polished(TRUE, {X: 7}, preferences, [], asking(path, Solver())) == {X: 4}


def test_a_witness_outlives_the_time_limit():
    class Late(Solver):
        def solve(self, *_):
            raise OutOfTime

    assert polished(TRUE, {X: 7}, [[op.equal(X, n(4))]], [], asking(Path(), Late())) == {X: 7}


def test_of_two_cores_the_newer_is_kept():
    path = Path()
    x = path.let(X)
    path.take(op.ult(x, n(2)))
    newer = path.take(op.ult(x, n(5)))
    path.take(op.nonzero(x))
    assert find_core(op.equal(x, n(6)), path, Solver()) == [newer]


def test_a_core_keeps_an_equation_only_if_it_needs_it():
    path = Path()
    x = path.let(op.add(X, Y))
    bounded = path.take(op.ult(x, n(3)))
    y = path.let(op.add(x, n(1)))
    assert find_core(op.equal(y, n(5)), path, Solver()) == [bounded, y]


@pytest.mark.parametrize("seed", range(25))
def test_a_core_is_what_deleting_one_constraint_at_a_time_leaves(seed):
    random, path, solver = Random(seed), Path(), Solver()
    versions = [path.let(X), path.let(Y)]
    constraints, alive = list(versions), list(models(X, Y))
    for _ in range(10):
        a, b = random.choice(versions), random.choice([*versions, n(random.randrange(8))])
        if random.random() < 0.5:
            term = random.choice([op.add, op.xor, op.bitand])(a, b)
            if not fold(term).is_constant:
                versions.append(path.let(term))
                constraints.append(versions[-1])
        elif left := [m for m in alive if Evaluator(m).value(fold(op.ult(a, b)))]:
            alive = left
            constraints.append(path.take(op.ult(a, b)))
    goals = (op.equal(version, n(value)) for version in reversed(versions) for value in range(8))
    goal = next(g for g in goals if not any(Evaluator(m).value(fold(g)) for m in alive))

    grounds = path.grounds(goal)
    constraints = [each for each in constraints if not isinstance(each, Node) or each in grounds]
    assert contradicts(goal, constraints, solver)
    for constraint in list(constraints):
        rest = [other for other in constraints if other is not constraint]
        constraints = rest if contradicts(goal, rest, solver) else constraints
    assert find_core(goal, path, solver) == constraints


def test_a_concrete_guard_rests_on_the_versions_that_decide_it():
    path = Path()
    flag, count, unknown = path.let(n(0)), path.let(n(2)), path.let(X)
    assert concrete_support(op.and_(op.ult(unknown, count), op.nonzero(flag))) == [flag]
    assert concrete_support(op.ult(unknown, flag)) is None


A, B = Cell("a", n(0)), Cell("b", n(0))
BIT = op.zext(symbol("bit", 1), 3)


def states(equations, facts, formula):
    """The states that the constraints describe, and those that imply the formula."""
    exact, cells = set(), [named(cell) for cell, _ in equations]
    for model in models(X, Y):
        for bit in (0, 1):
            value = Evaluator(model | {BIT.args[0]: bit}).value
            if all(map(value, facts)):
                exact.add(tuple(value(term) for _, term in equations))
    assert symbols_in(formula) <= {*cells}
    return exact, {tuple(m.values()) for m in models(*cells) if Evaluator(m).value(formula)}


@pytest.mark.parametrize(
    ("equations", "facts"),
    [
        ([(A, X)], [op.ult(X, n(5)), op.nonzero(Y)]),
        ([(A, op.add(X, n(3))), (B, op.xor(X, n(1)))], [op.ult(X, n(5))]),
        ([(A, op.sub(n(2), X))], [op.ult(X, n(3))]),
        ([(A, op.urem(X, n(3)))], []),
        ([(A, op.mul(BIT, n(5)))], []),
    ],
)
def test_projection_is_exact_where_it_can_solve(equations, facts):
    exact, implying = states(equations, facts, project(equations, facts, {}))
    assert implying == exact


@pytest.mark.parametrize("seed", range(60))
def test_a_projection_admits_no_state_that_the_constraints_do_not(seed):
    random = Random(seed)

    def term(depth):
        if not depth or random.random() < 0.2:
            return random.choice([X, X, Y, BIT, n(random.randrange(8))])
        operator = random.choice([op.add, op.sub, op.xor, op.mul, op.urem, op.srem, op.bitand])
        return operator(term(depth - 1), random.choice([term(depth - 1), n(random.randrange(8))]))

    model = {X: random.randrange(8), Y: random.randrange(8)}
    equations, facts = [(A, term(2)), (B, term(2))], [op.ult(term(1), term(1)) for _ in range(2)]
    facts = [fact if Evaluator(model).value(fact) else op.not_(fact) for fact in facts]
    formula = project(equations, facts, {each: n(value) for each, value in model.items()})
    exact, implying = states(equations, facts, formula)
    assert implying <= exact
