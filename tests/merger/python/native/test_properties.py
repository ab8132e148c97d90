"""A test for Hypothesis and a harness for Atheris are entries."""

import pytest

import merger
from tests.merger.python.native.marked import check, codes, found, marked, verdicts

TESTS = "tests.py"


def test_simple_strategies_are_searched_exactly():
    report = check(TESTS, no_native=True, max_length=2)
    assert verdicts(report) == {
        **dict.fromkeys(("test_holds", "test_holds_for_text", "test_holds_for_mapped"), "clean"),
        **dict.fromkeys(("test_raises", "test_built"), "bugs"),
        **dict.fromkeys(("test_composite", "test_library_type"), "refused"),
        "TestMethods.test_method": "incomplete",
    }
    assert codes(report)["test_raises"] == "test_raises.hypothesis.inner_test(n=123456789)"


@pytest.mark.slow
def test_other_strategies_are_drawn_natively():
    report = check(TESTS, max_length=2)
    assert found(report) == marked(TESTS)
    assert not report.unconfirmed
    assert "Ticket(number=700)" in codes(report)["test_composite"]


@pytest.mark.slow
def test_a_test_that_needs_a_fixture_is_refused(tmp_path):
    source = "from hypothesis import given\n@given(n=...)\ndef test(tmp_path, n: int): pass\n"
    (tmp_path / "test_it.py").write_text(source)
    with pytest.raises(merger.InputError, match="takes `tmp_path` from pytest"):
        merger.check(tmp_path / "test_it.py", merger.Options(no_native=True))


@pytest.mark.slow
@pytest.mark.parametrize("no_native", [True, False])
def test_an_example_outside_the_strategy_is_tried(tmp_path, no_native):
    (path := tmp_path / "test_it.py").write_text(
        "from hypothesis import example, given, strategies as st\n"
        "@given(st.integers(0, 5), st.just([]))\n@example(77, [1])\n"
        "@example(n=9, items=[]).xfail()\n"
        "def test(n, items):\n    assert n != 9\n    assert n != 77\n"
    )
    [finding] = merger.check(path, merger.Options(no_native=no_native)).findings
    assert finding.line == 7


@pytest.mark.parametrize("join", ["never", "always"])
def test_an_exit_fails_a_test(tmp_path, join):
    (path := tmp_path / "test_it.py").write_text(
        "import sys\nfrom hypothesis import given, strategies as st\n"
        "@given(st.integers())\ndef test(n):\n    if n == 77: sys.exit(0)\n"
    )
    [finding] = merger.check(path, merger.Options(no_native=True, join=join)).findings
    assert (finding.kind, finding.line) == ("SystemExit", 5)


def test_a_harness_needs_no_atheris():
    report = check("harness.py", no_native=True, max_length=7, max_findings=1)
    assert list(verdicts(report)) == ["fuzz"]
    assert found(report) == marked("harness.py")
