"""Searches that start from sample inputs, and the suite of inputs that a search leaves."""

import json
import os
import subprocess

import pytest

import merger
from merger.checking import running
from merger.checking.c.seeds import read_seeds

WORDS = r"""
#include <stdio.h>
int main(void) {
    int seen[3] = {0}, count = 0, c;
    while ((c = getchar()) != EOF && c != '.')
        if (c == 'a')
            count++;
    return seen[count];
}
"""
NUMBERS = r"""
#include <stdio.h>
int main(void) {
    int a, b;
    if (scanf("%d %d", &a, &b) != 2 || a < 10)
        return 0;
    return b > 5 ? 100 / (b - 77) : 1;
}
"""
PASSWORD = r"""
#include <stdio.h>
int main(void) {
    const char *word = "a rather long word, past the bound";
    int table[2] = {0};
    for (; *word; word++)
        if (getchar() != *word)
            return 0;
    return table[getchar() == '!' ? 2 : 1];
}
"""


@pytest.fixture(autouse=True)
def progress_at_every_step(monkeypatch):
    monkeypatch.setattr(running, "_PROGRESS_SECONDS", 0)


def check(folder, source, seeds=(), progress=None, **settings):
    (folder / "main.c").write_text(source)
    paths = [folder / f"seed{number}" for number in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    options = merger.Options(seeds=tuple(map(str, paths)), time_limit=300, **settings)
    return merger.check(folder / "main.c", options, progress=progress)


@pytest.mark.parametrize(
    ("source", "size", "seeds"),
    [
        (WORDS, 4, [b"", b"ab", b"cb", b"a.x", b"a.y", b"aaa", b"abaaaaaaaa"]),
        (NUMBERS, 8, [b" 12 +06", b"11 7", b"x", b"10 77", b"3"]),
    ],
    ids=["bytes", "numbers"],
)
def test_seeds_change_neither_the_paths_nor_the_findings(tmp_path, source, size, seeds):
    plain = check(tmp_path, source, stdin_bytes=size, coverage="path")
    seeded = check(tmp_path, source, seeds, stdin_bytes=size, coverage="path")
    merged = check(tmp_path, source, seeds, stdin_bytes=size)
    assert seeded.paths == plain.paths
    for report in plain, seeded, merged:
        assert (report.complete, report.branches) == (True, plain.branches)
        assert [finding.line for finding in report.findings] == [source.count("\n") - 1]


def test_a_seed_is_followed_past_the_first_bound_and_its_neighbours_are_solved_for(tmp_path):
    def stop(progress):
        if progress.findings:
            assert progress.paths.total <= 1
            raise KeyboardInterrupt

    seed = b"a rather long word, past the bound?"
    report = check(tmp_path, PASSWORD, [seed], stop)
    assert [finding.input.stdin for finding in report.findings] == [seed[:-1] + b"!"]
    assert report.inputs[0].stdin == seed


def test_a_corpus_is_read_once_shortest_first_and_up_to_the_bound(tmp_path):
    files = {"a": b"long one", "b": b"long two", "in/c": b"z", "in/d": b"", ".state/e": b"no"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text)
    (tmp_path / "in/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert read_seeds([str(tmp_path), str(tmp_path / "a")], 4) == [b"", b"z", b"long"]


def test_a_bad_seed_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "broken").symlink_to("nowhere")
    for path, problem in [
        (tmp_path / "missing", "cannot read the seed .*missing: No such file"),
        (tmp_path / "pipe", "pipe is neither a file nor a folder"),
        (tmp_path, "cannot read the seed .*broken"),
    ]:
        with pytest.raises(merger.InputError, match=problem):
            read_seeds([str(path)], 4)


def test_the_suite_takes_every_covered_branch_even_after_ctrl_c(tmp_path):
    def stop(progress):
        if progress.branches.covered == progress.branches.total:
            raise KeyboardInterrupt

    source = WORDS.replace("return seen[count];", 'if (count == 2) puts(seen[0] + "two");')
    report = check(tmp_path, source, progress=stop, coverage="path")
    assert report.interrupted
    assert len(report.inputs) < report.branches.covered
    subprocess.run(["gcc", "--coverage", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    for witness in report.inputs:
        subprocess.run(["./main"], cwd=tmp_path, input=witness.stdin, check=True)
    counts = json.loads(subprocess.check_output(["gcov", "-bjt", "main.c"], cwd=tmp_path))
    branches = [each["count"] for line in counts["files"][0]["lines"] for each in line["branches"]]
    assert len(branches) == report.branches.covered
    assert all(branches)
