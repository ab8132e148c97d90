"""The decisions that the value sets blame for a refutation are enough for it."""

from itertools import product
from random import Random

from merger.engine.state import State
from merger.engine.tree import Fork, Node
from merger.solver.domains import ValueSets
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import constant, symbol

A, B = symbol("a", 3), symbol("b", 3)
EVERY_MODEL = [{A: a, B: b} for a, b in product(range(8), repeat=2)]


def possible(conditions):
    return any(all(map(Evaluator(model).value, conditions)) for model in EVERY_MODEL)


def grounds(conditions, goal):
    state = State(Node(None), ValueSets())
    for depth, condition in enumerate(conditions, 1):
        state.enter(Node(state.node, Fork(condition), depth=depth))
    return [node.fork.condition for node in state.grounds(goal)]


def below(term, number):
    return op.ult(term, constant(number, 3))


def test_two_decisions_do_not_vouch_for_each_other():
    path = [
        below(A, 4),
        op.or_(op.not_(below(A, 6)), below(B, 1)),
        op.or_(op.not_(below(B, 1)), below(A, 2)),
    ]
    assert grounds(path, op.equal(A, constant(7, 3))) == path


def test_the_grounds_of_random_refutations_are_enough():
    random, refuted = Random(0), 0

    def test(term):
        plain = random.choice([op.ult, op.equal])(term, constant(random.randrange(1, 8), 3))
        return random.choice([plain, op.not_(plain)])

    def condition():
        either = op.or_(test(A), test(B))
        return random.choice([test(A), test(B), either, either, op.or_(test(A), op.ult(A, B))])

    while refuted < 150:
        path, goal = [condition() for _ in range(6)], op.not_(condition())
        if possible(path) and not possible([*path, goal]):
            refuted += 1
            assert not possible([*grounds(path, goal), goal])
