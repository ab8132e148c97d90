"""`merger bench` from its arguments to its files, with the real engine."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from merger.cli import main
from merger.frontend.source import InputError
from merger.juliet.layout import MINI_SUITE

ROOT = Path(__file__).parents[3]
OVERRUN = "int a[4] = {0}; int i = getchar(); if (i >= 0 && i <= 4) a[i] = 1; show_number(a[0]);"
ENDLESS = "volatile unsigned n = 0; for (;;) n++;"


def bench(*words):
    return main.run(["bench", "--no-config", *map(str, words)])


def rows_in(out):
    with open(out / "cases.csv", newline="") as file:
        return list(csv.DictReader(file))


def write_suite(root, *cases, cwe=121):
    """Each case is the bodies of its good and its bad half."""
    shutil.copytree(MINI_SUITE / "testcasesupport", root / "testcasesupport", dirs_exist_ok=True)
    for number, (good, bad) in enumerate(cases, 1):
        (root / f"CWE{cwe}_Test__own_{number:02}.c").write_text(
            f'#include "support.h"\nvoid good(void) {{ {good} }}\nvoid bad(void) {{ {bad} }}\n'
        )
    return root


def test_the_flags_are_known_without_loading_the_command():
    code = "import sys, merger.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"rich", "matplotlib", "z3", "multiprocessing"} & set(modules)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "cannot read the folder nowhere: No such file"),
        (["file"], "cannot read the folder file: Not a directory"),
        (["."], "no C cases in"),
        (["--match", "fgets"], "no case matches 'fgets'"),
        (["--cwe", "121,999"], "no case of CWE 999"),
        (["--cwe", "stack"], "--cwe takes numbers"),
        (["--coverage", "error,line"], "unknown coverage 'line'"),
        (["--coverage", ""], "unknown coverage ''"),
        (["--sample", "0"], "--sample must be"),
        (["--jobs", "0"], "--jobs must be"),
        (["--time-limit", "nan"], "time limit must be"),
        (["--out", "file"], "cannot write to file: it is not a folder"),
        (["--out", "file/below"], "cannot write to file/below"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    with pytest.raises(InputError, match=message):
        bench("--out", "out", *words)
    assert os.listdir() == ["file"]


@pytest.mark.parametrize(("present", "absent"), [("gcc", "gdb"), ("gdb", "gcc")])
def test_a_missing_tool_is_named(present, absent, tmp_path, monkeypatch):
    (tmp_path / present).symlink_to(shutil.which(present))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=f"{absent} is not installed"):
        bench("--out", tmp_path / "out")


def test_a_cwe_without_a_fitting_kind_is_not_run(tmp_path):
    with pytest.raises(InputError, match="no kind of finding fits CWE 546"):
        bench(write_suite(tmp_path, ("", ""), cwe=546), "--out", tmp_path / "out")


@pytest.mark.slow
def test_merging_finds_the_same_faults_on_fewer_paths(tmp_path, capsys):
    assert bench("--cwe", "121,126", "--match", "*_[15]2", "--jobs", 2, "--out", tmp_path) == 0
    rows = rows_in(tmp_path)
    assert [(row["variant"], row["coverage"]) for row in rows] == [
        ("12", "error"),
        ("12", "path"),
        ("52", "error"),
        ("52", "path"),
    ]
    for row in rows:
        assert (row["outcome"], row["false_alarms"], row["complete"]) == ("found", "0", "true")
        endings = (row["paths_completed"], row["paths_merged"], row["paths_cut"])
        assert int(row["paths"]) == sum(map(int, endings))
    assert int(rows[0]["paths"]) < int(rows[1]["paths"])
    plots = {"cactus.png", "merged.png", "paths.png", "time.png"}
    reports = {"by-cwe.md", "cases.csv", "junit.xml", "report.html"}
    assert set(os.listdir(tmp_path)) == {"results.sqlite", *reports, *plots}
    assert "fewer paths than path" in capsys.readouterr().out


@pytest.mark.usefixtures("no_pictures")
def test_misses_false_alarms_and_errors_are_rows(tmp_path):
    suite = write_suite(
        tmp_path, ("", ""), (OVERRUN, OVERRUN), ("", "assert(getchar() != 'x');"), ("", "not C")
    )
    assert bench(suite, "--no-merge", "--step", "--out", tmp_path / "out") == 1
    rows = rows_in(tmp_path / "out")
    assert [(row["outcome"], row["false_alarms"], row["other_findings"]) for row in rows] == [
        ("missed", "0", "0"),
        ("found", "1", "0"),
        ("missed", "0", "1"),
        ("error", "0", "0"),
    ]
    assert {row["coverage"] for row in rows} == {"path"}
    assert "out-of-bounds-write in good, line 2" in rows[1]["note"]
    assert "CWE121_Test__own_04.c:3" in rows[3]["note"]


@pytest.mark.usefixtures("no_pictures")
def test_a_case_that_runs_out_of_time_is_a_timeout(tmp_path):
    suite = write_suite(tmp_path, (ENDLESS, OVERRUN))
    assert bench(suite, "--no-merge", "--time-limit", 1, "--out", tmp_path / "out") == 1
    [row] = rows_in(tmp_path / "out")
    assert (row["outcome"], row["timed_out"], row["complete"]) == ("timeout", "true", "false")


@pytest.mark.slow
def test_ctrl_c_keeps_what_has_finished(tmp_path):
    suite = write_suite(tmp_path / "suite", ("", OVERRUN), (ENDLESS, ""))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    code = f"import sys; from {__name__} import bench; sys.exit(bench(*sys.argv[1:]))"
    process = subprocess.Popen(
        [sys.executable, "-c", code, suite, "--no-merge", "--jobs=1", "--out", tmp_path / "out"],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # Each run has a folder of its own, so a second one means that the first run has finished.
    runs = set()
    while len(runs) < 2 and process.poll() is None:
        runs.update(scratch.glob("merger-bench-*/*"))
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].splitlines()[-1].startswith("interrupted after 1 of 2 runs")
    assert process.returncode == 3
    assert [row["outcome"] for row in rows_in(tmp_path / "out")] == ["found"]
    assert list(scratch.iterdir()) == []


@pytest.mark.usefixtures("no_pictures")
def test_apart_a_fault_in_the_good_half_does_not_hide_the_bad_one(tmp_path):
    suite = write_suite(tmp_path / "suite", ("int *none = 0; *none = 1;", OVERRUN))
    rows = []
    for more in [], ["--apart", "--fresh"]:
        assert bench(suite, "--coverage", "error", "--out", tmp_path / "out", *more) == 1
        rows += rows_in(tmp_path / "out")
    assert [(row["outcome"], row["false_alarm_kinds"], row["cwe"]) for row in rows] == [
        ("missed", "null-dereference", "121"),
        ("found", "null-dereference", "121"),
    ]
