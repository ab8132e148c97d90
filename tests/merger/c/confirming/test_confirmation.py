"""Candidates on the unmodified program, and the calls that neither program may make."""

import os
from pathlib import Path

import pytest

from merger import InputError, Options, check
from tests.merger.c.checked import exactly, incomplete, report_on


def assert_seen_by_a_sanitizer(report):
    assert report.findings
    for found in report.findings:
        assert found.confirmation.startswith("on the unmodified program"), found


def test_statements_macros_headers_and_library_calls(tmp_path):
    (tmp_path / "put.h").write_text("static void put(int *p, int i) {\n    p[i] = 1;\n}\n")
    text = """#include "put.h"
    #define AT(i) \\
        cells[i]
    int cells[4];
    int main(void) {
        char name[4];
        int i = rand() % 5;
        switch (rand()) {
        case 0: return 1 +
                    cells[
                        i];
        case 1: AT(i) = 1; break;
        case 2: put(cells, i); break;
        case 3: memset(name,
                       0, i + 1);
        }
    }
    """
    report = report_on(tmp_path, text)
    lines = (tmp_path / "main.c").read_text().splitlines()
    *in_main, in_header = report.findings
    assert report.complete
    assert [lines[found.line - 1].strip()[:9] for found in in_main] == [
        "cells[",
        "case 1: A",
        "case 3: m",
    ]
    assert (Path(in_header.file).name, in_header.line) == ("put.h", 2)
    assert [frame.function for frame in in_header.stack] == ["put", "main"]
    assert_seen_by_a_sanitizer(report)


@pytest.mark.parametrize("name", ["@é: 1\"'.c", "-a\\b.c"])
def test_odd_paths(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "é 'x"))
    Path("é 'x").mkdir()
    Path(name[1:]).write_text("--no-such-flag")
    text = """int main(void) {
        int row[2] = {0};
        assert(rand() != 7); // bug: assertion
        return row[rand() % 3]; // bug: out-of-bounds-read
    }"""
    report = exactly(".", text, name=name)
    assert {found.file for found in report.findings} == {name}
    assert_seen_by_a_sanitizer(report)


def test_a_pipe_is_refused_before_gcc_waits_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe.c")
    with pytest.raises(InputError, match="not a regular file"):
        check([tmp_path / "pipe.c"], Options())


def test_a_static_entry_and_input_functions_of_every_linkage(tmp_path):
    text = """
    int declared(void);
    short defined(void) { return 0; }
    static unsigned char hidden(void) { return 0; }
    _Bool truth(void);
    static void begin(void) {
        int (*indirect)(void) = declared;
        assert(truth() <= 1);
        if (indirect() == -5 && defined() == -6 && hidden() == 200 && truth())
            assert(sleep(1) != 9); // bug: assertion
    }
    int main(void) { abort(); }
    """
    names = "declared", "defined", "hidden", "truth", "sleep"
    [found] = exactly(tmp_path, text, entry="begin", input_functions=names).findings
    drawn = [(item.source, item.value) for item in found.input.values[1:]]
    assert drawn == list(zip(names, (-5, -6, 200, 1, 9), strict=True))


def test_a_source_can_run_for_real(tmp_path):
    text = "int main(void) { assert(rand() != 7); }"
    incomplete(tmp_path, text, "rand has no model", no_input_functions=("rand",))


def test_the_program_may_define_library_names(tmp_path):
    (tmp_path / "door.c").write_text(
        "int open(int a, int b) { return a + b; }\nint connect(void) { return 4; }\n"
    )
    (tmp_path / "main.c").write_text(
        "#include <assert.h>\nint open(int, int), connect(void);\n"
        "int main(void) { assert(open(1, 3) != connect()); }\n"
    )
    assert_seen_by_a_sanitizer(check([tmp_path / "main.c", tmp_path / "door.c"], Options()))


def test_an_overrun_in_a_call_without_a_model_causes_no_finding_elsewhere(tmp_path):
    text = """int main(void) {
        char first[4], second[4] = "abc";
        int i = rand() % 3;
        strftime(first, 64, "%60Y", &(struct tm){0});
        return second[i];
    }"""
    incomplete(tmp_path, text, "has no model")


def test_a_fault_that_needs_unwritten_memory_to_be_zero_is_no_finding(tmp_path):
    """gcc folds these operations away, so only the lowered program sees them."""
    text = """int main(void) {
        unsigned unset, row[1], *block = malloc(4), *zeroed = calloc(1, 4), set[2] = {1};
        int most = INT_MAX, sum;
        #define OVERFLOW_IF_ZERO(n) sum = 0 * (most + !(n)); break
        switch (rand()) {
        case 0: OVERFLOW_IF_ZERO(unset);
        case 1: OVERFLOW_IF_ZERO(*row);
        case 2: OVERFLOW_IF_ZERO(*block);
        case 3: OVERFLOW_IF_ZERO(*zeroed + set[1]); // bug: signed-overflow
        }
    }"""
    report = incomplete(tmp_path, text, "did not replay")
    assert ["never written" in found.confirmation for found in report.unconfirmed] == [True] * 3


def test_blocked_calls_never_run(tmp_path):
    """The first case fails a check that no sanitizer sees, so its replay runs on."""
    kept, made = tmp_path / "kept", tmp_path / "made"
    kept.touch()
    text = f"""#include <fcntl.h>
    #define KEPT "{kept}"
    #define MADE "{made}"
    int erase(const char *) __asm__("unlink");
    int __open(const char *, int, ...), renameat2(int, const char *, int, const char *, int);
    FILE *_IO_fopen(const char *, const char *);
    int main(void) {{
        int (*by_pointer)(const char *) = remove, (*variadic)(const char *, int, ...) = open;
        char one[1], *far = one + 4096;
        int which = rand();
        if (which == 1) {{ which = 0 * *far; unlink(KEPT); }} // bug: out-of-bounds-read
        if (which == 2) erase(KEPT);
        if (which == 3) by_pointer(KEPT);
        if (which == 4) variadic(MADE, O_CREAT | O_WRONLY, 0600);
        if (which == 5) fopen(MADE, "w");
        if (which == 6) __open(MADE, O_CREAT | O_WRONLY, 0600);
        if (which == 7) _IO_fopen(MADE, "a");
        if (which == 8) renameat2(AT_FDCWD, KEPT, AT_FDCWD, MADE, 0);
        assert(which < 6 || which > 8);
    }}"""
    report = incomplete(tmp_path, text, "was not run")
    assert (kept.exists(), made.exists()) == (True, False)
    assert sum("was not run" in reason for reason in report.incomplete_because) == 3
