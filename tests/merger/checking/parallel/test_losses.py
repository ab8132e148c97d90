"""Executors, and the selector itself, are killed in the middle of a search."""

import os
import signal
import subprocess
import sys

import merger
from merger.checking.options import Options
from merger.checking.parallel import processes
from tests.merger.checking.parallel.programs import bits
from tests.merger.checking.parallel.watching import eventually, executors_in, is_swept

OPTIONS = Options(jobs=2, coverage="path", time_limit=300)


def test_lost_executors_lose_no_path_and_count_none_twice(tmp_path, temporary, eager):
    killed = []

    def kill(progress):
        if progress.paths.total > 30 and not killed:
            killed.extend(executors_in(temporary))
            for executor in killed:
                os.kill(executor, signal.SIGKILL)

    report = merger.check(bits(tmp_path, "py", 7), OPTIONS, progress=kill)
    assert len(killed) == 2
    assert (report.paths.total, len(report.findings), report.complete) == (128, 2, True)
    assert eventually(lambda: is_swept(temporary))


FRAGILE = """
import sys; sys.path[:] = sys.argv[1:]
import os
from merger.checking.parallel.executor import main
from merger.engine.witness import Replays
Replays.confirm = lambda *candidate: os._exit(3)
main()
"""


def test_a_path_that_kills_every_executor_is_given_up(tmp_path, eager, monkeypatch):
    monkeypatch.setattr(processes, "_START", FRAGILE)
    target = bits(tmp_path, "c", 4)
    report = merger.check(target, OPTIONS)
    reason = f"{target}:9: executors died again and again on a path from here"
    assert (report.verdict, report.incomplete_because) == ("incomplete", (reason,))
    assert report.paths.completed >= 8 and report.paths.cut == 1


def test_without_any_executor_the_selector_searches_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_START", "raise SystemExit")
    monkeypatch.setattr("merger.checking.parallel.selector.HEAD_START", 0)
    report = merger.check(bits(tmp_path, "py", 6), OPTIONS)
    assert (report.paths.total, report.complete) == (64, True)


def test_nothing_stays_behind_a_selector_that_is_killed(tmp_path, temporary):
    target = bits(tmp_path, "c", 15)
    words = ["check", target, "--jobs", "2", "--coverage", "path", "--time-limit", "300"]
    with subprocess.Popen([sys.executable, "-m", "merger", *words]) as selector:
        are_running = eventually(lambda: len(list(temporary.rglob("search.stdin"))) == 3)
        selector.kill()
    assert are_running and eventually(lambda: is_swept(temporary))
