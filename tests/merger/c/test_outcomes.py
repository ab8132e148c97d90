"""Holds the table of outcomes against glibc and against the models.

Each outcome has one probe in a file under `probes`. A probe runs in a process and an empty folder
of its own, with nothing on stdin.

    outcome                  with glibc        with the models
    exact                    prints something  prints the same
    explored, on_request     comes about       is found, and the finding replays
    gaps                     comes about       makes the search incomplete at the probe
    impossible               does not          is not found, by a complete search
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from merger import Options, check
from merger.debugger.c.native import run_lowered_on
from merger.frontend.c.library import TABLE, outcomes, written
from merger.frontend.c.load import load_program
from tests.merger.c.checked import incomplete

FILES = sorted(Path(__file__).with_name("probes").glob("*.c"))
STATUSES = "exact", "explored", "on_request", "gaps", "impossible"
ROW_OF = {name: row for row in outcomes.ROWS for name in row.names}
UNSTAGED = 77


@dataclass(frozen=True)
class Probe:
    function: str
    outcome: str
    lines: range

    @property
    def status(self):
        [status] = [s for s in STATUSES if self.outcome in getattr(ROW_OF[self.function], s)]
        return status


def probes_in(path, *statuses):
    lines = path.read_text().splitlines()
    heads = [re.match(r'PROBE\((\w+), "(.*?)"\)', line) for line in lines]
    starts = [number for number, head in enumerate(heads, 1) if head]
    probes = [
        Probe(*heads[start - 1].groups(), range(start, end))
        for start, end in zip(starts, [*starts[1:], len(lines) + 1], strict=True)
    ]
    return [probe for probe in probes if not statuses or probe.status in statuses]


def program(folder, path, probes, selector, action):
    """The case of `probes[n]` is on line n + 3."""
    calls = [action.format(f"probe_{probe.lines.start}()") for probe in probes]
    cases = "".join(f"case {number}: {call}; break;\n" for number, call in enumerate(calls))
    main = f"int __VERIFIER_nondet_int(void); int main(void) {{ switch ({selector}) {{"
    (folder / "main.c").write_text(f'#include "{path}"\n{main}\n{cases}}} }}\n')
    return folder / "main.c"


def with_glibc(folder, path, probes):
    source = program(folder, path, probes, 'atoi(getenv("PROBE"))', "return !{}")
    binary = folder / "real"
    subprocess.run(["gcc", "-w", "-fno-builtin", "-DREAL", source, "-o", binary, "-lm"], check=True)
    for number in range(len(probes)):
        (own := folder / str(number)).mkdir()
        settings = {"env": {"PROBE": str(number)}, "cwd": own, "timeout": 30}
        yield subprocess.run([binary], input=b"", capture_output=True, **settings)


def test_each_model_has_one_row():
    models = {*TABLE, *(name for _, _, names in written._files() for name in names)}
    assert {name for name in models if not outcomes.is_described(name)} == set()
    assert set(ROW_OF) - models == set()
    assert sorted(name for row in outcomes.ROWS for name in row.names) == sorted(ROW_OF)


def test_each_outcome_has_one_probe():
    probed = [(ROW_OF[p.function].names[0], p.outcome) for path in FILES for p in probes_in(path)]
    stated = [(r.names[0], o) for r in outcomes.ROWS for s in STATUSES for o in getattr(r, s)]
    assert sorted(probed) == sorted(stated)
    assert {row.names[0] for row in outcomes.ROWS} - {name for name, _ in stated} == set()


def test_each_function_is_in_a_probe():
    text = "".join(re.sub(r"PROBE\(.*?\"\)", "", path.read_text()) for path in FILES)
    words = set(re.findall(r"\w+", text))
    functions = {name for row in outcomes.ROWS for name in row.functions.split()}
    assert functions - words == set()


def test_a_model_without_a_row_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(outcomes, "_DESCRIBED", outcomes._DESCRIBED - {"getuid", "strlen"})
    text = "int main(void) { char name[2] = {getchar()}; return getuid() + strlen(name); }"
    incomplete(tmp_path, text, "getuid has no model", "strlen has no model")


def files_with(*statuses):
    return [pytest.param(path, id=path.stem) for path in FILES if probes_in(path, *statuses)]


@pytest.mark.parametrize("path", files_with(*STATUSES))
def test_glibc(tmp_path, path, monkeypatch):
    # These serve the static passes and long loops, and would take most of the time here.
    monkeypatch.setattr("merger.frontend.c.lower.link.copy_library_calls", lambda function: None)
    monkeypatch.setattr("merger.debugger.c.printing.heat.hot_functions", lambda plan: set())
    probes = probes_in(path)
    runs = dict(zip(probes, with_glibc(tmp_path, path, probes), strict=True))
    exact = [probe for probe in probes if probe.status == "exact"]
    allowed = {"exact": (0, 1), "impossible": (1,)}
    wrong = {
        probe: (run.returncode, run.stderr)
        for probe, run in runs.items()
        if run.returncode not in allowed.get(probe.status, (0, UNSTAGED))
    }
    assert wrong == {}
    if exact:
        source = program(tmp_path, path, exact, "getchar()", "{}")
        inputs = [bytes([number]) for number in range(len(exact))]
        lowered = run_lowered_on(load_program([str(source)]), inputs)
        for probe, run in zip(exact, lowered, strict=True):
            assert runs[probe].stdout, probe
            assert run.stdout.splitlines() == runs[probe].stdout.splitlines(), probe
            assert run.returncode == 0, (probe, run.stderr)


def searched(folder, path, probes, **options):
    """What the search makes of each probe."""
    source = program(folder, path, probes, "__VERIFIER_nondet_int()", "assert(!{})")
    report = check([source], Options(stdin_bytes=4, max_length=4, time_limit=300, **options))
    assert not report.unconfirmed
    assert [found for found in report.findings if found.file != str(source)] == []
    found = {probes[finding.line - 3] for finding in report.findings}
    probe_at = {f"{path}:{line}": probe for probe in probes for line in probe.lines}
    cut = {probe_at.get(reason.split(": ")[0]) for reason in report.incomplete_because}
    assert None not in cut, report.incomplete_because
    return {p: "gaps" if p in cut else "explored" if p in found else "impossible" for p in probes}


@pytest.mark.parametrize("path", files_with("explored", "gaps", "impossible"))
def test_the_search(tmp_path, path):
    probes = probes_in(path, "explored", "gaps", "impossible")
    assert searched(tmp_path, path, probes) == {probe: probe.status for probe in probes}


@pytest.mark.parametrize("path", files_with("on_request"))
def test_the_search_on_request(tmp_path, path):
    probes = probes_in(path, "on_request")
    verdicts = searched(tmp_path, path, probes, fail_allocations=True)
    assert verdicts == dict.fromkeys(probes, "explored")
