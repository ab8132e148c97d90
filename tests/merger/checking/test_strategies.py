"""Strategies, stopping conditions and array models, on real programs."""

import pytest

from merger import InputError, Options, check
from merger.checking.options import ARRAY_MODELS, STRATEGIES
from tests.merger.c.checked import exactly, incomplete, report_on

THREE_BUGS = """
int main(void) {
    int sum = 0;
    for (int i = 0; i < 4; i++)
        if (getchar() == 'a') sum += 1 << i;
    assert(sum != 1);  // bug: assertion
    assert(sum != 6);  // bug: assertion
    assert(sum != 15);  // bug: assertion
    return 0;
}
"""

MODULE = """
def first(a: bool, b: bool, c: bool):
    total = 0
    if a:
        total += 1
    if b:
        total += 2
    if c:
        total += 4
    return 1 // (total - 5)


def second(n: int):
    if n > 3:
        return [1, 2][n]
    return 0
"""


@pytest.fixture
def module(tmp_path):
    (path := tmp_path / "shop.py").write_text(MODULE)
    return path


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
@pytest.mark.slow
def test_every_strategy_finds_every_bug(tmp_path, module, strategy):
    exactly(tmp_path, THREE_BUGS, search=strategy, stdin_bytes=4)
    report = check(module, Options(search=strategy))
    assert [(f.line, f.kind) for f in report.findings] == [
        (10, "ZeroDivisionError"),
        (15, "IndexError"),
    ]
    assert report.complete


def test_generational_search_goes_on_after_a_divergence(tmp_path):
    """Each run has another process number, so a run that repeats a prefix strays from it."""
    text = """
    int main(void) {
        int first = getchar();
        if (first == 'x') assert(getchar() != 'y');  // bug: assertion
        if (first == 'p') {
            char path[32] = {0};
            readlink("/proc/self", path, sizeof path - 1);
            if (getchar() + atoi(path) % 64 == 100) return 1;
        }
        return 0;
    }
    """
    report = report_on(tmp_path, text, search="generational")
    assert [finding.kind for finding in report.findings] == ["assertion"]
    assert report.work.divergences > 0
    assert any("diverged" in reason for reason in report.incomplete_because)


def test_a_limit_on_paths_holds_for_a_whole_module(module):
    report = check(module, Options(max_paths=3, coverage="path"))
    assert report.paths.total == report.work.runs == 3
    assert report.incomplete_because == ("the search stopped at --max-paths 3",)


def test_a_limit_that_the_search_just_meets_leaves_it_complete(module):
    whole = check(f"{module}:first", Options(coverage="path"))
    limited = check(f"{module}:first", Options(coverage="path", max_paths=whole.paths.total))
    assert (limited.complete, limited.paths) == (True, whole.paths)


def test_a_limit_on_findings(tmp_path):
    report = report_on(tmp_path, THREE_BUGS, max_findings=2)
    assert len(report.findings) == 2
    assert report.incomplete_because == ("the search stopped at --max-findings 2",)


def test_an_ignored_finding_does_not_count(tmp_path):
    text = THREE_BUGS.replace("bug: assertion", "merger: ignore", 2)
    assert len(report_on(tmp_path, text, max_findings=1).findings) == 1


def test_a_coverage_target_is_for_each_entry(module):
    report = check(module, Options(coverage_target=50))
    assert report.incomplete_because == tuple(
        f"{name}: the search stopped at --coverage-target 50" for name in ("first", "second")
    )
    assert (report.work.runs, report.branches.covered, report.branches.total) == (2, 4, 8)


@pytest.mark.parametrize(
    "wrong", [{"max_paths": 0}, {"coverage_target": 101}, {"search": "best"}, {"arrays": "x"}]
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(InputError):
        Options(**wrong)


@pytest.mark.parametrize("model", ARRAY_MODELS)
@pytest.mark.slow
def test_the_array_models_agree_in_c(tmp_path, model):
    """The loop over `rand` ends only by subsumption, which compares the cells of `seen`."""
    text = """
    int large[2000];
    int main(void) {
        int small[4], seen[2] = {0}, *either[2] = {small, large};
        int i = getchar() & 3, j = getchar() & 3;
        small[i] = 7;
        if (getchar() == 'a') large[j] = 9;
        if (getchar() == 'b') large[1999] = 1;
        assert(large[i] != 9 || i == j);
        assert(large[i + 1] != 9);  // bug: assertion
        assert(either[i & 1][i] != 9);  // bug: assertion
        while (rand() & 1) {
            seen[1] = seen[0];
            seen[0] = 1;
        }
        assert(!seen[1] || i);  // bug: assertion
        return small[j] ? 0 : 1;  // bug: uninitialized-read
    }
    """
    exactly(tmp_path, text, arrays=model)


def test_the_theory_of_arrays_hides_no_leak(tmp_path):
    text = """
    uintptr_t kept[2];
    int main(void) {
        kept[1] = (uintptr_t)malloc(8) + (rand() & 64) * 1000;  // bug: memory-leak
    }
    """
    incomplete(tmp_path, text, "moves a kept address", arrays="theory", checks=("memory-leak",))


@pytest.mark.parametrize("model", ARRAY_MODELS)
def test_the_array_models_agree_in_python(tmp_path, model):
    (path := tmp_path / "rates.py").write_text("def f(i: int):\n    1 // [3, 0, 2, 5][i % 4]\n")
    report = check(path, Options(arrays=model, coverage="path"))
    assert [finding.kind for finding in report.findings] == ["ZeroDivisionError"]
    assert (report.complete, report.work.runs > 2) == (True, model == "cells")
