"""Decides whether the path allows a goal, trying small queries before the exact one.

A text that is parsed into a number makes a large term, and most goals do not need all of it: the
recent decisions alone contradict them, or changing a few bytes of the present input reaches them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merger.engine import tuning
from merger.engine.merging.cores import contradicts
from merger.engine.state import State
from merger.solver.backend import Answer, NoModel
from merger.solver.parsed_numbers import has_numerals
from merger.solver.solver import Solver
from merger.solver.tuning import FULL_EFFORT, LOW_EFFORT, SOME_EFFORT
from merger.terms.evaluate import Model
from merger.terms.rewrite import fold, replaced
from merger.terms.term import Term, constant, symbols_in


def decide(
    goal: Term,
    model: Model,
    state: State,
    solver: Solver,
    given: Sequence[Term] = (),
    briefly: bool = False,
) -> Answer:
    """Changes to `model`, which satisfies the path and `given`, that satisfy `goal` too.

    `briefly` is for a goal that is only nice to have: the answer may then well be UNKNOWN.
    """
    query = state.query(goal, given)
    symbols = frozenset().union(*map(symbols_in, query))
    if len(symbols) > 2 * tuning.FEW_SYMBOLS and not solver.is_cached(query):
        # Where the small queries keep failing and the exact ones are easy, those come first.
        if solver.guesses_first > tuning.MOST_GUESSES_FIRST and not briefly:
            if (answer := solver.solve(query, LOW_EFFORT)) is not NoModel.UNKNOWN:
                solver.guesses_first += 1
                return answer
            solver.guesses_first //= 4
        of_goal = symbols_in(fold(goal)) & symbols
        if goal.local and contradicts(goal, state.grounds(goal), solver):
            return NoModel.UNSATISFIABLE
        solver.guesses_first += not briefly
        for held in () if has_numerals(query[-1:]) else _guesses(of_goal, symbols, state):
            values = {each: constant(model.get(each, 0), each.sort) for each in held}
            answer = solver.solve(replaced(query, values), SOME_EFFORT)
            if not isinstance(answer, NoModel):
                return answer
            if briefly:
                return NoModel.UNKNOWN
        for zeros in _tails(symbols, state):
            values = {each: constant(0, each.sort) for each in zeros}
            answer = solver.solve(replaced(query, values), FULL_EFFORT // 8)
            if not isinstance(answer, NoModel):
                return answer | dict.fromkeys(zeros, 0)
    return solver.solve(query, SOME_EFFORT if briefly else FULL_EFFORT)


def _guesses(
    of_goal: frozenset[Term], symbols: frozenset[Term], state: State
) -> Iterator[frozenset[Term]]:
    """Sets of symbols to hold at their values: all but some from the goal's latest input."""
    inputs = state.inputs()
    drawn = symbols & {each for item in inputs for each in item.symbols}
    for item in reversed(inputs):
        if latest := [each for each in item.symbols if each in of_goal]:
            choices = {drawn - {*latest[: tuning.FEW_SYMBOLS]}: None, drawn - {*latest}: None}
            yield from filter(None, choices)
            return


def _tails(symbols: frozenset[Term], state: State) -> Iterator[list[Term]]:
    """Symbols to set to zero, which cuts every long text short. Most goals need no long one."""
    for kept in tuning.SHORT_TEXTS:
        texts = (
            item.symbols for item in state.inputs() if len(item.symbols) > kept + tuning.FEW_SYMBOLS
        )
        if zeros := [each for text in texts for each in text[kept:] if each in symbols]:
            yield zeros
