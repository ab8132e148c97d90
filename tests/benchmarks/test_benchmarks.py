import csv
import sys
from dataclasses import replace

import pytest

from benchmarks.command import main
from benchmarks.comparison import Result, tables_of
from benchmarks.figures import lengthened
from benchmarks.processes import new_trial
from benchmarks.programs import HERE, Answer, Fault, judge, programs_in, read_program
from benchmarks.tables import Table
from benchmarks.tools import read_cbmc, read_klee, with_contract

COST = Answer(seconds=1.0, peak_bytes=1 << 20)


def program(folder, text, name="p.c"):
    (folder / name).write_text(text)
    return read_program(folder / name)


@pytest.mark.parametrize(
    ("marked", "lines", "complete", "outcome"),
    [
        (False, [], True, "settled"),
        (False, [], False, "undecided"),
        (False, [2], False, "wrong"),
        (True, [2], True, "settled"),
        (True, [2], False, "found"),
        (True, [], False, "undecided"),
        (True, [], True, "wrong"),
        (True, [1, 2], False, "wrong"),
    ],
)
def test_outcomes(tmp_path, marked, lines, complete, outcome):
    subject = program(tmp_path, "int x;\nint y;" + " // bug: assertion" * marked)
    answer = replace(COST, faults=frozenset(map(Fault, lines)), complete=complete)
    assert judge(subject, answer) == outcome
    assert judge(subject, replace(answer, failure="crashed")) == "failed"


def test_each_bundled_c_program_states_its_unwinding():
    programs = programs_in([HERE / "programs"])
    assert len(programs) >= 10
    assert all(each.unwind for each in programs if each.language == "C")


def test_a_failed_unwinding_is_no_fault_and_no_proof():
    fault = "[f.array_bounds.2] line 9 array 'a' upper bound in a[i]: FAILURE\n"
    safe = "[main.assertion.1] line 4 assertion x: SUCCESS\n"
    unwinding = "[main.unwind.0] line 3 unwinding assertion loop 0: FAILURE\n"
    whole, cut = read_cbmc(fault + safe, COST), read_cbmc(safe + unwinding, COST)
    assert (whole.faults, whole.complete) == ({Fault(9, "f")}, True)
    assert (cut.faults, cut.complete) == (set(), False)


def test_klee_is_complete_only_if_it_dropped_no_path():
    files = {
        "info": "KLEE: done: explored paths = 7\nKLEE: done: total queries = 3\n",
        "test1.ptr.err": "Error: memory error\nLine: 12\nStack: \n\t#0001 in f(n=1) at p.c:12\n",
    }
    answer = read_klee("KLEE: done", files, COST)
    assert answer == replace(COST, faults={Fault(12, "f")}, complete=True, paths=7, solver_calls=3)
    assert not read_klee("KLEE: HaltTimer invoked\nKLEE: done", files, COST).complete
    assert not read_klee("KLEE: done", files | {"test2.external.err": ""}, COST).complete
    assert not read_klee("", {}, COST).complete


def test_the_contract_bounds_what_has_a_length(tmp_path):
    text = "# args: --max-length 5\ndef target(s: str, n: int):\n    s[n]\n"
    module = {}
    exec(with_contract(program(tmp_path, text, "p.py")), module)
    assert " ".join(module["bounded_target"].__doc__.split()) == "pre: len(s) <= 5 post: True"
    with pytest.raises(IndexError):
        module["bounded_target"]("a", 1)


def test_only_the_loop_count_grows(tmp_path):
    text = "// 60 rounds\nfor (int i = 0; i < {}; i++) a[60] = 0;"
    assert lengthened(program(tmp_path, text.format(60))) == (60, text.format(600))


def test_a_ratio_needs_two_settled_runs(tmp_path):
    subject, settled = program(tmp_path, ""), replace(COST, complete=True)
    answers = {"merger": settled, "cbmc": replace(settled, seconds=3.0), "klee": COST}
    results = [Result(subject, tool, answer) for tool, answer in answers.items()]
    totals, overview, runs = tables_of(results, list(answers), 10)
    assert [row[2:5] for row in totals.rows] == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]
    assert overview.rows[0][1:] == ["1.00", "3.00", "undecided"]
    assert [row[4] for row in runs.rows] == [1.0, 3.0, None]


def test_names_stay_text():
    table = Table("t", "T", ["name"], [["=a|<b>\x1b"]])
    assert r"=a\|\<b\>" in table.markdown()
    assert "\n'=a|<b>" in table.csv()
    assert "\x1b" not in table.markdown() + table.csv()


def test_a_command_is_killed_at_the_limit():
    with new_trial() as trial:
        assert trial.run([sys.executable, "-c", "import signal; signal.pause()"], 0).status is None


@pytest.mark.slow
def test_a_comparison_from_end_to_end(tmp_path):
    program(tmp_path, "def target(n: int):\n    1 // n  # bug: ZeroDivisionError\n", "right.py")
    program(tmp_path, "def target(n: int):\n    1 // n\n", "unmarked.py")
    program(tmp_path, "int main( {", "broken.c")
    flags = ["--only", "--tools", "merger", "--time-limit", "60", "--out", str(tmp_path / "out")]
    assert main([str(tmp_path), *flags]) == 0
    rows = list(csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines()))
    assert [row["outcome"] for row in rows] == ["failed", "settled", "wrong"]
    assert "broken.c" in rows[0]["failure"]
    assert "right.py" in (tmp_path / "out/programs.md").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nowhere"], "no file or folder nowhere"),
        (["--tools", "lint"], "unknown tool"),
        (["--tools", "cbmc"], "not on the PATH"),
        (["--parts", "all"], "unknown part"),
        (["--parts", "juliet"], "needs --juliet"),
        (["--parts", "growth", "--loop", str(HERE / "programs/vending.c")], "one loop"),
        (["--unwind", "other.c=3"], "other.c=3"),
    ],
)
def test_bad_input_is_refused_before_measuring(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main([*flags, "--out", str(tmp_path / "out")]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
