"""Whatever a target does to its own process, the driver goes on and says what happened."""

import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import merger
from merger.checking.options import Options
from merger.frontend.source import InputError

ROOT = Path(merger.__file__).parent.parent


def check(folder, source, **options):
    path = folder / "unruly.py"
    path.write_text(textwrap.dedent(source))
    return merger.check(
        f"{path}:target", Options(**{"time_limit": 60, "no_native": True} | options)
    )


def beside_a_bug(folder, statements, prologue="", **options):
    """Runs `statements` on the first path, and hides a bug on a later one."""
    body = textwrap.indent(textwrap.dedent(statements), " " * 8)
    source = (
        f"import os, sys\n{textwrap.dedent(prologue)}\n"
        f"def target(x: int):\n    if x == 0:\n{body}\n    assert x != 77\n"
    )
    report = check(folder, source, **options)
    assert "target(77)" in [finding.input.code for finding in report.findings]
    assert not report.unconfirmed
    return report


@pytest.mark.parametrize(
    "statements",
    ["for _ in range(200): print('x' * 10000, file=sys.stderr)", "raise SystemExit(3)"],
)
def test_printing_and_exiting_are_harmless(tmp_path, capfd, statements):
    report = beside_a_bug(tmp_path, statements, "print('x' * 10**6, file=sys.stderr)")
    assert report.complete
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ("os._exit(5)", "ended with status 5"),
        ("os.abort()", "ended with status -6"),
        ("os.closerange(0, 999)\nwhile True: pass", "ended with status"),
        ("os.write(int(sys.orig_argv[-2]), b'\\xff\\0')\nos._exit(9)", "ended with status 9"),
        ("open('../outside', 'w')", "outside was blocked"),
        ("try: os.system('true')\nexcept BaseException: pass", "running true was blocked"),
        ("'x' * 10**7 + str(x)", "too large"),
    ],
)
def test_a_run_that_is_cut_short_is_reported(tmp_path, statements, reason):
    report = beside_a_bug(tmp_path, statements)
    assert any(reason in each for each in report.incomplete_because), report.incomplete_because


@pytest.mark.parametrize("statements", ["while True: pass", "import time; time.sleep(999)"])
@pytest.mark.slow
def test_a_hang_leaves_time_for_other_paths(tmp_path, statements):
    assert not beside_a_bug(tmp_path, statements, time_limit=6).complete


@pytest.mark.parametrize("call", ["again()", "functools.lru_cache(again)()"])
def test_endless_recursion_is_a_finding(tmp_path, call):
    prologue = f"import functools\ndef again(): return {call}"
    report = beside_a_bug(tmp_path, "again()", prologue)
    assert {finding.kind for finding in report.findings} == {"AssertionError", "RecursionError"}


def test_exhausting_memory_is_a_finding(tmp_path):
    hoard = "hoard = []\nwhile True: hoard.append(bytes(1 << 24))"
    report = beside_a_bug(tmp_path, hoard, memory_limit=256)
    assert {finding.kind for finding in report.findings} == {"AssertionError", "MemoryError"}


def test_threads_run_for_real(tmp_path):
    statements = """
        done = []
        threads = [threading.Thread(target=work, args=(done,)) for _ in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        assert len(done) != 2000
    """
    prologue = "import threading\ndef work(done):\n  for n in range(500): done.append(n)"
    report = beside_a_bug(tmp_path, statements, prologue)
    assert len(report.findings) == 2
    assert not report.complete


def test_the_alarm_signal_is_left_to_the_target(tmp_path):
    statements = "signal.signal(signal.SIGALRM, signal.SIG_DFL); time.sleep(0.1); 1 // 0"
    report = beside_a_bug(tmp_path, statements, "import signal, time")
    assert {finding.kind for finding in report.findings} == {"AssertionError", "ZeroDivisionError"}


@pytest.mark.parametrize("guard", ["if True", "try"])
def test_a_fault_of_the_tracer_is_not_the_targets(tmp_path, guard):
    handler = "except Exception: pass" if guard == "try" else ""
    report = check(
        tmp_path,
        f"""
        _merger_.operators.pure = None

        def target(x: int):
            {guard}: -x
            {handler}
        """,
    )
    assert not report.findings + report.unconfirmed
    assert "tracer failed at operators.py" in report.incomplete_because[0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def target(:", r"unruly.py:1: SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module'; --python"),
        ("raise KeyError('first')", "KeyError: 'first'"),
        ("raise SystemExit", "--script"),
        ("import os; os._exit(7)", "ended with status 7"),
        ("open('../outside', 'w')", "was blocked; --allow-effects"),
        ("def other(): pass", "target"),
    ],
)
def test_a_target_that_cannot_be_loaded(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        check(tmp_path, source)


def test_an_import_that_never_ends_is_incomplete(tmp_path):
    report = check(tmp_path, "import time; time.sleep(999)", time_limit=0.1)
    assert report.timed_out
    assert report.incomplete_because[0].endswith("while importing the target")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (None, "not a Python interpreter"),
        ("no program", "cannot run"),
        ("#!/bin/sh\necho too old >&2", "too old; Python 3.11 or later"),
    ],
)
def test_an_interpreter_that_cannot_be_used(tmp_path, program, message):
    python = tmp_path / "python"
    if program:
        python.write_text(program)
        python.chmod(0o755)
    with pytest.raises(InputError, match=message):
        check(tmp_path, "def target(): pass", python=str(python))


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_no_process_is_left(tmp_path, ending):
    pids, path = tmp_path / "pids", tmp_path / "sleeper.py"
    path.write_text(
        "import os, signal, time\n"
        "signal.signal(signal.SIGIO, signal.SIG_IGN)\n"
        "def target():\n"
        f"    os.write(os.open({str(pids)!r}, os.O_WRONLY | os.O_CREAT | os.O_APPEND),"
        " b'%d %d ' % (os.getpid(), os.getppid()))\n"
        "    time.sleep(999)\n"
    )
    command = [sys.executable, "-m", "merger", "check", f"{path}:target", "--allow-effects"]
    with subprocess.Popen(
        [*command, "--format", "json", "--time-limit", "90" if ending else "4"],
        cwd=ROOT,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        assert eventually(lambda: pids.exists() and pids.read_text())
        if ending:
            driver.send_signal(ending)
    assert eventually(lambda: not any(map(is_alive, pids.read_text().split())))
