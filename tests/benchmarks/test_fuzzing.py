"""The comparison with libFuzzer."""

import shutil

import pytest

from benchmarks.fuzzing.campaigns import CLANG
from benchmarks.fuzzing.command import main
from benchmarks.fuzzing.runs import coverage
from benchmarks.fuzzing.subjects import Fault, read_subject
from benchmarks.gcov import CountingBuild
from benchmarks.processes import new_trial

BUG = "file: parser.c\nfunctions: parse\nkinds: out-of-bounds-read\n"


def library(folder, body):
    folder.mkdir(exist_ok=True)
    (folder / "arguments").write_text("harness.c parser.c\n")
    (folder / "harness.c").write_text(
        "int parse(const unsigned char *, unsigned long);\n"
        "int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size)\n"
        "{ static volatile int result; if (size) result = parse(data, size); return 0; }\n"
    )
    (folder / "parser.c").write_text(
        "#include <stdlib.h>\n"
        f"int parse(const unsigned char *s, unsigned long n) {{\n{body}\nreturn 0; }}\n"
    )
    return folder


def test_a_curve_counts_the_library_alone_and_ends_at_the_limit(tmp_path):
    subject = read_subject(library(tmp_path, "if (*s == 'a') return 1;\nif (*s == 'b') return 2;"))
    covered, branches, _ = coverage(subject, [(55, b"c"), (0.5, b"a"), (61, b"b")], 60)
    assert (covered[:2], covered[-2:], branches) == ([0, 1], [1, 3], 4)


def test_inputs_that_do_not_return_add_nothing_and_lose_nothing():
    body = "if (*s == 'a') return 1;\nif (*s == 'c') abort();\nif (*s == 'e') exit(0);\n"
    with new_trial() as trial:
        library(trial.folder, body + "if (*s == 'h') for (;;);")
        build = CountingBuild(trial, ["harness.c", "parser.c"], input_seconds=0.5)
        assert build.replay([b"a", b"c", b"e", b"h", b"z"]) == 3
        assert [(len(each.taken), each.branches) for each in build.functions()] == [(5, 8)]


def test_another_fault_is_not_the_bug(tmp_path):
    (library(tmp_path, "") / "bug").write_text(BUG + "lines: 3\n")
    bug = read_subject(tmp_path).bug
    assert bug.is_shown_by(Fault("out-of-bounds-read", "./parser.c", 3, "parse"))
    assert not bug.is_shown_by(Fault("signed-overflow", "parser.c", 3, "parse"))
    assert not bug.is_shown_by(Fault("out-of-bounds-read", "parser.c", 4, "parse"))
    assert not bug.is_shown_by(Fault("out-of-bounds-read", "parser.c", 3, "other"))


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["merger", "libfuzzer"])
def test_a_tool_finds_the_bug_and_its_run_is_kept(tool, tmp_path, capfd):
    if tool == "libfuzzer" and not shutil.which(CLANG):
        pytest.skip(f"needs {CLANG}")
    folder = library(tmp_path / "overread", "if (*s == 'a') return s[n];")
    (folder / "bug").write_text(BUG)
    command = [str(folder), "--tools", tool, "--runs", "1", "--out", str(tmp_path / "out")]
    assert main(command) == 0
    first = capfd.readouterr().out
    assert "| 1 of 1 |" in first
    (folder / "parser.c").unlink()
    assert main(command) == 0
    assert capfd.readouterr().out == first
