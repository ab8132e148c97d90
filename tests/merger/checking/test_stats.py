import json
import signal
from importlib.util import find_spec

import pytest

from merger.checking.stats import BUILDING, PHASES, SEARCHING, phase_of, sampled
from merger.cli.main import main

SEARCH = ("merger.engine.search", "run")
SOLVE = ("merger.solver.solver", "solve")
REWRITE = ("merger.terms.rewrite", "fold")
SQUARES = "def target(a: int, b: int):\n    if a * a + b == 50 and b > a > 1:\n        return 1\n"


def test_the_tables_name_real_modules_and_phases():
    for module, phase in [*BUILDING.items(), *SEARCHING.items()]:
        assert find_spec(module), module
        assert phase in PHASES


@pytest.mark.parametrize(
    ("stack", "phase"),
    [
        ([("merger.frontend.c.ir", "f")], "front_end"),
        (
            [
                ("subprocess", "run"),
                ("merger.debugger.tools", "gcc"),
                ("merger.debugger.c.build", "build"),
            ],
            "gcc",
        ),
        ([("merger.frontend.c.ir", "f"), ("merger.c.step", "f"), SEARCH], "interpretation"),
        ([("merger.debugger.gdb", "f"), ("merger.c.step", "f"), SEARCH], "target"),
        ([REWRITE, ("merger.engine.merging.table", "find"), SEARCH], "merging"),
        ([REWRITE, SOLVE, ("merger.engine.merging.table", "find"), SEARCH], "solver"),
        ([("merger.debugger.tools", "f"), ("merger.c.target", "confirm"), SEARCH], "confirmation"),
        ([("importlib._bootstrap", "f"), SOLVE, SEARCH], "imports"),
        (
            [
                ("merger.engine.strategies.frontier", "next"),
                SEARCH,
                ("merger.checking.c.checking", "f"),
            ],
            "other",
        ),
    ],
)
def test_phases(stack, phase):
    assert phase_of(stack) == phase


def test_a_blocked_call_is_sampled_and_the_handler_restored():
    before = signal.getsignal(signal.SIGURG)
    with sampled() as seconds:
        waiting = {"__name__": "merger.debugger.gdb", "seconds": seconds}
        exec("import time\nwhile not seconds['target']: time.sleep(0.01)", waiting)
    assert seconds["solver"] == 0
    assert signal.getsignal(signal.SIGURG) == before


def test_stats_are_added_only_on_request(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.py").write_text(SQUARES)

    def output(*flags):
        assert main(["check", "m.py:target", "--no-merge", *flags]) == 0
        return capsys.readouterr().out

    plain = json.loads(output("--format", "json"))
    report = json.loads(output("--format", "json", "--stats"))
    stats = report.pop("stats")
    assert report.keys() == plain.keys()
    assert stats["seconds"].keys() == PHASES.keys()
    assert stats["runs"] == report["paths"]["total"] == 4
    assert stats["solver_queries"] >= stats["cache_hits"] + stats["solver_calls"] > 0
    assert stats["peak_bytes"] > 1 << 20
    assert stats["satisfiable"] + stats["unsatisfiable"] == stats["solver_calls"]
    assert stats["unknown"] == stats["divergences"] == 0
    assert (stats["path_conditions"], stats["conjuncts"], stats["most_conjuncts"]) == (4, 17, 5)
    assert stats["mean_conjuncts"] == 4.25
    assert "runs  4, of which 0 diverged\n" in output("--stats")
