"""Colour, progress and lost readers, on real terminals and pipes."""

import os
import subprocess
import sys

import pytest

from tests.merger.reports.pseudo_terminal import TIMEOUT, Terminal, environment

SHOW = """
from merger.reports.terminal.layout import BAD, line, show
show([line(("error", BAD), " [bold]:smile: \\u6f22" + " word" * 50)])
"""

PROGRESS = """
import sys
from merger.reports.terminal.progress import live_progress
from merger.checking.report import Branches, Paths, Progress
with live_progress(60) as update:
    sys.stdin.read()
    for n in range(1001):
        update(Progress(paths=Paths(n), branches=Branches(1, 2), findings=0, seconds=n / 1000))
print("done")
"""


def python(code, settings=None, **streams):
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, env=environment(**settings or {}), **streams)


@pytest.mark.parametrize(
    ("settings", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(settings, coloured):
    with Terminal() as terminal, python(SHOW, settings, stdout=terminal.device):
        terminal.hand_over()
        text = terminal.read()
    assert "error" in text
    assert ("\x1b" in text) == coloured


def test_a_pipe_gets_the_text_as_it_is():
    settings = {"FORCE_COLOR": "1", "PYTHONIOENCODING": "ascii"}
    printed = python(SHOW, settings, stdout=subprocess.PIPE).communicate()[0]
    assert printed == b"error [bold]:smile: \\u6f22" + b" word" * 50 + b"\n"


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    child = python(SHOW, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (child.communicate()[1], child.returncode) == (b"", 0)


def test_progress_is_throttled_and_erased():
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with Terminal() as terminal, python(PROGRESS, stderr=terminal.device, **streams) as child:
        terminal.hand_over()
        text = terminal.read()
        assert child.stdout.read() == b"done\n"
    assert "0.1/60 s, 0 findings, 100 paths (0 merged), 1/2 branches" in text
    assert 9 <= text.count("searching") <= 12
    ending = text.rpartition("branches")[2]
    assert "\x1b[?25h" in ending  # the cursor is back
    assert ending.endswith("\x1b[2K")  # and the line is gone


def test_progress_survives_a_closed_terminal():
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Terminal() as terminal, python(PROGRESS, stderr=terminal.device, **streams) as child:
        terminal.hand_over()
        terminal.read(until=b"building")
        terminal.hang_up()
        assert (child.communicate(timeout=TIMEOUT)[0], child.returncode) == (b"done\n", 0)
