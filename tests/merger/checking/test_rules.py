"""Each merging rule is needed: with one switched off, a reachable failure is lost."""

import functools
from dataclasses import replace

import pytest

from merger.engine.cells import Cell, Formula
from merger.engine.merging import interpolation
from merger.engine.merging.interpolation import UnsatCores
from merger.engine.merging.pruning import Merging
from merger.engine.merging.table import MergeTable
from merger.engine.search import Search
from merger.engine.trace import Trace
from merger.frontend.c.analysis.taint import Taint
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, symbols_in
from tests.merger.programs import check, found, marked
from tests.merger.random_programs import c_case
from tests.merger.random_programs.compare import differences


def around(owner, name):
    """Makes a switch of a function that gets the original and then the original's arguments."""

    def make(wrapper):
        def switch(patch):
            original = getattr(owner, name)
            patch.setattr(owner, name, lambda *arguments: wrapper(original, *arguments))

        switch.__name__ = wrapper.__name__
        return switch

    return make


def without_goals(node):
    return replace(node, fork=node.fork._replace(goals=0))


def unguarded(method, trace, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Merging, "refuted", lambda *_: None)
        return method(trace, *arguments)


@around(Trace, "_branch_node")
def key_without_call_stack(branch_node, trace, condition, side):
    highest_count = trace.step.event.words[1]
    return branch_node(trace, condition, replace(side, key=(side.location, highest_count)))


@around(Trace, "_branch_node")
def key_without_loop_counts(branch_node, trace, condition, side):
    key, frame = (side.location,), trace.step.event.frame
    while frame:
        key, frame = (*key, frame.call), frame.caller
    return branch_node(trace, condition, replace(side, key=key))


@around(Taint, "_watch_selected")
def no_control_dependence(*_):
    pass


@around(Trace, "assign")
def assignment_as_its_concrete_result(assign, trace, cell, term):
    assign(trace, cell, fold(term) if fold(term).is_constant else term)


@around(Trace, "decide")
def no_guard_for_a_concrete_decision(*call):
    unguarded(*call)


@around(Trace, "hazard")
def no_guard_for_a_refuted_bug(*call):
    unguarded(*call)


@around(Trace, "choose")
def no_guard_for_a_pointers_object(*call):
    return unguarded(*call)


@around(Search, "open")
def no_guard_for_an_infeasible_branch(open_node, search, node):
    open_node(search, without_goals(node) if node.fork.key else node)


@around(Search, "open")
def no_guard_behind_a_certain_bug(open_node, search, node):
    open_node(search, without_goals(node) if node.fork.after_fault else node)


@around(MergeTable, "find")
def no_guard_for_a_pruned_path(find, *arguments):
    formula = find(*arguments)
    return formula and Formula((), (), formula.provisional)


@around(MergeTable, "find")
def guards_retired_at_once(find, table, key, open_goals, model):
    return find(table, key, 0, model)


@around(Merging, "refuted")
def guard_retired_with_its_first_owner(refuted, merging, goal, owners):
    refuted(merging, goal, owners & -owners)


@around(interpolation, "project")
def projection_drops_what_it_cannot_eliminate(project, equations, facts, witnesses):
    formula = project(equations, facts, {})
    return formula if all(isinstance(s.value, Cell) for s in symbols_in(formula)) else TRUE


@around(UnsatCores, "formula")
def formula_of_a_cut_subtree_is_final(formula, cores, guards, provisional):
    return formula(cores, guards, False)


@around(Merging, "backtrack_error_guards")
def formula_from_an_unsure_subtree(backtrack, merging):
    merging.here.guards.unsure = False
    return backtrack(merging)


def differences_by_cores(seed):
    return differences(c_case(seed), ["error"], ["core"])


differences_with_every_rule = functools.cache(differences_by_cores)


def misses_a_failure(seed):
    return any(line.startswith("error core: missed") for line in differences_by_cores(seed))


# Each seed is the first that shows its switch. A change to the generator needs a new search.
@pytest.mark.parametrize(
    ("switch", "seed"),
    [
        (key_without_call_stack, 1),
        (key_without_loop_counts, 23),
        (no_control_dependence, 0),
        (assignment_as_its_concrete_result, 0),
        (no_guard_for_a_concrete_decision, 1),
        (no_guard_for_a_refuted_bug, 5),
        (no_guard_for_a_pointers_object, 0),
        (no_guard_for_an_infeasible_branch, 3),
        (no_guard_behind_a_certain_bug, 7),
        (no_guard_for_a_pruned_path, 0),
        (guards_retired_at_once, 0),
        (guard_retired_with_its_first_owner, 0),
        (projection_drops_what_it_cannot_eliminate, 5),
    ],
)
@pytest.mark.slow
def test_a_random_program_shows_that_the_rule_is_off(switch, seed, monkeypatch):
    assert differences_with_every_rule(seed) == []
    switch(monkeypatch)
    assert misses_a_failure(seed)


def test_a_random_program_shows_a_cut_subtree_taken_for_finished(monkeypatch):
    """Their loops are short, so the first bound is lowered to cut them."""
    monkeypatch.setattr("merger.engine.tuning.FIRST_BOUND", 1)
    assert differences_by_cores(1) == []
    formula_of_a_cut_subtree_is_final(monkeypatch)
    assert misses_a_failure(1)


@pytest.mark.parametrize(
    ("switch", "name"),
    [
        (formula_of_a_cut_subtree_is_final, "rule7_cut_subtree"),
        (formula_from_an_unsure_subtree, "rule7_unsure_subtree"),
    ],
)
def test_a_written_program_shows_what_random_ones_cannot(switch, name, monkeypatch):
    """No random program has a long loop, or anything that the engine cannot describe."""
    switch(monkeypatch)
    assert found(check(name)) == [] != marked(name)
