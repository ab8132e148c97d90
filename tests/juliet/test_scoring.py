import pytest

from merger.findings.finding import Frame
from merger.juliet.expected import Score
from merger.juliet.faults import fault_of, wrong_label_of
from merger.juliet.scoring import BadHalf
from tests.merger.reports import samples

NAME = "CWE121_Bad_Index__good_luck_01"
WRITE = "out-of-bounds-write"
TRUTH = BadHalf(NAME, (), fault_of(121, NAME))


def finding(*functions, kind=WRITE):
    return samples.finding(kind=kind, stack=tuple(Frame(f, "a.c", 1) for f in functions))


def scored(*findings, truth=TRUTH):
    return truth.score(samples.report(findings=findings))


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
    assert scored(finding(*stack, "main")) == Score(True, [])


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
    assert scored(alarm := finding(*stack, "main")) == Score(False, [alarm])


def test_another_kind_in_the_bad_half_is_neither():
    assert scored(finding("bad", "main", kind="assertion")) == Score(False, [], other_findings=1)


def test_a_false_alarm_of_any_kind_counts_beside_a_hit():
    findings = [finding("good", kind="assertion"), finding("good"), finding("bad")]
    assert scored(*findings) == Score(True, findings[:2])


def judged(folder, cwe, family, text, kind, line):
    """The score of one finding in a support function, which `line` of the bad half called."""
    file = folder / "case.c"
    file.write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    truth = BadHalf(NAME, (file,), fault_of(cwe, family), wrong_label_of(cwe, family))
    stack = Frame("show", "io.c", 1), Frame("bad", str(file), line)
    score = scored(samples.finding(kind=kind, stack=stack), truth=truth)
    return score.found, score.found_instead, score.other_findings


def test_a_fitting_kind_counts_only_at_the_flaw(tmp_path):
    text = "/* FLAW \xe9 */\ndata = RAND32();\nsum = data + 1;\n"
    case = tmp_path, 190, "CWE190_T__unsigned_int_rand_add", text
    assert judged(*case, "unsigned-overflow", 3) == (True, False, 0)
    assert judged(*case, "unsigned-overflow", 2) == (False, False, 1)
    assert judged(*case, "lossy-conversion", 3) == (False, False, 1)


def test_a_bug_comment_marks_the_only_line_that_counts(tmp_path):
    case = tmp_path, 121, "CWE121_T__own", "a[i] = 0;\nb[i] = 0; /* bug: write */\n", WRITE
    assert [judged(*case, line)[0] for line in (1, 2)] == [False, True]


def test_the_real_fault_behind_a_wrong_label_is_kept_apart(tmp_path):
    text = "/* FLAW */\nprint(data);\nfree(data);\n"
    scoped, static = "CWE590_T__free_int_declare", "CWE590_T__free_int_static"
    assert judged(tmp_path, 590, scoped, text, "use-after-scope", 2) == (False, True, 0)
    assert judged(tmp_path, 590, static, text, "use-after-scope", 2) == (False, False, 1)
