"""Makes a witness of some input that reaches a bug, and has the target replay it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from merger.engine import tuning
from merger.engine.cells import Input, Preference
from merger.engine.goals import Goals
from merger.engine.queries import decide
from merger.engine.state import State
from merger.solver.backend import Answer, NoModel
from merger.solver.solver import OutOfTime, Solver
from merger.terms.evaluate import Evaluator, Model
from merger.terms.rewrite import fold
from merger.terms.term import Term

Confirm = Callable[[int, Sequence[Input], Model], bool]
Ask = Callable[[Term, Model, Sequence[Term], bool], Answer]
"""As `queries.decide` does, on the path."""


class Replays:
    def __init__(self, goals: Goals, confirm: Confirm, state: State, solver: Solver) -> None:
        self._goals, self._confirm, self._state, self._solver = goals, confirm, state, solver
        self._tries: Counter[int] = Counter()

    def confirm(self, bug: int, fault: Term, model: Model, wanted: Sequence[Preference]) -> bool:
        """Closes the bug if it replays, or has failed to on too many paths."""
        witness = polished(fault, model, wanted, self._state.inputs(), self._ask)
        self._tries[bug] += 1
        if is_real := self._confirm(bug, self._state.inputs(), witness):
            self._state.node.bugs |= bug
        if is_real or self._tries[bug] == tuning.MOST_REPLAYS:
            self._goals.close(bug)
        return is_real

    def _ask(self, goal: Term, model: Model, given: Sequence[Term], briefly: bool) -> Answer:
        return decide(goal, model, self._state, self._solver, given, briefly)


def polished(
    goal: Term, model: Model, preferences: Sequence[Preference], inputs: Sequence[Input], ask: Ask
) -> Model:
    """A model of the path and `goal`, like `model`, that meets as many preferences as it can.

    The goal's own `preferences` may decide whether a sanitizer sees the fault. Those of the
    inputs are for looks, so they come later and get less effort.
    """
    granted, queries, value = [goal], 0, Evaluator(model).value
    for_looks = [preference for item in inputs for preference in item.preferences()]
    for index, preference in enumerate([*preferences, *for_looks]):
        for condition in map(fold, preference):
            if not value(condition):
                if (queries := queries + 1) > tuning.MOST_WITNESS_QUERIES:
                    return model
                try:
                    answer = ask(condition, model, granted, index >= len(preferences))
                except OutOfTime:  # the bug is found, and must not be lost for the sake of looks
                    return model
                if isinstance(answer, NoModel):
                    continue
                model = {**model, **answer}
                value = Evaluator(model).value
            granted.append(condition)
            break
    return model
