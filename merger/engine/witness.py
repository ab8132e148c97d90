"""Turns some input that reaches a bug into one that is easy to read and that tools can see."""

from __future__ import annotations

from collections.abc import Sequence

from merger.engine.backend import NoModel
from merger.engine.evaluate import Evaluator, Model
from merger.engine.queries import decide
from merger.engine.rewrite import fold
from merger.engine.solver import OutOfTime, Solver
from merger.engine.state import State
from merger.engine.terms import Term
from merger.engine.tree import Wish

_MOST_QUERIES = 150


def polished(
    goal: Term, model: Model, wishes: Sequence[Wish], state: State, solver: Solver
) -> Model:
    """A model of the path and `goal`, like `model`, that grants as many wishes as it can.

    `wishes` are the goal's own, and may decide whether a sanitizer sees the fault. Those of the
    inputs are for looks, so they come later and get less effort.
    """
    granted, queries, value = [goal], 0, Evaluator(model).value
    for_looks = [wish for item in state.inputs() for wish in item.wishes()]
    for index, wish in enumerate([*wishes, *for_looks]):
        for condition in map(fold, wish):
            if not value(condition):
                if (queries := queries + 1) > _MOST_QUERIES:
                    return model
                try:
                    answer = decide(condition, model, state, solver, granted, index >= len(wishes))
                except OutOfTime:  # the bug is found, and must not be lost for the sake of looks
                    return model
                if isinstance(answer, NoModel):
                    continue
                model = {**model, **answer}
                value = Evaluator(model).value
            granted.append(condition)
            break
    return model
