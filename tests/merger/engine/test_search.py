"""The search, on a language that is not C."""

import math
import sys
from random import Random

import pytest

from merger.engine import tuning
from merger.engine.statistics import ended
from merger.solver.backend import NoModel
from merger.solver.solver import OutOfTime
from tests.merger.engine.toy import Toy, every_run, explore, random_program, search_of


def toss(heads, tails=()):
    """The first run takes `tails`."""
    return [("draw", "coin", 1), ("if", "coin", heads, tails)]


def repeat(limit, body):
    return [("while", ("<", "i", limit), [*body, ("set", "i", ("+", "i", 1))])]


def total(search):
    return ended(search.statistics.paths)


DETOUR = toss([("set", "unused", 1)])
FLAG = [*toss([("set", "flag", 1)]), *DETOUR]
BUG = "fail", "bug", "flag"


@pytest.mark.parametrize("seed", range(40))
def test_every_level_agrees_with_running_every_input(seed, monkeypatch):
    """Half of the programs are searched with a low bound and in a jumpy order."""
    if seed % 2:
        monkeypatch.setattr(tuning, "FIRST_BOUND", 1)
        monkeypatch.setattr(tuning, "TURN", 16)
    program = random_program(Random(seed))
    runs = list(every_run(program))
    most = math.inf
    for level in ("path", "context", "error", "branch"):
        toy, search = explore(program, level)
        assert toy.covered(search) == {side for run in runs for side in run.sides}
        assert search.statistics.paths["cut"] == 0 and total(search) <= most
        if level == "path":
            assert search.statistics.paths["merged"] == 0
            most = total(search)
        if level != "branch" or not search.statistics.paths["merged"]:
            assert toy.found.keys() == {run.failure for run in runs} - {None}
            assert bool(search.incomplete_because()) == all(run.is_dropped for run in runs)


def test_path_coverage_takes_every_path_once():
    toy, search = explore(DETOUR * 5, "path")
    assert (toy.runs, search.statistics.paths["completed"], search.statistics.paths["merged"]) == (
        32,
        32,
        0,
    )


def test_a_guard_goes_when_its_bug_is_confirmed():
    counting = toss([("set", "n", ("+", "n", 1))]) * 8
    safe, found = (explore([*counting, ("fail", "bug", ("==", "n", n))])[1] for n in (9, 1))
    assert (list(safe.target.found), list(found.target.found)) == ([], ["bug"])
    assert total(found) <= 12 < total(safe)


@pytest.mark.parametrize("n", [5, 9])
def test_a_bug_that_is_not_checked_is_closed_only_if_a_path_meets_it(n):
    program = [*toss([("set", "n", ("+", "n", 1))]) * 8, ("fail", "bug", ("==", "n", n))]
    toy, search = explore(Toy(program, unchecked=["bug"]))
    assert (bool(search.goals.closed & toy.bit["bug"]), toy.found) == (n == 5, {})


def test_a_bug_that_is_not_checked_still_ends_its_path():
    later = ("fail", "later", "flag")
    assert list(explore([*FLAG, later])[0].found) == ["later"]
    assert explore(Toy([*FLAG, BUG, later], unchecked=["bug"]))[0].found == {}


def test_nothing_merges_into_a_subtree_with_a_gap():
    _, search = explore([*DETOUR * 3, ("opaque",)])
    assert (search.statistics.paths["merged"], search.incomplete_because()) == (
        0,
        ["step 12: opaque"],
    )


def test_nothing_merges_into_a_subtree_that_the_solver_gave_up_on():
    def baffled(goal, model):
        hard = "('toy', (8, 0))" in repr(search.state.query(goal)[-1])
        return NoModel.UNKNOWN if hard else solve(goal, model)

    search = search_of(DETOUR * 3)
    solve, search.solve = search.solve, baffled
    search.run()
    assert search.statistics.paths == {"completed": 1, "merged": 3, "cut": 4}
    assert search.incomplete_because() == [
        "step 9: the solver could not decide whether a branch can be taken"
    ]


def test_a_candidate_that_does_not_replay_is_tried_on_another_path():
    class Picky(Toy):
        def confirm(self, bug, inputs, model):
            return model.get(inputs[0].symbols[0]) == 1 and super().confirm(bug, inputs, model)

    toy, _ = explore(Picky([*DETOUR * 2, ("fail", "bug", 1)]))
    assert toy.found["bug"][0] == 1


