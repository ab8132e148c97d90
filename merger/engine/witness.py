"""Turns some input that reaches a bug into one that is easy to read and that tools can see."""

from __future__ import annotations

from collections.abc import Sequence

from merger.engine.backend import NoModel
from merger.engine.evaluate import Evaluator, Model
from merger.engine.rewrite import fold
from merger.engine.solver import Solver, connected
from merger.engine.state import State
from merger.engine.terms import Term, symbols_in
from merger.engine.tree import Wish

_MOST_QUERIES = 150
_WISH_SECONDS = 1.0


def polished(
    goal: Term, model: Model, wishes: Sequence[Wish], state: State, solver: Solver
) -> Model:
    """A model of the path and `goal`, like `model`, that grants as many wishes as it can."""
    granted, queries = [goal], 0
    for wish in (*wishes, *(wish for item in state.inputs() for wish in item.wishes())):
        for condition in map(fold, wish):
            if not Evaluator(model).value(condition):
                if (queries := queries + 1) > _MOST_QUERIES:
                    return model
                query = connected(symbols_in(condition), state.query(*granted, condition))
                answer = solver.solve([*query, condition], _WISH_SECONDS)
                if isinstance(answer, NoModel):
                    continue
                model = {**model, **answer}
            granted.append(condition)
            break
    return model
