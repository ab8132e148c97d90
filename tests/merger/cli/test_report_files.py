"""Several forms of one check's report, in files."""

import errno
import json
import os
import stat
from pathlib import Path
from xml.etree import ElementTree

import pytest

from merger.cli import main as cli

SOURCES = {
    "a.c": "#include <stdio.h>\nint main(void) { int c = getchar(); return c ? 1 : 1 / c; }\n",
    "a.py": "def f(c: int):\n    return 1 if c else 1 // c\n",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in SOURCES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize("target", SOURCES)
def test_one_run_gives_every_form(target, capsys):
    forms = [f"--{form}=out/r.{form}" for form in ("json", "sarif", "junit", "lcov", "html")]
    assert cli.main(["check", target, "--format", "sarif", *forms]) == 1
    assert capsys.readouterr() == (Path("out/r.sarif").read_text(), "")
    (finding,) = json.loads(Path("out/r.json").read_text())["findings"]
    assert [turn["words"] for turn in finding["path"]] == ["`c` is false"]
    assert finding["saved_as"] in ElementTree.parse("out/r.junit").find(".//failure").text
    assert finding["saved_as"] in Path("out/r.html").read_text()
    assert {"DA:2,1", "FNH:1", "BRH:2"} < set(Path("out/r.lcov").read_text().split())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--html", "b.c"], "a name for source code"),
        (["--sarif", "."], "it is a folder"),
        (["--lcov", "a.c/x"], "Not a directory"),
        (["--junit", "/proc/x"], "cannot write to /proc"),
        (["--json", "r", "--sarif", "./r"], "--json names it too"),
        (["--json", "r", "--out", "r"], "--out names it too"),
        (["--json", "x" * 300], "too long"),
    ],
)
def test_a_file_is_refused_before_the_search(words, reason, capsys):
    assert cli.main(["check", "missing.c", *words]) == 2
    assert reason in capsys.readouterr().err


def test_a_full_disk_costs_neither_the_report_nor_the_earlier_file(monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path("r.xml").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    words = "--format", "json", "--junit", "r.xml", "--sarif", "/dev/full"
    assert cli.main(["check", "a.py", *words]) == 2
    printed, complaint = capsys.readouterr()
    assert json.loads(printed)["verdict"] == "bugs"
    assert complaint == "merger: error: cannot write /dev/full, r.xml: No space left on device\n"
    assert (sorted(os.listdir()), Path("r.xml").read_text()) == ([*SOURCES, "r.xml"], "earlier")


def test_links_and_pipes_are_written_through():
    Path("link").symlink_to("real")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert cli.main(["check", "a.py", "--json", "link", "--lcov", "pipe"]) == 1
        assert pipe.read().endswith("end_of_record\n")
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)
    assert json.loads(Path("real").read_text())["verdict"] == "bugs"