def test_what_was_pruned_at_one_bound_is_searched_at_the_next(monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_BOUND", 2)
    toy, search = explore([*FLAG, *repeat(9, DETOUR), BUG])
    assert [*toy.found, search.bounds.level.rounds, search.incomplete_because()] == ["bug", 16, []]


def test_a_merge_still_counts_when_its_sibling_is_reopened(monkeypatch):
    """The side that loops is pruned provisionally, and the side with the bug for good."""
    monkeypatch.setattr(tuning, "FIRST_BOUND", 2)
    looping = [*repeat(3, []), ("if", "flag", [], [])]
    toy, search = explore([*toss([("set", "flag", 1)]), *toss([BUG], looping)], "branch")
    assert (toy.found, search.statistics.paths["merged"]) == ({}, 1)
    assert search.incomplete_because() == [
        "paths were merged at branch coverage, which may hide bugs"
    ]


def test_a_slow_run_gets_a_longer_timeout():
    toy, search = explore([*FLAG, ("sleep", 3), BUG])
    assert [*toy.found, {*toy.stalls}, search.incomplete_because()] == ["bug", {1, 2}, []]


def test_a_stall_that_was_given_up_is_not_run_again(monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_BOUND", 1)
    endless = [("while", 1, [])]
    toy = Toy(toss(endless, [("sleep", math.inf)]))

    def stop(search):
        if search.bounds.level.rounds > 2048:
            raise OutOfTime

    search = search_of(toy, on_tick=stop)
    with pytest.raises(OutOfTime):
        search.run()
    assert toy.stalls == sorted(set(toy.stalls))
    assert f"a run went on for {toy.stalls[-1]:.0f} s" in search.incomplete_because()[0]


@pytest.mark.parametrize(
    "elsewhere",
    [[("fail", "bug", 1)], [("set", "flag", 1)]],
    ids=["behind a new branch", "after it"],
)
def test_a_vast_subtree_does_not_starve_a_bug_elsewhere(elsewhere, monkeypatch):
    monkeypatch.setattr(tuning, "TURN", 200)
    toy = Toy([*toss(elsewhere), BUG, ("while", 1, DETOUR)])

    def stop(search):
        if toy.found or toy.runs > 100:
            raise OutOfTime

    with pytest.raises(OutOfTime):
        explore(toy, "path", on_tick=stop)
    assert toy.found


def test_counts_and_reasons_agree_at_every_tick(monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_BOUND", 1)
    program, ticks = [*FLAG, *repeat(3, DETOUR), BUG], []

    def look(search):
        ticks.append(search.incomplete_because())
        assert min(search.statistics.paths.values(), default=0) >= 0
        assert bool(search.statistics.paths["cut"]) == bool(ticks[-1])

    explore(program, on_tick=look)
    assert any(ticks)


def test_the_deadline_ends_an_endless_search():
    def expire(search):
        if search.statistics.runs == 3:
            search.stopping.deadline = 0

    search = search_of([("while", 1, [])], on_tick=expire)
    with pytest.raises(OutOfTime):
        search.run()
    assert search.statistics.runs == 3


@pytest.mark.slow
def test_a_very_long_path_needs_no_deep_c_stack():
    churn = [("set", "x", ("+", "x", 2)), ("set", "x", ("^", "x", 6))] * 50_000
    start = [("draw", "x", 3), ("set", "x", ("*", "x", 2)), *DETOUR]
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000)
    try:
        toy, search = explore([*start, *DETOUR, *churn, ("fail", "bug", ("&", "x", 1))])
    finally:
        sys.setrecursionlimit(limit)
    assert (toy.found, search.incomplete_because(), total(search)) == ({}, [], 3)


def test_a_bug_past_the_bound_is_not_starved_by_the_paths_within_it(monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_BOUND", 4)
    monkeypatch.setattr(tuning, "TURN", 200)
    toy = Toy(toss(DETOUR * 30, [*repeat(9, []), ("fail", "bug", 1)]))

    def stop(search):
        if toy.found or toy.runs > 1000:
            raise OutOfTime

    with pytest.raises(OutOfTime):
        explore(toy, "path", on_tick=stop)
    assert toy.found


def test_directed_search_repeats_and_takes_no_path_twice(monkeypatch):
    """`n == 9` is never true, so the inputs that come to it are changed again and again."""
    program = [*toss([("set", "n", ("+", "n", 1))]) * 7, ("if", ("==", "n", 9), [], [])]
    monkeypatch.setattr(tuning, "TURN", 16)
    orders = []
    for _ in range(2):
        toy, order = Toy(program), []
        _, search = explore(toy, "path", on_tick=lambda s, order=order: order.append(s.state.node))
        assert toy.runs == search.statistics.paths["completed"] == 2**7
        orders.append([node.fork.key for node in order])
    assert orders[0] == orders[1]


def test_directed_search_leaves_most_merges(monkeypatch):
    program = [*toss([("set", "n", ("+", "n", 1))]) * 14, ("fail", "bug", ("==", "n", 15))]
    depth_first = total(explore(program)[1])
    monkeypatch.setattr(tuning, "TURN", 200)
    assert depth_first < total(explore(program)[1]) < 2**14 // 40


def test_a_search_short_of_memory_only_takes_more_paths(monkeypatch):
    def run():
        toy, search = explore([*DETOUR * 6, ("draw", "x", 2), ("fail", "bug", ("&", "x", 1))])
        return list(toy.found), search.incomplete_because(), total(search)

    *roomy, few = run()
    monkeypatch.setattr(tuning, "TURN", 10)
    monkeypatch.setattr(tuning, "HEAVIEST_TREE", 10)
    monkeypatch.setattr(tuning, "MOST_CONJUNCTS", 3)
    *cramped, many = run()
    assert cramped == roomy == [["bug"], []]
    assert many > few


def test_a_goal_that_is_closed_from_outside_retires_its_guards():
    program = [*toss([("set", "n", ("+", "n", 1))]) * 8, ("fail", "bug", ("==", "n", 9))]
    guarded, search = explore(program, interpolation="core")[1], search_of(program)
    search.goals.close(search.target.bit["bug"])
    search.run()
    assert total(search) <= 9 < total(guarded)


@pytest.mark.parametrize("seed", range(10))
def test_the_papers_algorithm_agrees_with_running_every_input(seed):
    program = random_program(Random(seed))
    runs = list(every_run(program))
    for level in ("path", "context", "error", "branch"):
        toy, search = explore(program, level, paper=True, interpolation="core", strategy="dfs")
        assert toy.covered(search) == {side for run in runs for side in run.sides}
        assert level == "branch" or toy.found.keys() == {run.failure for run in runs} - {None}


def test_the_papers_algorithm_subsumes_no_loop():
    def stop(search):
        if search.bounds.level.rounds > 2 * tuning.FIRST_BOUND:
            raise OutOfTime

    endless = [("cycle", ["n"], 1, [("set", "n", ("^", "n", 1))])]
    assert explore(endless, on_tick=stop)[1].incomplete_because() == []
    with pytest.raises(OutOfTime):
        explore(endless, on_tick=stop, paper=True)
