"""The counterexample cache answers as z3 would, and spares it calls."""

import random

from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import constant, symbol

X, Y, Z = (symbol(name, 32) for name in "xyz")


def test_subsets_supersets_and_old_models_need_no_call():
    solver, goal = Solver(), op.ult(X, Y)
    model = solver.solve([op.ult(Y, Z), goal])
    assert solver.solve([op.ult(Y, X), goal]) is NoModel.UNSATISFIABLE
    assert solver.solve([goal]) == {X: model[X], Y: model[Y]}
    assert solver.solve([op.ult(X, Z), goal]) == model
    assert solver.solve([op.ult(Y, X), goal, op.ult(Z, X)]) is NoModel.UNSATISFIABLE
    assert (solver.calls, solver.cache_hits) == (2, 3)


def test_a_warm_solver_agrees_with_a_cold_one():
    rng, warm = random.Random(0), Solver()
    sides = [X, Y, Z, op.add(X, Y), constant(5, 32)]
    atoms = [rng.choice([op.ult, op.equal, op.slt])(*rng.sample(sides, 2)) for _ in range(9)]
    for _ in range(60):
        query = rng.sample(atoms, rng.randint(1, 4))
        answer = warm.solve(query)
        if answer is NoModel.UNSATISFIABLE:
            assert Solver().solve(query) is NoModel.UNSATISFIABLE
        else:
            assert all(map(Evaluator(answer).value, query))
    assert warm.cache_hits > 10
