import pytest

from juliet import Marked, Returns, Score, SuiteError, find_python_cases

BAG, SET = Returns("expected_result"), Returns("expected_result_set")


def test_cases_are_found_without_running_them(tmp_path):
    files = {
        "marked.py": "1 // 0\n\f\ndef target(a):\n    a[0]  # bug: TypeError\n    not Python",
        "deep/bag.py": "def bag(a): ...\ndef expected_result(): ...",
        "deep/some.py": "@symbolic(a=1)\ndef some (a): ...\ndef expected_result_set(): ...",
        "mute.py": "def mute(a): ...\n#def expected_result(): ...",
        "helper.py": "class A:\n    def target(self): ...",
    }
    (tmp_path / "deep").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    cases, unscored = find_python_cases(tmp_path)
    assert [(case.name, case.family, case.entry, case.truth) for case in cases] == [
        ("deep/bag", "deep", "bag", BAG),
        ("deep/some", "deep", "some", SET),
        ("marked", ".", "target", Marked(frozenset({(4, "TypeError")}))),
    ]
    assert unscored == ["mute"]


def test_every_marked_bug_must_be_found_and_no_other():
    truth = Marked(frozenset({(3, "KeyError"), (5, "TypeError")}))
    assert truth.score(truth.bugs) == Score(found=True, false_alarms=0, other_findings=0)
    wrong = [(3, "KeyError"), (5, "KeyError")]
    assert truth.score(wrong) == Score(found=False, false_alarms=1, other_findings=0)


@pytest.mark.parametrize(
    ("truth", "listed", "returned", "found", "remarks"),
    [
        (BAG, "[0, 'a', None, 1]", ["True", "None", '"a"', "0"], True, []),
        (BAG, "[0, 1, 1]", ["0", "1"], True, ["the bag differs: 1 (x1, listed x2)"]),
        (SET, "{0, 1}", ["0", "1", "1"], True, []),
        (SET, "set()", ["<map>"], True, ["not expected: <map>"]),
        (BAG, "[1, 2]", ["1", "'2'"], False, ["not reached: 2", "not expected: '2'"]),
        (BAG, "([1, 2], float('nan'))", ['float("nan")', "[1,2]"], True, []),
    ],
)
def test_returned_values_against_the_listed_ones(truth, listed, returned, found, remarks):
    assert truth.compare(listed, returned) == (found, remarks)


def test_a_listing_must_be_a_collection():
    with pytest.raises(SuiteError, match="must return a list or a set, not 3"):
        BAG.compare("3", [])
