"""The comparison on Python packages, on a package that the test installs by hand."""

import ast
import sys

import pytest

from benchmarks.large_package import generate
from benchmarks.packages import runs
from benchmarks.packages.report import Measured, tables
from benchmarks.packages.sampling import sample
from benchmarks.packages.subjects import packages_in

SOURCE = """\
import subprocess

def first(text: str, strict: bool) -> str:
    if strict:
        raise ValueError("on purpose")
    return text[0]

def _run(command): return subprocess.run(command)
def shell(command): return _run(command)

class Log:
    def __init__(self, path): self.file = open(path)
    def size(self): return 0
"""


@pytest.fixture
def subject(tmp_path):
    for name, is_requested in ("tiny", True), ("needed", False):
        (facts := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (facts / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (facts / "RECORD").write_text(f"{name}.py,,\n")
        (tmp_path / f"{name}.py").write_text(SOURCE)
        if is_requested:
            (facts / "REQUESTED").touch()
    [found] = packages_in(tmp_path)
    return found


def test_no_entry_that_reaches_outside_is_sampled(subject):
    entries = [("tiny", name) for name in ("first", "shell", "Log", "Log.size")]
    assert sample(subject.path, entries, 4, seed=0) == [("tiny", "first")]


def test_a_peers_crash_is_missed_unless_merger_lists_it(subject):
    def crash(kind, line):
        return {"kind": kind, "file": str(subject.path), "line": line, "message": ""}

    def run(*crashes, arcs=()):
        measure = {
            "entry": ["tiny", "first"],
            "arcs": {str(subject.path): arcs},
            "crashes": crashes,
        }
        return {"measures": [measure], "last calls": [measure], "sample": 1}

    finding = crash("IndexError", 6) | {"doubt": "", "input": {"code": "first('', False)"}}
    measured = Measured(
        subject,
        {
            "merger": run(arcs=[[4, 5], [4, 6]])
            | {"reports": [{"findings": [finding], "seconds": 1}]},
            "crosshair": run(crash("IndexError", 6), crash("KeyError", 6), arcs=[[4, 6]]),
            "hypothesis": run(crash("TypeError", 6)),
        },
    )
    rows = {table.name: table.rows for table in tables([measured])}
    assert rows["branches"][0][1:6] == [1, 2, 1, 0, 1]
    assert rows["crashes"][0][1:] == [1, 2, 1, 2, 1, 1, 1]
    assert [row[2] for row in rows["misses"]] == ["KeyError", "TypeError"]


@pytest.mark.slow
def test_mergers_inputs_are_replayed_under_the_probe(subject):
    settings = runs.Settings({"merger": sys.executable}, seed=0)
    record = runs.sampled("merger", subject, [("tiny", "first")], 3, settings)
    measured = Measured(subject, {"merger": record})
    assert list(measured.crashes("merger")) == [("IndexError", "tiny.py", 6)]
    assert measured.verdict_on(("IndexError", "tiny.py", 6)) == "found"
    assert {(4, 5), (4, 6)} <= set(map(tuple, record["measures"][0]["arcs"][str(subject.path)]))


def test_the_large_package_has_the_functions_asked_for(tmp_path):
    trees = [ast.parse(file.read_text()) for file in generate(tmp_path, 60).glob("*.py")]
    assert sum(isinstance(node, ast.FunctionDef) for tree in trees for node in tree.body) == 60
