"""Holds the outcomes that the library states against glibc and against the models.

Each outcome has one probe in a file under `probes`. A probe runs in a process and an empty folder
of its own, with nothing on stdin.

    outcome                  with glibc        with the models
    exact                    prints something  prints the same
    explored, on request     comes about       is found, and the finding replays
    gaps                     comes about       makes the search incomplete at the probe
    impossible               does not          is not found, by a complete search
"""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from merger import Options, check
from merger.c.models.table import MODELS
from merger.debugger.c.alone import run_lowered_on
from merger.frontend.c.library import TABLE, index
from merger.frontend.c.library.aliases import ALIASES, plain_name
from merger.frontend.c.load import load_program
from tests.merger.c.checked import exactly, incomplete

FILES = sorted(Path(__file__).with_name("probes").glob("*.c"))
ROWS = index.rows()
ROW_OF = {name: row for row in ROWS for name in index.names_in(row)}
UNSTAGED = 77


def outcomes(row, *statuses):
    texts = (row[status] for status in statuses if status in row)
    return [" ".join(phrase.split()) for text in texts for phrase in text.split(";")]


@dataclass(frozen=True)
class Probe:
    function: str
    outcome: str
    lines: range

    @property
    def status(self):
        row = ROW_OF[self.function]
        [status] = [each for each in index.STATUSES if self.outcome in outcomes(row, each)]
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
    models = {*TABLE, *(name for file in index.files() for name in file.names)}
    assert set().union(*ROWS) - {"functions", "internal", "suffixes", *index.STATUSES} == set()
    assert {name for name in models if not index.is_described(name)} == set(), "these need a row"
    undefined = set(map(plain_name, ROW_OF)) - models
    assert undefined == set(), "a definition has its type and its name on one line"
    assert set(ALIASES.values()) - models == set()
    assert sorted(name for row in ROWS for name in index.names_in(row)) == sorted(ROW_OF)


def test_each_summary_has_its_effects():
    summarised = {plain_name(name) for name, effects in TABLE.items() if effects.role == "model"}
    assert summarised == set(map(plain_name, MODELS))


def test_each_outcome_has_one_probe():
    probes = (probe for path in FILES for probe in probes_in(path))
    probed = [(ROW_OF[probe.function]["functions"], probe.outcome) for probe in probes]
    stated = [(row["functions"], each) for row in ROWS for each in outcomes(row, *index.STATUSES)]
    assert set(stated) - set(probed) == set(), "each needs PROBE(function, outcome) in probes/"
    assert sorted(probed) == sorted(stated)


def test_each_function_is_in_a_probe():
    text = "".join(re.sub(r"PROBE\(.*?\"\)", "", path.read_text()) for path in FILES)
    functions = {name for row in ROWS for name in index.names_in(row | {"internal": ""})}
    assert functions - set(re.findall(r"\w+", text)) == set()


def test_the_models_include_only_the_headers_that_the_cache_knows():
    texts = "".join(file.text for file in index.files())
    headers = {f'"{file.path.name}"' for file in index.files() if file.path.suffix == ".h"}
    assert set(re.findall(r"# *include *(\S+)", texts)) == headers


@pytest.fixture
def more_models(monkeypatch, tmp_path):
    """A copy of the library, to which a test can add files."""
    folder = shutil.copytree(index.FOLDER, tmp_path / "source")
    monkeypatch.setattr(index, "FOLDER", folder)
    caches = index.files, index._described, index.is_described
    for cached in caches:
        cached.cache_clear()
    yield folder
    for cached in caches:
        cached.cache_clear()


def test_one_file_adds_a_model_for_the_functions_that_its_row_names(tmp_path, more_models):
    (more_models / "strings" / "swab.c").write_text("""#include "library.h"
/* functions: swab
   exact: swaps each pair of bytes */
void swab(const char *from, char *to, ssize_t size) {
    for (ssize_t i = 0; i + 1 < size; i += 2)
        to[i] = from[i + 1], to[i + 1] = from[i];
}
/* functions: getegid */
unsigned getegid(void) { return 0; }
unsigned getgid(void) { return 0; }
""")
    text = """void swab(const void *, void *, ssize_t);
    int main(void) {
        char to[2];
        swab("abcd", to, getchar() == 'x' ? 4 : 2); // bug: out-of-bounds-write
        return getgid() + getegid();
    }"""
    report = incomplete(tmp_path, text, "getgid has no model", "getegid has no model")
    assert len(report.incomplete_because) == 2
    assert report.findings[0].message.startswith("swab writes")


def test_a_summary_without_a_row_is_not_used(tmp_path, more_models):
    path = more_models / "strings" / "strings.c"
    path.write_text(path.read_text().replace("functions: strlen", "functions:"))
    text = "int main(void) { char name[2] = {getchar()}; return strlen(name); }"
    incomplete(tmp_path, text, "strlen has no model")


def test_an_alias_keeps_its_name(tmp_path):
    text = 'int main(void) { char s[1] = "1"; return strtoll(s, 0, 0); } // bug: out-of-bounds-read'
    assert exactly(tmp_path, text).findings[0].message.startswith("strtoll reads")


def files_with(*statuses):
    return [pytest.param(path, id=path.stem) for path in FILES if probes_in(path, *statuses)]


@pytest.mark.parametrize("path", files_with(*index.STATUSES))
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
@pytest.mark.slow
def test_the_search(tmp_path, path):
    probes = probes_in(path, "explored", "gaps", "impossible")
    assert searched(tmp_path, path, probes) == {probe: probe.status for probe in probes}


@pytest.mark.parametrize("path", files_with("on request"))
def test_the_search_on_request(tmp_path, path):
    probes = probes_in(path, "on request")
    verdicts = searched(tmp_path, path, probes, fail_allocations=True)
    assert verdicts == dict.fromkeys(probes, "explored")
