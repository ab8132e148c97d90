"""A disk that takes no more gives one clear message, never a wrong verdict or a broken file.

Not every user may mount a small disk, so these tests write to /dev/full or limit the size of files.
"""

import errno
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from merger import check
from merger.debugger.c.journal import Journal
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import gcc, scratch_folder
from merger.frontend.cache import Entry
from merger.frontend.source import InputError
from merger.reports.formats import suite
from tests.merger.reports.pseudo_terminal import environment

TWO_BUGS = """\
int getchar(void);
int main(void) {
    int n = getchar();
    if (n < 50)
        return 1 / (n - 7);
    return 1 / (n - 70);
}
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "main.c").write_text(TWO_BUGS)
    return tmp_path / "main.c"


def merger(*words, most=resource.RLIM_INFINITY, stdout=subprocess.PIPE, **variables):
    return subprocess.run(
        [sys.executable, "-B", "-m", "merger", *map(str, words)],  # it would cut .pyc files short
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        env=environment(**variables),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("most", [100, 200_000])
def test_no_room_for_the_build(source, tmp_path, most):
    (scratch := tmp_path / "scratch").mkdir()
    done = merger("check", source, most=most, TMPDIR=str(scratch))
    [message] = done.stderr.splitlines()
    assert done.returncode == 2 and f"the temporary folder in {scratch}: File too large" in message
    assert not os.listdir(scratch)


def test_gcc_without_room_does_not_blame_the_source(source):
    with pytest.raises(InputError, match="No space left on device; make room"):  # noqa: SIM117
        with scratch_folder() as scratch:
            (scratch / "main.s").symlink_to("/dev/full")
            gcc(["-S", str(source), "-o", "main.s"], scratch, scratch)


def test_a_source_that_only_speaks_of_room_is_blamed(source):
    source.write_text('int x = y, z = sizeof "error: No space left on device";')
    assert "undeclared" in gcc(["-fsyntax-only", str(source)], source.parent)


def test_the_journal_needs_no_disk(tmp_path):
    """A mapped file that cannot grow would end the target, or merger, with SIGBUS."""
    journal = Journal(tmp_path, "search")
    assert os.path.realpath(tmp_path / "search.journal").startswith("/memfd:")
    journal.close()


def test_a_search_that_runs_out_of_room_keeps_its_findings(source, monkeypatch):
    real = Original.run

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def once(*arguments):
        monkeypatch.setattr(Original, "run", full)
        return real(*arguments)

    monkeypatch.setattr(Original, "run", once)
    report = check(source)
    assert len(report.findings) == 1
    assert "No space left on device" in report.incomplete_because[0]


def test_a_report_that_cannot_be_printed_is_saved_all_the_same(source, tmp_path):
    with open("/dev/full", "w") as full:
        done = merger("check", source, "--out", tmp_path / "out", stdout=full)
    assert done.returncode == 2
    assert (
        done.stderr == "merger: error: cannot write to standard output: No space left on device\n"
    )
    assert len([json.loads(file.read_text()) for file in (tmp_path / "out").glob("*.json")]) == 2


def test_a_write_that_fails_leaves_earlier_files_whole_and_no_draft(tmp_path, monkeypatch):
    def half(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    entry = Entry("kept", "recipe")
    entry.write(b"earlier")
    kept, before = suite.keep(tmp_path / "corpus", b"earlier"), set(tmp_path.rglob("*"))
    monkeypatch.setattr(Path, "write_bytes", half)
    entry.write(b"later")
    with pytest.raises(OSError, match="No space"):
        suite.keep(tmp_path / "corpus", b"later")
    assert entry.read() == kept.read_bytes() == b"earlier" and set(tmp_path.rglob("*")) == before
