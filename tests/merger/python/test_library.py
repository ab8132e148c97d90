"""Input stays symbolic through the standard library, and a difference from it is never a proof."""

import runpy

import pytest

from merger.debugger.python.tracer import library
from tests.merger.python.test_language import (
    PROGRAMS,
    assert_finds_every_assertion,
    check,
    interpreter,
)

SLOW = pytest.mark.slow
NAMES = ["coroutines", *(pytest.param(n, marks=SLOW) for n in ("containers", "texts", "values"))]
VERSIONS = ["3.11", *(pytest.param(each, marks=SLOW) for each in ("3.12", "3.13", "3.14"))]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("name", NAMES)
def test_every_assertion_is_found_in_a_complete_search(name, version):
    path = PROGRAMS / "library" / f"{name}.py"
    assert_finds_every_assertion(path, check(path, python=interpreter(version)))


@pytest.mark.parametrize("join", ["never", pytest.param("always", marks=SLOW)])
def test_each_hidden_failure_is_a_finding_or_a_gap(join):
    path = PROGRAMS / "library/hidden.py"
    report = check(path, join=join)
    lines = enumerate(path.read_text().splitlines(), 1)
    marks = [(at, word) for at, text in lines for word in text.partition("  # ends: ")[2].split()]
    gaps = {(int(reason.split(":")[1]), "gap") for reason in report.incomplete_because}
    assert sorted([*gaps, *((each.line, each.kind) for each in report.findings)]) == sorted(marks)


@SLOW
def test_each_followed_module_does_what_it_does_for_real():
    followed = runpy.run_path(str(PROGRAMS / "library/followed.py"))
    assert {*" ".join(followed["CALLS"]).split()} == {n for n in library._ROWS if n[0] != "+"}
    report = check("library/followed.py:same")
    assert (report.findings, report.unconfirmed) == ((), ())
    assert [reason for reason in report.incomplete_because if "during import" not in reason] == []
    assert report.paths.total > len(followed["CALLS"])


def test_a_fault_in_the_library_is_at_the_callers_line_and_is_not_raised_on_purpose(tmp_path):
    path = tmp_path / "odds.py"
    path.write_text(
        "from fractions import Fraction\ndef odds(x: int):\n    Fraction(1, x % 99 - 77)\n"
    )
    report = check(path)
    assert [(each.kind, each.line) for each in report.findings] == [("ZeroDivisionError", 3)]
    assert report.complete


def test_a_module_of_the_target_with_a_standard_name_is_its_own(tmp_path):
    (tmp_path / "base64.py").write_text("def b64encode(x):\n    return x + 1\n")
    (tmp_path / "_strptime.py").write_text("raise SystemExit\n")
    path = tmp_path / "main.py"
    path.write_text(
        "import base64, time\n"
        "def f(x: int):\n"
        "    time.strptime\n"
        "    assert base64.b64encode(x) != 78\n"
    )
    assert_finds_every_assertion(path, check(path))
