import os
import subprocess
import sys

from merger.debugger import silence
from merger.debugger.silence import Silence


def test_the_wait_for_a_processor_is_left_out(monkeypatch):
    readings = iter([7.0, 7.75, 7.75, None])
    monkeypatch.setattr(silence, "_seconds_queued", lambda process: next(readings))
    quiet, totals = Silence(), []
    for _ in range(4):
        quiet.add(1.0, os.getpid())
        totals.append(quiet.seconds)
    assert totals == [1.0, 1.25, 2.25, 3.25]


def test_all_of_the_wait_counts_for_a_process_that_is_gone():
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    quiet = Silence()
    quiet.add(1.0, ended.pid)
    quiet.add(1.0, None)
    assert quiet.seconds == 2.0
