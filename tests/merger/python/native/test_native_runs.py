"""Native runs find what the solver cannot see, and change nothing else."""

import math
import subprocess
import sys

import pytest

import merger
from merger.checking.python.session import open_session
from merger.engine.strategies.stopping import Stopping
from merger.python.native.campaign import Campaign, Yield
from tests.merger.python.native.marked import PROGRAMS, check, codes, found, marked, verdicts

HIDDEN = "import marshal\ndef f(text: str):\n    text = marshal.loads(marshal.dumps(text))\n"


def check_source(folder, source, **options):
    (folder / "case.py").write_text(source)
    return merger.check(f"{folder}/case.py:f", merger.Options(**options))


def test_a_fault_is_found_shrunk_and_counted_apart():
    report = check("unseen.py:compared", max_findings=1)
    assert codes(report) == {"compared": "compared('open SESAME')"}
    assert report.findings[0].confirmed
    assert report.native.runs > report.paths.total
    assert report.branches.covered == report.branches.total == 2


@pytest.mark.slow
def test_every_fault_is_found_and_nothing_else():
    report = check("unseen.py", keep_calls=True)
    assert found(report) == marked("unseen.py")
    assert not report.unconfirmed
    assert "clean" not in verdicts(report).values()
    assert codes(report)["of_object"] == "of_object(Label('tag', 77))"
    assert codes(report)["long"] == f"long('{'0' * 40}', [0, 0])"


@pytest.mark.slow
def test_hangs_exits_effects_and_state_are_survived_and_noted():
    notes = "\n".join(check("unseen.py", keep_calls=True).native.notes)
    for words in "took too long", "ended the interpreter", "writing to", "needs earlier calls":
        assert words in notes
    assert "could not go on" not in notes
    assert not (PROGRAMS / "written").exists()


@pytest.mark.slow
def test_chance_is_seeded_in_the_code():
    assert "seed(0)" in codes(check("unseen.py", keep_calls=True))["by_chance"]


def test_branches_are_those_of_the_search_and_each_has_a_call():
    report = check("decisions.py", keep_calls=True)
    assert not check("decisions.py", no_native=True).branches.covered > report.branches.total * 0.6
    assert [(place.line, place.side) for place in report.places if not place.covered] == []
    assert frozenset().union(*(call.branches for call in report.calls)) == report.branches.taken


@pytest.mark.slow
def test_a_seed_repeats_the_runs():
    def first_inputs(seed):
        with open_session(f"{PROGRAMS}/decisions.py", merger.Options()) as (session, _):
            [entry] = session.wait_until_ready(math.inf)
            campaign, yielded = Campaign(session, entry, {}, seed), Yield()
            assert campaign.start(lambda: None)
            campaign.turn(yielded, 0.3, Stopping(), [], [])
        return [covering.code for covering in yielded.coverings[:8]]

    assert first_inputs(1) == first_inputs(1) != first_inputs(2)


@pytest.mark.parametrize("options", [{"paper": True}, {"coverage": "path"}, {"no_native": True}])
def test_they_are_off_where_the_search_is_studied(options):
    report = check("unseen.py:compared", max_length=1, **options)
    assert (report.verdict, report.native.runs) == ("incomplete", 0)


def test_a_complete_check_makes_none(tmp_path):
    report = check_source(tmp_path, "def f(n: int):\n    return n // 2\n")
    assert (report.verdict, report.native.runs) == ("clean", 0)


@pytest.mark.slow
def test_going_first_leaves_complete_entries_clean(tmp_path, monkeypatch):
    monkeypatch.setattr("merger.python.native.tuning.SHORT_SHARE", 1000)
    source = "def f(n: int):\n    return n // 2\ndef g(n: int):\n    return n // 3\n"
    (tmp_path / "two.py").write_text(source)
    report = merger.check(tmp_path / "two.py", merger.Options(time_limit=600))
    assert (report.verdict, report.timed_out, report.native.runs > 0) == ("clean", False, True)


@pytest.mark.slow
def test_a_bound_that_the_user_sets_holds(tmp_path):
    source = f"{HIDDEN}    assert len(text) < 4\n"
    report = check_source(tmp_path, source, max_length=3, max_char=127)
    assert (report.verdict, report.native.runs > 0) == ("incomplete", True)


@pytest.mark.slow
def test_they_are_confined_even_where_effects_are_allowed(tmp_path):
    outside = tmp_path / "outside"
    source = f"{HIDDEN}    if text == 'write':\n        open({str(outside)!r}, 'w').close()\n"
    report = check_source(tmp_path, source, allow_effects=True, max_length=6)
    assert "writing to" in report.native.notes[0]
    assert not outside.exists()


@pytest.mark.slow
def test_an_interpreter_without_hypothesis_is_lent_it(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    source = f"{HIDDEN}    assert text != 'needle'\n"
    report = check_source(project, source, python=f"{tmp_path}/bare/bin/python", max_findings=1)
    assert codes(report) == {"f": "f('needle')"}
    assert [path.name for path in project.iterdir()] == ["case.py"]


@pytest.mark.slow
def test_types_that_only_hypothesis_can_make():
    report = check("typed.py", max_length=2)
    assert found(report) == marked("typed.py")
    assert "refused" not in verdicts(report).values()
    assert codes(report)["registered"] == "registered((Handle('xx'),))"


@pytest.mark.slow
def test_the_solvers_input_is_shrunk_if_it_is_ugly(tmp_path):
    source = "def f(x: float):\n    assert not (x * x > 7.123456789 and x * x < 1e300)\n"
    assert codes(check_source(tmp_path, source))["f"] in ("f(3.0)", "f(-3.0)")


@pytest.mark.slow
def test_an_input_has_round_numbers_and_no_needless_argument(tmp_path):
    source = HIDDEN.replace("text: str", "text: str, pad: str = ' ', size: int = 0")
    source += "    assert text != 'x' or marshal.loads(marshal.dumps(size)) < 73_456_789\n"
    assert codes(check_source(tmp_path, source, max_findings=1))["f"] == "f('x', size=100000000)"


def test_a_failure_with_a_doubt_is_kept_apart(tmp_path):
    source = "def f(a, b):\n    return a.upper() + (b + 1)\n"
    report = check_source(tmp_path, source, no_native=True, max_length=1)
    assert (report.verdict, report.findings) == ("incomplete", ())
    assert [(f.kind, f.line, f.confirmed) for f in report.doubtful] == [("TypeError", 2, True)]
    assert "guess" in report.doubtful[0].doubt


@pytest.mark.slow
def test_preconditions_are_respected_and_postconditions_checked():
    report = check("promised.py")
    assert verdicts(report) == {"kept": "incomplete", "broken": "bugs"}
    [finding] = report.findings
    assert "4321" in finding.input.code
