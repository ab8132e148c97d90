from types import SimpleNamespace

import pytest

from juliet import Score
from juliet.scoring import BadHalf

NAME = "CWE121_Bad_Index__good_luck_01"
WRITE = "out-of-bounds-write"
TRUTH = BadHalf(NAME, (WRITE,))


def finding(*functions, kind=WRITE):
    return SimpleNamespace(kind=kind, stack=[SimpleNamespace(function=f) for f in functions])


@pytest.mark.parametrize(
    "stack",
    [
        ["bad"],
        [f"{NAME}_bad"],
        ["print_text", f"{NAME}b_badSink", f"{NAME}_bad"],
        ["good_helper", "bad"],
        ["helperBad", "run"],
        ["bad2"],
    ],
)
def test_a_fault_under_the_bad_half_is_found(stack):
    score = TRUTH.score([finding(*stack, "main")])
    assert score == Score(found=True, false_alarms=0, other_findings=0)


@pytest.mark.parametrize(
    "stack",
    [
        [f"{NAME}_good"],
        ["print_text", "goodB2G", f"{NAME}_good"],
        ["badSink", "good"],
        ["print_text"],
        ["badge"],
        [],
    ],
)
def test_a_fault_anywhere_else_is_a_false_alarm(stack):
    score = TRUTH.score([finding(*stack, "main")])
    assert score == Score(found=False, false_alarms=1, other_findings=0)


def test_another_kind_in_the_bad_half_is_neither():
    score = TRUTH.score([finding("bad", "main", kind="assertion")])
    assert score == Score(found=False, false_alarms=0, other_findings=1)


def test_a_false_alarm_of_any_kind_counts_beside_a_hit():
    findings = [finding("good", kind="assertion"), finding("good"), finding("bad")]
    assert TRUTH.score(findings) == Score(found=True, false_alarms=2, other_findings=0)
