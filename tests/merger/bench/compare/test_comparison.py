import pytest

from merger.bench.compare import forms
from merger.bench.compare.comparison import Comparison, Side
from merger.bench.rows import Found, Row

A, B = Found("crash", "a.c", 1), Found("crash", "a.c", 2)


def row(case, *findings, **more):
    usual = {"outcome": "found", "seconds": 1.0, "paths": 10, "complete": True, "coverage": "error"}
    return Row(case=case, cwe=0, family="", variant="", findings=findings, **usual | more)


def compared(old, new):
    return Comparison(Side("old", "path", old), Side("new", "error", new))


def test_findings_are_told_apart_by_case_and_place():
    late = row("c", outcome="timeout", timed_out=True)
    old = [row("a", A), row("b", A), row("c", A), row("d", A), row("e", A), row("e", A)]
    result = compared(old, [row("a", A), row("b", B), late, row("e", A), row("e"), row("f", A)])
    assert [(c.status, c.case, c.line, c.cause) for c in result.changes] == [
        ("lost", "b", 1, ""),
        ("gained", "b", 2, ""),
        ("lost", "c", 1, "time ran out"),
        ("unchecked", "d", 1, ""),
        ("rarer", "e", 1, ""),
    ]
    assert result.same_findings == 1


def test_ratios_are_over_the_cases_that_both_sides_finished():
    old = [row("a", paths=80), row("b", paths=20), row("c"), row("c", timed_out=True), row("d")]
    result = compared(old, [row("a"), row("b"), row("c"), row("d", outcome="error"), row("e")])
    paths = result.totals["paths"]
    assert (paths.ratio, paths.geometric_mean) == (5, pytest.approx(4))
    assert result.excluded == {"timeout": 1, "error": 1, "only in the candidate": 1}
    assert result.totals["explore_seconds"].ratio is None


def test_repeats_give_medians_and_a_test():
    old, new = ([row("a", paths=n) for n in counts] for counts in ([5, 6, 8, 99], [1, 2, 3, 4]))
    result = compared(old, new)
    paths = result.pairs[0].measures["paths"]
    assert (paths.ratio, paths.p, paths.a12) == (2.8, pytest.approx(2 / 70), 1)
    assert (result.totals["paths"].candidate_lower, result.totals["seconds"].candidate_lower) == (
        1,
        0,
    )
    assert not result.notes
    assert "too few repeats" in compared(old[:3], new[:3]).notes[0]


def test_long_lists_are_cut_and_names_stay_text():
    old = [row(f"\x1b[2J{n}", A, paths=10 + n) for n in range(60)]
    result = compared(old, [row(each.case) for each in old])
    short, whole = ("\n".join(x.plain for x in forms.text(result, every)) for every in (0, 1))
    assert "10 more that differ less" in short
    assert ("69 / 10" in short, "10 / 10" in short, "10 / 10" in whole) == (True, False, True)
    assert (short.count("lost: "), whole.count("lost: ")) == (20, 60)
    assert "\x1b" not in whole
