"""Targets that never end, a gdb that dies, and what is left on the machine afterwards."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from merger import InputError, Options, check
from tests.merger.c.checked import PRELUDE, incomplete, report_on
from tests.merger.cli.test_cli import descendants, started, survivors
from tests.merger.reports.pseudo_terminal import TIMEOUT

SPINS = "int main(void) { for (;;); }"
# No sanitizer sees this read, so the unmodified program runs on.
SPINS_IN_REPLAY = """
int main(void) {
    char one[1], *far = one + 4096;
    for (int n = 0 * *far;; n = 0) fputs("again and again\\n", stderr);
}
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.fixture
def leaves_nothing(scratch):
    before = set(descendants(os.getpid()))
    yield
    assert not survivors(set(descendants(os.getpid())) - before)
    assert not list(scratch.iterdir())


def running(ancestor, program):
    def runs_it(pid):
        try:
            return Path(f"/proc/{pid}/exe").readlink().name == program
        except OSError:
            return False

    return list(filter(runs_it, descendants(ancestor)))


def test_endless_paths_do_not_hide_a_bug_beside_them(tmp_path, leaves_nothing):
    text = """
    int main(void) {
        unsigned n = rand();
        if (n == 0) for (;;) puts("without end");
        if (n == 1) while (getchar() != 'x') n += 2;
        assert(n != 41); // bug: assertion
    }
    """

    def stop_at_the_finding(progress):
        if progress.findings:
            raise KeyboardInterrupt

    (tmp_path / "main.c").write_text(PRELUDE + text)
    report = check([tmp_path / "main.c"], Options(), progress=stop_at_the_finding)
    assert [found.kind for found in report.findings] == ["assertion"]
    assert report.interrupted


def test_the_time_limit_ends_a_hang(tmp_path, leaves_nothing):
    incomplete(tmp_path, SPINS, "time limit", time_limit=1)


def test_the_time_limit_ends_a_replay(tmp_path, leaves_nothing):
    report = report_on(tmp_path, SPINS_IN_REPLAY, time_limit=2)
    assert (report.timed_out, report.findings) == (True, ())


def test_gdb_dies(tmp_path, leaves_nothing):
    helpers = []

    def kill_gdb(progress):
        if not helpers and (targets := running(os.getpid(), "lowered")):
            parent = Path(f"/proc/{targets[0]}/stat").read_text().rpartition(")")[2].split()[1]
            helpers.extend(targets)
            os.kill(int(parent), signal.SIGKILL)

    (tmp_path / "main.c").write_text(SPINS)
    report = check([tmp_path / "main.c"], Options(), progress=kill_gdb)
    assert "gdb has died" in report.incomplete_because[0]
    assert not survivors(helpers)


def test_a_gdb_that_does_not_start(tmp_path, monkeypatch, leaves_nothing):
    (tmp_path / "gdb").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(InputError, match="gdb"):
        report_on(tmp_path, SPINS)


@pytest.mark.parametrize(
    ("text", "program", "number"),
    [
        (SPINS, "lowered", signal.SIGKILL),
        (SPINS_IN_REPLAY.replace("fputs", "if (n) fputs"), "original", signal.SIGKILL),
        (SPINS_IN_REPLAY, "original", signal.SIGINT),
        (SPINS, "cc1", signal.SIGINT),
    ],
    ids=["killed searching", "killed replaying", "interrupted replaying", "interrupted building"],
)
def test_a_signal_leaves_no_process(tmp_path, scratch, text, program, number):
    (tmp_path / "main.c").write_text(PRELUDE + text)
    with started("check", tmp_path / "main.c", stderr=subprocess.PIPE) as child:
        deadline = time.monotonic() + TIMEOUT
        while not running(child.pid, program):
            assert child.poll() is None and time.monotonic() < deadline
            time.sleep(0.002)
        helpers = descendants(child.pid)
        os.killpg(child.pid, number)
    left = survivors(helpers)
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert not left
    if number == signal.SIGINT:
        assert (child.returncode, list(scratch.iterdir())) == (3, [])


def test_the_memory_limit_is_a_named_gap(tmp_path, leaves_nothing):
    text = """
    char *last;
    int main(void) {
        if (rand() == 1)
            for (;;) last = memset(malloc(1 << 20), 1, 1 << 20);
        assert(rand() != 2); // bug: assertion
    }
    """
    incomplete(tmp_path, text, "the memory limit", memory_limit=64)


def test_the_time_limit_ends_a_build(tmp_path, leaves_nothing):
    os.mkfifo(tmp_path / "never.h")
    report = incomplete(tmp_path, '#include "never.h"', "while building", time_limit=0.01)
    assert report.timed_out
