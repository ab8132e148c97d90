"""`--paper` runs the published algorithm: the debugger stops where the taint pass says."""

import json
from pathlib import Path

import pytest

from merger import InputError, Options, check
from merger.checking.api import explore
from merger.checking.options import COVERAGE_LEVELS
from merger.cli.main import main
from merger.debugger.c.records import Event
from merger.debugger.c.session import Session
from merger.debugger.gdb import Gdb

C = """\
#include <stdlib.h>
int main(void) {
    int sum = 0;
    for (int i = 0; i < 5; i++)
        sum += i;
    int n = rand() % 8;
    int share = 1;
    if (n % 3 == 1)
        share = 100 / (n - 3);
    return share > sum;
}
"""
PYTHON = """\
def target(n: int):
    total = 0
    i = 0
    while i < 5:
        total += i
        i += 1
    m = n + 1
    k = m * 2
    return k - total
"""
FAULTY = {
    "a.c": """#include <stdlib.h>
int main(void) {
    int n = 0, a = rand() % 2, b = rand() % 2;
    if (a) n = 1;
    if (b) return 1 / n;
}
""",
    "a.py": """def target(a: bool, b: bool):
    n = 0
    if a: n = 1
    if b:
        return 1 // n
""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gdb_log(monkeypatch):
    """The labels at which gdb reports a hit breakpoint, and the sites that the engine hears of."""
    labels, sites, wait, next_record = [], [], Gdb.wait, Session.next

    def waited(gdb, seconds):
        if (stop := wait(gdb, seconds)) and stop.get("reason") == "breakpoint-hit":
            labels.append(stop["frame"]["func"])
        return stop

    def heard(session):
        if isinstance(record := next_record(session), Event):
            sites.append(record.site)
        return record

    monkeypatch.setattr(Gdb, "wait", waited)
    monkeypatch.setattr(Session, "next", heard)
    return labels, sites


def test_gdb_stops_at_the_breakpoint_locations_and_nowhere_else(gdb_log):
    Path("a.c").write_text(C)
    explored = explore("a.c", Options(paper=True, coverage="path"), None)
    assert explored.report.verdict == "clean"
    labels, sites = gdb_log
    stops = dict(zip(labels, sites, strict=True))
    assert list(map(stops.get, labels)) == sites, "each label belongs to one site"
    assert all(site.traced for site in sites)
    plan = explored.target.plan
    chosen = {site for site in plan.sites if site.traced} - {*plan.regions, *plan.regions.values()}
    own = {site for site in chosen if site.function.name == "main"}
    assert own <= set(stops.values())
    lines = {site.step.at.line for site in own}
    assert {6, 8, 9} <= lines and lines.isdisjoint({3, 4, 5}), "the counted loop runs natively"


def test_gdb_stops_nowhere_by_default(gdb_log):
    Path("a.c").write_text(C)
    assert check("a.c", Options(coverage="path")).verdict == "clean"
    labels, sites = gdb_log
    assert sites and not labels


def python_stops(**options):
    Path("a.py").write_text(PYTHON)
    explored = explore("a.py", Options(**options), None)
    assert explored.report.verdict == "clean"
    return explored.target.session


def test_settrace_stops_after_each_line_with_a_breakpoint_location():
    session = python_stops(paper=True)
    assert [uniform for _, uniform in session.graphs if "total" in uniform] == [["i", "total"]]
    chosen = {site.line for site in session.sites.values() if site.hook == "binary"}
    assert chosen == {7, 8, 9}
    stops = {line: n for (file, line), n in session.stops.items() if file.endswith("/a.py")}
    # At the entry, after lines 7 and 8 (so before the next), and as line 9 returns.
    assert stops == {1: 1, 8: 1, 9: 2}


def test_settrace_stops_nowhere_by_default():
    assert not python_stops().stops


@pytest.mark.parametrize("level", COVERAGE_LEVELS)
@pytest.mark.parametrize("name", ["a.c", pytest.param("a.py", marks=pytest.mark.slow)])
def test_it_works_at_each_level(name, level):
    Path(name).write_text(FAULTY[name])
    report = check(name, Options(paper=True, coverage=level))
    assert [finding.line for finding in report.findings] == [5]
    assert report.paper and report.branches.covered == report.branches.total == 4


def test_the_reports_say_so_beside_no_merge(capsys):
    Path("a.py").write_text(FAULTY["a.py"])
    assert main(["check", "a.py", "--paper", "--no-merge", "--json", "a.json"]) == 1
    assert "the published algorithm (--paper)" in capsys.readouterr().out
    report = json.loads(Path("a.json").read_text())
    assert (report["paper"], report["coverage"], report["paths"]["merged"]) == (True, "path", 0)


@pytest.mark.slow
def test_it_is_a_setting_of_a_batch(capsys):
    Path("a.py").write_text(FAULTY["a.py"].replace("// n", "// n  # bug: ZeroDivisionError"))
    words = ["bench", "a.py", "--out", "out", "--coverage", "error", "--jobs", "2"]
    assert main([*words, "--paper"]) == 0
    assert main(words) == 2
    assert "--paper set, not unset" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        "check a.c --search bfs",
        "check a.c --search auto",
        "check a.c --interpolation wp",
        "check a.c --jobs 2",
        "check a.c --seed a.c",
        "explain a.c --search random",
        "bench --out=o --interpolation auto",
    ],
)
def test_a_flag_that_contradicts_it_is_refused(words, capsys):
    assert main([*words.split(), "--paper"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("merger: error: --paper ") and words.split()[2] in message


def test_options_refuse_only_what_contradicts_it():
    assert Options(paper=True, search="dfs", interpolation="core", jobs=1, step=True).stepping
    with pytest.raises(InputError, match="one process, so it cannot go with --scheduler"):
        Options(paper=True, scheduler="a scheduler")
