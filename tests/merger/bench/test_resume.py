"""A batch survives a kill, a full disk and a lost worker, and never mixes settings."""

import os
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from merger.bench import store
from merger.bench.progress import Tally
from merger.bench.results import reports
from merger.bench.rows import Found, Row, from_csv, to_csv
from merger.bench.running.jobs import require_space
from merger.bench.running.plan import Plan
from merger.bench.running.pool import run_all
from merger.bench.running.supervisor import Bounds
from merger.frontend.source import InputError
from tests.juliet.suites import PROPERTIES, read, task, write
from tests.merger.bench.quick import WITHOUT_PICTURES
from tests.merger.bench.test_command import ENDLESS, OVERRUN, ROOT, bench, write_suite
from tests.merger.cluster import running_cluster

ROW = Row(
    case="=1+1",
    coverage="error",
    outcome="found",
    seconds=1.5,
    cwe=121,
    family="",
    variant="01",
    complete=True,
    note='a "note", with\u00e9',
    findings=(Found("assertion", "a;b.c", 3),),
)
IDENTITY = store.Identity({"--step": ""}, {"gdb": "13"}, {"a": "1", "b\udc80": "2"})


def python_suite(folder, count):
    folder.mkdir()
    for number in range(count):
        text = f"def target(n: int):\n    1 // (n - {number})  # bug: ZeroDivisionError\n"
        (folder / f"case{number}.py").write_text(text)
    return folder


def timeless(out):
    names = [name for name in vars(ROW) if name.endswith("seconds")]
    return [replace(row, **dict.fromkeys(names, 0)) for row in store.read(out)]


def started(*words, scratch, **more):
    return subprocess.Popen(
        [*WITHOUT_PICTURES, "bench", "--no-merge", *map(str, words)],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **more,
    )


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def stored(out):
    return len(store.read(out)) if (out / store.FILE).exists() else 0


