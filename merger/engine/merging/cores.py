"""Finds the unsat core of a refuted goal, by serial constraint deletion."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import cast

from merger.engine import tuning
from merger.engine.cells import Version
from merger.engine.state import State
from merger.engine.tree import Node
from merger.solver.backend import Answer, NoModel
from merger.solver.solver import Solver, connected
from merger.solver.tuning import LOW_EFFORT
from merger.terms.rewrite import fold, substitution
from merger.terms.term import FALSE, TRUE, Term, leaves, symbol, symbols_in

Constraint = Version | Node
"""A version's equation, or the condition on entering a node."""


def versions_in(term: Term) -> Iterator[Version]:
    return cast(Iterator[Version], leaves(term, "version"))


def oldest_first(versions: Iterable[Version]) -> list[Version]:
    return sorted(versions, key=lambda version: (version.order, version.serial))


def concrete_support(term: Term) -> list[Version] | None:
    """Concrete versions that alone make `term` the constant that it folds to, if there are such.

    This settles most guards without the solver.
    """
    support, seen, pending = [], set(), [term]
    while pending:
        term = pending.pop()
        if term in seen or term.is_constant:
            continue
        seen.add(term)
        if not term.local or not fold(term).is_constant:
            return None
        if isinstance(term, Version):
            support.append(term)
        elif term.op == "ite" and fold(term.args[0]).is_constant:
            pending += term.args[0], term.args[1 if fold(term.args[0]) is TRUE else 2]
        elif fold(term) is {"and": FALSE, "or": TRUE}.get(term.op):
            pending += [arg for arg in term.args if fold(arg) is fold(term)][:1] or term.args
        else:
            pending += term.args
    return support


def unfolding(
    equations: frozenset[Version], free: Callable[[Version], Term]
) -> Callable[[Term], Term]:
    """Folds only the definitions in `equations`. That of a concrete version is its value."""

    def replace(term: Term) -> Term:
        version = cast(Version, term)
        if version not in equations:
            return free(version)
        return version.folded if version.folded.is_constant else unfold(version.definition)

    unfold = substitution("version", replace)
    return unfold


def find_core(goal: Term, state: State, solver: Solver, minimal: bool = False) -> list[Constraint]:
    """Constraints of the path that contradict `goal`, given that the whole path does.

    Deleting the oldest first keeps the newest, which backtracking soon passes. Deleting a run of
    constraints at once gives the same core as deleting them singly, in fewer calls. Unless the
    core must be `minimal`, deletion ends when its budget does: any core is sufficient.
    """
    older = _newest_first(goal, state.grounds(goal))
    kept: list[Constraint] = []
    while more := list(islice(older, max(1, len(kept)))):
        if contradicts(goal, kept, solver):
            break
        kept += more
    kept.reverse()

    needed, run, most_work, doubts = 0, 1, solver.work + tuning.CORE_WORK, 0
    for _ in count() if minimal else range(tuning.MOST_DELETIONS):
        is_spent = solver.work > most_work or doubts == tuning.MOST_DOUBTS
        if needed == len(kept) or (is_spent and not minimal):
            break
        rest = kept[:needed] + kept[needed + run :]
        answer = _answer(goal, rest, solver)
        doubts += answer is NoModel.UNKNOWN
        if answer is NoModel.UNSATISFIABLE:
            kept, run = rest, 2 * run
        elif run > 1:
            run = 1
        else:
            needed += 1
    return kept


def _newest_first(goal: Term, decisions: Sequence[Node]) -> Iterator[Constraint]:
    ties = count()
    heap: list[tuple[int, int, Constraint]] = [(-n.stretch.order, next(ties), n) for n in decisions]
    heapq.heapify(heap)
    seen: set[Version] = set()

    def reach(term: Term) -> None:
        for version in versions_in(term):
            if version not in seen:
                seen.add(version)
                heapq.heappush(heap, (-version.order, next(ties), version))

    reach(goal)
    while heap:
        constraint = heapq.heappop(heap)[2]
        yield constraint
        if isinstance(constraint, Node):
            reach(constraint.fork.condition)
        elif not constraint.folded.is_constant:
            reach(constraint.definition)


def contradicts(goal: Term, constraints: Sequence[Constraint], solver: Solver) -> bool:
    return _answer(goal, constraints, solver) is NoModel.UNSATISFIABLE


def _answer(goal: Term, constraints: Sequence[Constraint], solver: Solver) -> Answer:
    """Free versions are numbered as they are met, so that other paths ask the same query."""
    numbers = count()
    equations = frozenset(item for item in constraints if isinstance(item, Version))
    unfold = unfolding(equations, lambda version: symbol(("free", next(numbers)), version.sort))
    goal = unfold(goal)
    conditions = [unfold(item.fork.condition) for item in constraints if isinstance(item, Node)]
    query = [*connected(symbols_in(goal), conditions), goal]
    return solver.solve(query, LOW_EFFORT)
