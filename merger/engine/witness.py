"""Turns some input that reaches a bug into one that is easy to read and that tools can see."""

from __future__ import annotations

from collections.abc import Sequence

from merger.engine.queries import decide
from merger.engine.state import State
from merger.engine.tree import Preference
from merger.solver.backend import NoModel
from merger.solver.solver import OutOfTime, Solver
from merger.terms.evaluate import Evaluator, Model
from merger.terms.rewrite import fold
from merger.terms.term import Term

_MOST_QUERIES = 150


def polished(
    goal: Term, model: Model, preferences: Sequence[Preference], state: State, solver: Solver
) -> Model:
    """A model of the path and `goal`, like `model`, that grants as many preferences as it can.

    The goal's own `preferences` may decide whether a sanitizer sees the fault. Those of the
    inputs are for looks, so they come later and get less effort.
    """
    granted, queries, value = [goal], 0, Evaluator(model).value
    for_looks = [preference for item in state.inputs() for preference in item.preferences()]
    for index, preference in enumerate([*preferences, *for_looks]):
        for condition in map(fold, preference):
            if not value(condition):
                if (queries := queries + 1) > _MOST_QUERIES:
                    return model
                try:
                    answer = decide(
                        condition, model, state, solver, granted, index >= len(preferences)
                    )
                except OutOfTime:  # the bug is found, and must not be lost for the sake of looks
                    return model
                if isinstance(answer, NoModel):
                    continue
                model = {**model, **answer}
                value = Evaluator(model).value
            granted.append(condition)
            break
    return model
