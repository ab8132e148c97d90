"""Path merging on C programs: it loses nothing, it saves paths, and it says when it stopped."""

import functools

import pytest

from merger.checking.options import COVERAGE_LEVELS
from merger.debugger.c.given import Given
from merger.debugger.c.session import Session
from merger.engine.search import Search
from tests.merger import programs
from tests.merger.programs import found, marked

check = functools.cache(programs.check)


@pytest.mark.parametrize(
    "name",
    [
        "rule1_call_stack",
        "rule1_loop_count",
        "rule2_selected_value",
        "rule3_concrete_operands",
        "rule4_every_guard",
        "rule5_retirement",
        "rule6_projection",
        "rule7_cut_subtree",
    ],
)
def test_no_bug_is_merged_away(name):
    report = check(name)
    assert (found(report), report.incomplete_because) == (marked(name), ())


def test_context_coverage_keeps_every_guard_too():
    report = check("rule4_every_guard", coverage="context")
    assert (found(report), report.complete) == (marked("rule4_every_guard"), True)


def test_a_call_without_a_model_stops_merging_and_is_named():
    report = check("rule7_unsure_subtree")
    assert found(report) == marked("rule7_unsure_subtree")
    assert "a64l has no model" in report.incomplete_because[0]


@pytest.mark.parametrize(
    ("name", "coverage", "most"),
    [
        ("independent_choices", "error", 15),
        ("independent_choices", "context", 15),
        ("counted_choices", "error", 1 + 12 * 13 // 2),
    ],
)
def test_exploding_programs_take_few_paths(name, coverage, most):
    report = check(name, coverage=coverage)
    assert report.verdict == "clean"
    assert report.paths.total <= most


def test_each_level_takes_more_paths_than_the_last_for_the_same_branches():
    reports = [check("levels", coverage=level) for level in COVERAGE_LEVELS]
    branch, error, context, path = (report.paths.total for report in reports)
    assert branch < error < context < path == 2**6
    assert len({report.branches.taken for report in reports}) == 1
    assert all(found(report) == marked("levels") and report.complete for report in reports[1:])


def test_branch_coverage_can_miss_a_bug_and_says_so():
    report = check("levels", coverage="branch")
    assert (found(report), report.verdict) == ([], "incomplete")
    assert "merged at branch coverage" in report.incomplete_because[0]


@pytest.mark.parametrize("name", ["rule4_every_guard", "rule7_cut_subtree"])
def test_stepping_gives_what_the_journal_gives(name):
    journal, stepped = check(name), check(name, step=True)
    assert (stepped.paths, stepped.branches) == (journal.paths, journal.branches)
    assert (stepped.findings, stepped.complete) == (journal.findings, True)


def test_deepening_finds_a_bug_in_an_endless_loop_and_ctrl_c_keeps_it():
    def interrupt(progress):
        if progress.findings == 2:
            raise KeyboardInterrupt

    report = programs.check("endless_loop", interrupt)
    assert (found(report), report.interrupted) == (marked("endless_loop"), True)


def test_the_time_limit_gives_the_results_so_far(monkeypatch):
    def expire(search):
        if search.target.findings:
            search.stopping.deadline = 0
        return next_pick(search)

    next_pick = Search.next_pick
    monkeypatch.setattr(Search, "next_pick", expire)
    report = programs.check("endless_loop")
    assert (found(report), report.timed_out) == (marked("endless_loop")[:1], True)
    assert report.incomplete_because[0].startswith("the time limit")


def test_a_run_that_strays_from_its_prefix_is_a_divergence(monkeypatch):
    start = Session.start
    monkeypatch.setattr(Session, "start", lambda self, _, *rest: start(self, Given(), *rest))
    report = programs.check("rule3_concrete_operands")
    assert (report.verdict, report.paths.merged) == ("incomplete", 0)
    assert report.paths.cut > 0
    assert all("diverged" in reason for reason in report.incomplete_because)
