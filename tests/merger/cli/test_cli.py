"""The command as a user runs it: a real process, and the real engine, gcc and gdb behind it."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from merger.cli import main as cli
from merger.cli import replay
from tests.merger.reports.pseudo_terminal import TIMEOUT, Terminal, environment

EXAMPLES = Path(__file__).parents[3] / "examples"
MERGER = [sys.executable, "-m", "merger"]

TABLE = """\
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    char line[8];
    int table[10] = {0};
    if (!fgets(line, sizeof line, stdin)) return 0;
    int i = atoi(line);
    if (i >= 0 && i <= 10)
        table[i] = 1;
    return table[0];
}
"""

# Every path passes the bug first, and without merging there are 2**40 of them.
ENDLESS = """\
#include <stdio.h>
#include <stdlib.h>
int table[10];
int main(void) {
    table[rand() % 11] = 1;
    for (int i = 0; i < 40; i++)
        if (getchar() == 'x') puts("x");
    return 0;
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.c").write_text(TABLE)
    Path("endless.c").write_text(ENDLESS)


def merger(*arguments, env=None, **settings):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run(
        [*MERGER, *arguments],
        env=environment(**env or {}),
        text=True,
        timeout=TIMEOUT,
        **streams | settings,
    )


def in_process(capsys, *arguments):
    """Like `merger`, and much quicker, for what ends before a search."""
    return subprocess.CompletedProcess(arguments, cli.main(arguments), *capsys.readouterr())


def check_json(*arguments):
    done = merger("check", *arguments, "--format", "json")
    assert done.stderr == ""
    return done.returncode, json.loads(done.stdout)


def assert_refused(done, *causes):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert re.fullmatch(r"merger: error: .*\n", done.stderr)
    for cause in causes:
        assert cause in done.stderr


def imported_by(*arguments):
    timings = merger(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "merger.cli.main" in modules
    return modules


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


class TestUsage:
    @pytest.mark.parametrize(
        ("words", "cause"),
        [
            ("", "give a command"),
            ("chekc table.c", "unknown command chekc; did you mean check?"),
            ("--bogus", "unknown flag --bogus"),
            ("check", "FILE"),
            ("check table.c --bogus", "unknown flag --bogus"),
            ("check table.c --time-limt=3", "did you mean --time-limit?"),
            ("check table.c --\x1b[2J", r"--\x1b[2J"),
            ("check table.c --coverage all", "--coverage"),
            ("check table.c --no-merge --coverage error", "--no-merge"),
            ("explain table.c --no-merge --coverage branch", "--no-merge"),
            ("check table.c --time-limit 0", "time limit"),
            ("check table.c --time-limit nan", "time limit"),
            ("check table.c --stdin-bytes -1", "stdin"),
            ("check table.c --stdin-bytes many", "--stdin-bytes"),
            ("check table.c --checks ,", "--checks"),
            ("check table.c --format xml", "--format"),
            ("check table.c --out=", "--out"),
            ("check table.c --out table.c/out", "cannot write to table.c/out"),
            ("check table.c --config a --no-config", "not both"),
            ("replay", "required: FINDING"),
            ("queries a.py:f --table t", "required: --db"),
            ("replay missing.json", "cannot read missing.json"),
            ("replay -- -missing.json", "cannot read -missing.json"),
            ("replay table.c", "table.c is not a saved finding"),
            ("replay a.json b.json", "unknown argument b.json"),
        ],
    )
    def test_one_line_and_status_2(self, words, cause, capsys):
        assert_refused(in_process(capsys, *words.split()), cause)

    def test_version(self):
        done = merger("--version")
        assert done.returncode == 0
        assert re.fullmatch(r"merger \d+\.\d+\S*\n", done.stdout)

    @pytest.mark.parametrize("words", ["--help", "check --help", "explain -h", "replay -h"])
    def test_help(self, words):
        done = merger(*words.split())
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.startswith("usage: merger")

    def test_the_everyday_flags_come_first_and_the_rest_in_named_groups(self):
        blocks = merger("check", "--help").stdout.split("\n\n")
        groups = {
            block.partition(":")[0]: re.findall(r"^  (-\S+)", block, re.M) for block in blocks
        }
        own = [title for title, flags in groups.items() if flags and title != "options"]
        assert (own[0], len(groups[own[0]]), groups["options"]) == ("everyday flags", 12, ["-h,"])
        assert {"--time-limit", "--entry", "--format"} < set(groups["everyday flags"])
        assert "--paper" in groups["the search"]

    @pytest.mark.parametrize("words", ["--help", "check --help", "check a.c --bogus"])
    def test_nothing_heavy_is_imported(self, words):
        assert not imported_by(*words.split()) & {"rich", "z3", "networkx", "pycparser"}

    def test_help_into_a_closed_pipe(self):
        with closed_pipe() as pipe:
            done = merger("--help", stdout=pipe)
        assert (done.returncode, done.stderr) == (0, "")

    def test_a_full_disk_is_reported(self):
        with open("/dev/full", "w") as full:
            done = merger("--version", stdout=full)
        assert done.returncode == 2
        assert "cannot write to standard output" in done.stderr

    @pytest.mark.parametrize("wanted", ["", "1"])
    def test_an_internal_fault_is_status_4(self, monkeypatch, capsys, wanted):
        monkeypatch.setenv("MERGER_TRACEBACK", wanted)
        monkeypatch.setattr(replay, "load", lambda path: 1 // 0)
        assert cli.main(["replay", "a.json"]) == 4
        message = capsys.readouterr().err
        assert "internal error: ZeroDivisionError" in message
        assert ("Traceback" in message) == bool(wanted) == (message.count("\n") > 1)

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    def test_a_signal_before_any_result(self, number):
        os.mkfifo("slow.json")
        with started("replay", "slow.json", stderr=subprocess.PIPE) as child:
            # Opening a FIFO waits for its reader, by which time the handlers are in place.
            with open("slow.json", "w"):
                child.send_signal(number)
            assert (child.stderr.read(), child.wait()) == ("merger: interrupted\n", 3)


class TestBadInput:
    def test_missing_file(self):
        assert_refused(merger("check", "missing.c"), "missing.c")

    @pytest.mark.parametrize("command", ["check", "explain"])
    @pytest.mark.parametrize(
        ("source", "cause"),
        [
            ("int main(void) {\n    return 1 +;\n}\n", "bad.c:2"),
            ("int helper(void) { return 0; }\n", "main"),
            ("int absent(void);\nint main(void) { return absent(); }\n", "absent"),
            ('#include "absent.h"\nint main(void) { return 0; }\n', "absent.h"),
        ],
        ids=["syntax error", "no main", "link error", "missing header"],
    )
    def test_bad_program(self, command, source, cause):
        Path("bad.c").write_text(source)
        assert_refused(merger(command, "bad.c"), cause)

    def test_no_gdb(self, tmp_path):
        (tmp_path / "bin").mkdir()
        for tool in ("gcc", "as", "ld", "nm", "objcopy"):
            (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
        assert_refused(merger("check", "table.c", env={"PATH": str(tmp_path / "bin")}), "gdb")

    def test_unknown_kind(self):
        assert_refused(merger("check", "table.c", "--checks", "assertion,bogus"), "bogus")


class TestCheck:
    def test_text(self):
        done = merger("check", "table.c")
        assert (done.returncode, done.stderr) == (1, "")
        for part in (
            "error[out-of-bounds-write]",
            "table.c:9:",
            "9 |         table[i] = 1;",
            "main at table.c:9",
            'stdin  "10',
            "replay merger-out/table.c-9-out-of-bounds-write.json",
            "bugs: 1 finding",
        ):
            assert part in done.stdout
        assert "\x1b" not in done.stdout

    def test_json(self):
        status, report = check_json("table.c")
        assert (status, report["schema"], report["verdict"]) == (1, 1, "bugs")
        assert (report["complete"], report["incomplete_because"]) == (True, [])
        assert (report["unconfirmed"], report["bounds"]["stdin_bytes"]) == ([], 64)
        [found] = report["findings"]
        keys = ("kind", "cwe", "file", "line", "function", "confirmed")
        assert [found[key] for key in keys] == [
            "out-of-bounds-write",
            121,
            "table.c",
            9,
            "main",
            True,
        ]
        assert found["input"].keys() >= {"stdin_base64", "values", "argv", "env"}
        assert base64.b64decode(found["input"]["stdin_base64"]).startswith(b"10")
        paths = report["paths"]
        assert paths["total"] == paths["completed"] + paths["merged"] + paths["cut"] > 0
        assert 0 < report["branches"]["covered"] <= report["branches"]["total"]
        assert report["seconds"].keys() >= {"total", "explore", "solver"}
        assert not Path("merger-out").exists()

    def test_json_does_not_import_rich(self):
        modules = imported_by("check", "table.c", "--format", "json")
        assert "merger.solver.solver" in modules
        assert "rich" not in modules

    def test_clean_makes_no_folder(self):
        done = merger("check", EXAMPLES / "calendar.c", "--stdin-bytes", "20")
        assert done.returncode == 0
        assert done.stdout.startswith("clean")
        assert "up to 20 bytes of stdin" in done.stdout
        assert not Path("merger-out").exists()

    def test_time_limit(self):
        status, report = check_json(EXAMPLES / "lights.c", "--no-merge", "--time-limit", "3")
        assert (status, report["verdict"], report["coverage"]) == (3, "incomplete", "path")
        assert any("time limit" in reason for reason in report["incomplete_because"])

    def test_a_failure_to_save_keeps_the_report(self):
        Path("merger-out").touch()
        done = merger("check", "table.c")
        assert done.returncode == 1
        assert "error[out-of-bounds-write]" in done.stdout
        assert "merger replay" not in done.stdout
        assert "cannot save findings in merger-out" in done.stderr

    def test_a_closed_pipe_keeps_the_status(self):
        with closed_pipe() as pipe:
            done = merger("check", "table.c", stdout=pipe)
        assert (done.returncode, done.stderr) == (1, "")

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    def test_progress_then_a_signal_gives_the_results_so_far(self, number):
        words = ["check", "endless.c", "--no-merge", "--format", "json", "--time-limit", "100"]
        with Terminal() as terminal, started(*words, stderr=terminal.device) as child:
            terminal.hand_over()
            terminal.read(until=b"1 finding")
            helpers = descendants(child.pid)
            os.killpg(child.pid, number)  # to the whole group, as a terminal does
            shown = terminal.read()
            report = json.loads(child.stdout.read())
        assert (child.returncode, report["complete"]) == (1, False)
        assert any("interrupt" in reason for reason in report["incomplete_because"])
        assert [found["line"] for found in report["findings"]] == [5]
        assert shown.endswith("\x1b[2K")
        assert helpers
        assert not survivors(helpers)


class TestExamples:
    def test_merging_helps_with_pizza(self):
        status, report = check_json(EXAMPLES / "pizza.c")
        assert (status, report["complete"]) == (1, True)
        assert [found["function"] for found in report["findings"]] == ["charge"]
        assert report["paths"]["total"] < 256 / 8

    def test_lights_ends_with_merging(self):
        assert check_json(EXAMPLES / "lights.c")[0] == 0

    def test_thermostat(self):
        [found] = check_json(EXAMPLES / "thermostat.c")[1]["findings"]
        *_, cold, hot = (item["value"] for item in found["input"]["values"])
        assert (found["kind"], cold < 18, hot > 25) == ("assertion", True, True)


class TestReplay:
    def test_the_printed_command_reproduces_until_the_bug_is_fixed(self):
        text = merger("check", "table.c", "--out", "it's here").stdout
        command = ["sh", "-c", re.search(r"^ +replay  (.*)$", text, re.M)[1]]
        done = subprocess.run(command, env=environment(), capture_output=True, text=True)
        assert done.returncode == 1
        assert done.stdout.splitlines()[-1].startswith("reproduced: ")

        Path("table.c").write_text(TABLE.replace("<= 10", "< 10"))
        done = subprocess.run(command, env=environment(), capture_output=True, text=True)
        assert done.returncode == 0
        assert done.stdout.splitlines()[-1].startswith("not reproduced: ")

    def test_from_elsewhere_and_after_a_move(self):
        Path("old/include").mkdir(parents=True)
        Path("old/include/put.h").write_text("void put(int);\n")
        Path("old/put.c").write_text("int cells[SIZE];\nvoid put(int i) { cells[i] = 1; }\n")
        Path("old/start.c").write_text(
            "#include <stdlib.h>\n#include <put.h>\nvoid start(void) { put(rand() % 5); }\n"
        )
        words = "check start.c -Iinclude put.c -D SIZE=4 --entry start --format json --out ../out"
        [found] = json.loads(merger(*words.split(), cwd="old").stdout)["findings"]
        assert found["saved_as"] == "../out/put.c-2-out-of-bounds-write.json"
        file = "out/put.c-2-out-of-bounds-write.json"
        assert merger("replay", file).returncode == 1

        Path("old").rename("new")
        assert_refused(merger("replay", file), "--directory")
        assert merger("replay", file, "--directory", "new").returncode == 1

        Path("new/put.c").unlink()
        assert_refused(merger("replay", file, "--directory", "new"), "put.c")


class TestOtherCommands:
    def test_explain(self):
        done = merger("explain", "table.c", "--out", "graphs")
        assert (done.returncode, done.stderr) == (1, "")
        assert "table[i] = 1;" in done.stdout
        assert "bugs: 1 finding" in done.stdout
        graphs = list(Path("graphs").iterdir())
        assert len(graphs) >= 2
        assert all("digraph" in graph.read_text() for graph in graphs)

    def test_bench_has_its_own_flags(self):
        assert "--jobs" in merger("bench", "--help").stdout
        assert_refused(merger("bench", "--out", "out", "--bogus"), "--bogus")


@contextmanager
def started(*arguments, stderr):
    """merger in its own process group, heeding signals even if this test run ignores them."""
    child = subprocess.Popen(
        ["env", "--default-signal", *MERGER, *arguments],
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        start_new_session=True,
    )
    with child:
        try:
            yield child
            child.wait(TIMEOUT)
        finally:
            child.kill()


def descendants(pid):
    children = []
    with suppress(OSError):  # it has just ended
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return children + [below for child in children for below in descendants(child)]


def survivors(pids):
    """Those that still run, once the kernel has had time to deliver the last SIGKILL."""

    def runs(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    for _ in range(100):
        if not (pids := list(filter(runs, pids))):
            break
        time.sleep(0.05)
    return pids
