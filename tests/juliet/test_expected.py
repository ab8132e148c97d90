from pathlib import Path

import pytest

from merger.checking.report import Paths
from merger.juliet.expected import Bug, Marked, Verdict
from tests.merger.reports.samples import finding, report


def judged(truth, *findings, complete=True, merged=0):
    listed = [finding(kind=kind, file=file, line=line) for kind, file, line in findings]
    reasons = () if complete else ("time ran out",)
    score = truth.score(report(findings=listed, incomplete_because=reasons, paths=Paths(9, merged)))
    return score.found, len(score.false_alarms)


def test_every_marked_bug_must_be_found_in_its_file_and_no_other():
    truth = Marked((Bug("crash", Path("a.c"), 3), Bug("assertion")))
    assert judged(truth, ("crash", "./a.c", 3), ("assertion", "b.c", 8)) == (True, 0)
    assert judged(truth, ("crash", "b.c", 3), ("assertion", "b.c", 8)) == (False, 1)
    assert judged(Marked(()), ("crash", "a.c", 3)) == (False, 1)


@pytest.mark.parametrize(
    ("wanted", "right"), [(True, [True, False]), (False, [False, True]), (None, [True, True])]
)
def test_completeness_is_part_of_the_answer(wanted, right):
    assert [judged(Marked((), wanted), complete=each)[0] for each in (True, False)] == right


def test_merged_paths_prove_safety_but_not_termination():
    assert judged(Verdict(("signed-overflow",), ()), merged=1) == (True, 0)
    assert judged(Verdict(("infinite-loop",), ()), merged=1) == (False, 0)
