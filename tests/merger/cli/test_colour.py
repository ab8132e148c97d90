"""Whole commands on a terminal and into pipes."""

import re
import subprocess

import pytest

from tests.merger.bench.quick import WITHOUT_PICTURES
from tests.merger.reports.pseudo_terminal import Terminal, environment

STYLE = re.compile(r"\x1b\[[\d;]*m")
COMMANDS = {
    "check cases/a.py:target --out saved": "error[",
    "replay saved/a.py-2-ZeroDivisionError.json": "reproduced",
    "explain cases/a.py:target": "def target",
    "bench cases --coverage error --jobs 1 --out batch": "found",
    "doctor --language python": "ready",
}


@pytest.fixture
def start(tmp_path):
    (tmp_path / "cases").mkdir()
    source = "def target(n: int):\n    return 1 // n  # bug: ZeroDivisionError\n"
    (tmp_path / "cases/a.py").write_text(source)

    def start(command, stream, **settings):
        words = [*WITHOUT_PICTURES, *command.split()]
        streams = {"stdout": stream, "stderr": stream}
        return subprocess.Popen(words, cwd=tmp_path, env=environment(**settings), **streams)

    return start


def on_a_terminal(start, command, **settings):
    with Terminal() as terminal, start(command, terminal.device, **settings):
        terminal.hand_over()
        return terminal.read()


@pytest.mark.slow
def test_no_color_leaves_no_style_on_a_terminal(start):
    assert STYLE.search(on_a_terminal(start, next(iter(COMMANDS)), NO_COLOR=""))
    for command, words in COMMANDS.items():
        text = on_a_terminal(start, command, NO_COLOR="1")
        assert words in text
        assert not STYLE.search(text), command
        assert ("0 of 1 runs" in text) == command.startswith("bench")


@pytest.mark.slow
def test_pipes_get_plain_lines(start):
    for command, words in COMMANDS.items():
        text = b"".join(start(command, subprocess.PIPE, FORCE_COLOR="1").communicate()).decode()
        assert words in text
        assert not re.search("[\x1b\r]", text), command
