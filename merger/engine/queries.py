"""Decides whether the path allows a goal, trying small queries before the exact one.

A text that is parsed into a number makes a large term, and most goals do not need all of it: the
recent decisions alone contradict them, or changing a few bytes of the present input reaches them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merger.engine.backend import Answer, NoModel
from merger.engine.cores import contradicts
from merger.engine.evaluate import Model
from merger.engine.rewrite import fold, replaced
from merger.engine.solver import FULL_EFFORT, SOME_EFFORT, Solver
from merger.engine.spelling import has_numerals
from merger.engine.state import State
from merger.engine.terms import Term, constant, symbols_in

_FEW_SYMBOLS = 4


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
    if len(symbols) > 2 * _FEW_SYMBOLS and not solver.knows(query):
        of_goal = symbols_in(fold(goal)) & symbols
        if goal.local and contradicts(goal, state.grounds(goal), solver):
            return NoModel.UNSATISFIABLE
        for held in () if has_numerals(query[-1:]) else _guesses(of_goal, symbols, state):
            values = {each: constant(model.get(each, 0), each.sort) for each in held}
            answer = solver.solve(replaced(query, values), SOME_EFFORT)
            if not isinstance(answer, NoModel):
                return answer
            if briefly:
                return NoModel.UNKNOWN
    return solver.solve(query, SOME_EFFORT if briefly else FULL_EFFORT)


def _guesses(
    of_goal: frozenset[Term], symbols: frozenset[Term], state: State
) -> Iterator[frozenset[Term]]:
    """Sets of symbols to hold at their values: all but some from the goal's latest input."""
    inputs = state.inputs()
    drawn = symbols & {each for item in inputs for each in item.symbols}
    for item in reversed(inputs):
        if latest := [each for each in item.symbols if each in of_goal]:
            choices = {drawn - {*latest[:_FEW_SYMBOLS]}: None, drawn - {*latest}: None}
            yield from filter(None, choices)
            return