def processes_in(scratch):
    """Those that have `scratch` in their command line, as supervisors and targets do."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            line, place = (path / "cmdline").read_bytes(), os.readlink(path / "cwd")
        except OSError:
            continue
        if os.fsencode(scratch) in line or place.startswith(str(scratch)):
            found[int(path.name)] = line
    return found


@pytest.fixture
def no_reports(monkeypatch):
    monkeypatch.setattr(reports, "write", lambda *arguments: None)


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.slow
def test_a_killed_batch_goes_on_and_leaves_nothing(tmp_path, scratch, no_reports, monkeypatch):
    suite, out = python_suite(tmp_path / "suite", 5), tmp_path / "out"
    for everything in False, True:
        before, process = stored(out), started(suite, "--jobs=1", "--out", out, scratch=scratch)
        until(lambda: stored(out) > before)  # noqa: B023
        others = processes_in(scratch) if everything else []
        for number in [*others, process.pid]:
            with suppress(ProcessLookupError):
                os.kill(number, signal.SIGKILL)
        process.communicate()
        until(lambda: not processes_in(scratch))
        assert everything or not os.listdir(scratch)
    early = store.read(out)
    assert 2 <= len(early) < 5

    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for folder in out, tmp_path / "calm":
        assert bench(suite, "--no-merge", "--out", folder) == 0
    assert store.read(out)[: len(early)] == early
    assert timeless(out) == timeless(tmp_path / "calm")
    assert (len(timeless(out)), os.listdir(scratch)) == (5, [])
    with closing(sqlite3.connect(out / store.FILE)) as connection:
        tools = dict(connection.execute("SELECT * FROM versions"))
    assert tools.keys() >= {"merger", "gcc", "gdb", "z3"}


def test_a_case_whose_gdb_dies_is_one_row(tmp_path, scratch):
    suite, out = (
        write_suite(tmp_path / "suite", (ENDLESS, OVERRUN), ("", OVERRUN)),
        tmp_path / "out",
    )
    process = started(suite, "--jobs=1", "--out", out, scratch=scratch)
    until(lambda: any(b"search.journal" in line for line in processes_in(scratch).values()))
    # Until it has started the target, a child of gdb has the same command line.
    gdb = min(n for n, line in processes_in(scratch).items() if b"--interpreter=mi" in line)
    os.kill(gdb, signal.SIGKILL)
    process.communicate()
    assert [row.outcome for row in store.read(out)] == ["error", "found"]
    assert (process.returncode, os.listdir(scratch)) == (1, [])


def test_other_settings_or_cases_are_refused(tmp_path, no_reports):
    suite, out = python_suite(tmp_path / "suite", 2), tmp_path / "out"
    assert bench(suite, "--no-merge", "--check-memory", 1, "--out", out) == 1
    first, same = store.read(out), ["--no-merge", "--check-memory", 1, "--out", out]
    assert [row.outcome for row in first] == ["error", "error"]
    for more, message in [
        (["--time-limit", 5], "was run with --time-limit 60, not 5"),
        (["--step"], "was run with --step unset, not set"),
        (["--match", "*1"], r"another choice of cases \(2, and now 1\)"),
    ]:
        with pytest.raises(InputError, match=message):
            bench(suite, *same, *more)
    suite = suite.rename(tmp_path / "moved")
    assert (bench(suite, *same, "--jobs", 1), store.read(out)) == (1, first)
    bench(suite, *same, "--retry-errors")
    assert len(first) == len(store.read(out)) and store.read(out) != first

    with open(suite / "case1.py", "a") as file:
        file.write("# edited\n")
    with pytest.raises(InputError, match="before the case case1 changed"):
        bench(suite, *same)
    (out / "report.html").touch()
    assert bench(suite / "case1.py", "--no-merge", "--out", out, "--fresh") == 0
    assert os.listdir(out) == [store.FILE]


def test_a_case_may_need_the_folder_that_holds_the_results(tmp_path, no_reports):
    suite = python_suite(tmp_path / "suite", 1)
    (suite / "suite.toml").write_text(
        'format = 1\n[[case]]\nfiles = "case0.py"\nneeds = "."\nentry = "target"'
    )
    assert [bench(suite, "--no-merge", "--out", suite / "out") for _ in range(2)] == [0, 0]


def test_without_temporary_room_an_error_is_the_machine_s(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/proc")
    require_space(ROW)
    [(_, failure)] = run_all([int], 1, Bounds(60, 4096), tuple)
    assert failure.reason.startswith("cannot start the check")
    for row in replace(ROW, outcome="error"), replace(ROW, unconfirmed=1):
        with pytest.raises(InputError, match=r"/proc on .* has no room"):
            require_space(row)


def test_other_versions_and_a_second_batch_are_refused(tmp_path):
    with store.opened(tmp_path, IDENTITY) as results:
        results.add(0, ROW)
        with pytest.raises(InputError, match="another batch is running"):
            store.opened(tmp_path, IDENTITY).__enter__()
    with pytest.raises(InputError, match="was run with gdb 13, and this is 14"):
        store.opened(tmp_path, replace(IDENTITY, versions={"gdb": "14"})).__enter__()
    with store.opened(tmp_path, IDENTITY) as results:
        assert results.rows() == {0: ROW}


def test_a_full_disk_is_one_message_and_keeps_the_rows(tmp_path):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with (
            pytest.raises(InputError, match=r"cannot write .* earlier results are whole"),
            store.opened(tmp_path, IDENTITY) as results,
        ):
            results.add(0, ROW)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, before[1]))
            results.add(1, replace(ROW, note="x" * (2 << 20)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert store.read(tmp_path) == [ROW]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "schema version 99, from a newer merger"),
        ("PRAGMA application_id = 0", "some other database"),
        ("UPDATE results SET paths = 'many'", "is damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_refused(tmp_path, statement, message):
    with store.opened(tmp_path, IDENTITY) as results:
        results.add(0, ROW)
    with closing(sqlite3.connect(tmp_path / store.FILE, isolation_level=None)) as connection:
        connection.execute(statement)
    with pytest.raises(InputError, match=message):
        store.read(tmp_path)


def test_a_store_of_version_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / store.FILE)) as connection:
        connection.executescript(Path(__file__).with_name("store-1.sql").read_text())
    assert store.read(tmp_path) == [ROW]
    with pytest.raises(InputError, match="was run with gdb 13, and this is 14"):
        store.opened(tmp_path, replace(IDENTITY, versions={"gdb": "14"})).__enter__()


def test_a_table_opens_as_a_spreadsheet_saves_it_and_in_no_other_format():
    text = to_csv([ROW])
    assert from_csv(text) == from_csv(text.replace("true", "TRUE") + ",,,\r\n") == [ROW]
    with pytest.raises(ValueError, match="its format is 3, and this merger reads 2"):
        from_csv(to_csv([replace(ROW, format=3)]))
    with pytest.raises(ValueError, match="the column `seconds` cannot be 'n/a'"):
        from_csv(text.replace("1.5000", "n/a"))
    with pytest.raises(ValueError, match="the column `findings` is missing"):
        from_csv(text.replace("findings\n", "other\n"))


def test_a_case_keeps_the_digest_by_which_stored_batches_know_it(tmp_path):
    files = {
        "suite.toml": 'format = 1\ninclude = ["juliet", "t.yml", "*.py"]',
        "juliet/testcasesupport/io.c": "",
        "juliet/CWE126_T__CWE170_a_01.c": "",
        "t.yml": task("a.c", {"termination": False}),
        "a.c": "",
        "marked.py": "# args: --max-length 2\ndef target(): ... # bug: KeyError",
        "listed.py": "def listed(): ...\ndef expected_result(): ...",
    }
    cases = list(read(write(tmp_path, PROPERTIES | files))[0].values())
    plan = Plan(
        suite="", cases=cases, levels=[], repeats=1, apart=False, check_memory=1, settings={}
    )
    assert [digest[:8] for digest in plan.identity({}).cases.values()] == [
        "e6368c99",
        "2e56f848",
        "825d48e2",
        "749e787c",
    ]


def test_the_time_left_is_known_from_stored_runs_and_then_from_the_pace():
    tally = Tally(104, [replace(ROW, seconds=3)] * 4, workers=2)
    assert str(tally) == "4 of 104 runs, 4 failed, 0:02:30 left"
    for second in range(1, 11):
        tally.add(ROW, elapsed=second)
    assert str(tally) == "14 of 104 runs, 14 failed, 0:01:30 left"


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_and_then_its_scheduler(tmp_path, scratch, no_reports):
    """The suite is moved away when all has been sent, which a worker that read it would notice."""
    suite = write_suite(tmp_path / "suite", ("", '\n#include "own.h"\n'), ("", "not C"))
    (suite / "own.h").write_text(OVERRUN)
    assert bench(suite, "--no-merge", "--out", tmp_path / "here") == 1
    with running_cluster(tmp_path / "cluster") as cluster:
        out = tmp_path / "there"
        process = started(suite, "--scheduler", cluster.address, "--out", out, scratch=scratch)
        until(lambda: list(cluster.scratch[0].glob("merger-bench-*/*/*")))
        suite.rename(tmp_path / "hidden")
        cluster.workers[0].kill()
        assert "wrote cases.csv" in process.communicate()[1]
        until(lambda: not list(cluster.scratch[0].glob("merger-bench-*")))
        assert timeless(out) == timeless(tmp_path / "here")
        assert [row.outcome for row in timeless(out)] == ["found", "error"]

        def checks():
            return list(cluster.scratch[1].glob("merger-bench-*/*"))

        (case := tmp_path / "long.py").write_text("import time\ntime.sleep(999)\ndef target(): ...")
        words = case, "--time-limit=999", "--scheduler", cluster.address, "--out", tmp_path / "long"
        process = started(*words, scratch=scratch)
        until(checks)
        process.send_signal(signal.SIGINT)
        assert "interrupted after 0 of 1" in process.communicate()[1]
        until(lambda: not checks())

        process = started(*words, scratch=scratch)
        until(checks)
        cluster.scheduler.kill()
        [message] = process.communicate()[1].splitlines()
        assert (process.returncode, "lost the connection" in message) == (2, True)
