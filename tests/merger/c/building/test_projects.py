"""Compilation databases and libraries."""

import json
import subprocess
from pathlib import Path

import pytest

from merger import InputError, Options, check


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text if isinstance(text, str) else json.dumps(text))


def test_each_file_has_its_own_flags_and_a_main_is_chosen_by_name():
    def entry(file, *flags):
        return {"directory": ".", "file": file, "arguments": ["cc", *flags, "-c", file]}

    database = "build/compile_commands.json"
    write(
        {
            "my inc/size.h": "#define SIZE (4 + EXTRA)\n",
            "a/part.c": '#include "size.h"\nint t[SIZE];\nint get(int i) { return t[i]; }\n',
            "b/part.c": "int zero(void) { return 1 / ((char)200 > 0) - 1; }\n",
            "one.c": "int get(int), zero(void);\nint main(void) { return get(SIZE + zero()); }\n",
            "two.c": "int main(void) { return 0; }\n",
            "broken.c": "#include <absent.h>\n",
            database: [
                {
                    "directory": "..",
                    "file": "a/part.c",
                    "command": 'cc -I"my inc" -D EXTRA=1 -MD -MF spoilt -o spoilt -c a/part.c',
                },
                entry("../b/part.c", "-funsigned-char"),
                entry("../one.c", "-include", "../my inc/size.h", "-DEXTRA=1", "-std=c99"),
                entry("../two.c"),
                entry("../broken.c"),
                entry("../other.cpp"),
            ],
        }
    )
    with pytest.raises(InputError, match=r"2 files define 'main' \(one.c, two.c\)"):
        check(database)
    (finding,) = check([database, "one.c"]).findings
    assert (finding.kind, finding.file, finding.line) == ("out-of-bounds-read", "a/part.c", 3)
    assert not list(Path().rglob("spoilt"))


def test_a_named_fuzz_target_wins_over_the_main_beside_what_it_calls():
    write(
        {
            "tool.c": "int part(int n) { return 1 / n; }\nint main(void) { return part(1); }\n",
            "fuzz.c": "int LLVMFuzzerTestOneInput(char *d, long n) { return part(n); }\n",
            "db.json": [{"directory": ".", "file": "tool.c", "command": "cc -c tool.c"}],
        }
    )
    (finding,) = check(["db.json", "fuzz.c"], Options(stdin_bytes=1)).findings
    assert [frame.function for frame in finding.stack] == ["part", "LLVMFuzzerTestOneInput"]


def test_flags_that_change_the_language_hold_for_their_own_file():
    write(
        {
            "main.c": """#include <assert.h>
                int rand(void), next(int);
                enum small { ONE = 1 };
                int main(void) {
                    int n = rand(), m = n;
                    assert(sizeof(enum small) == 1);
                    m *= 3, m -= n, m++;
                    assert(m == (n << 1) + 1 && -(-n - 1) == n + 1);
                    assert(n + 2 != -2147483647 - 1);
                    return next(n);
                }""",
            "next.c": "int next(int n) { return n + 1; }",
            "db.json": [
                {"directory": ".", "file": "main.c", "command": "cc -fwrapv -fshort-enums main.c"},
                {"directory": ".", "file": "next.c", "command": "cc -fwrapv -fno-wrapv next.c"},
            ],
        }
    )
    report = check("db.json")
    found = {(found.file, found.line, found.kind) for found in report.findings}
    assert found == {("main.c", 9, "assertion"), ("next.c", 1, "signed-overflow")}
    assert report.complete


def test_a_flag_that_cannot_be_honoured_makes_the_result_incomplete():
    write(
        {
            "a.c": "int main(void) { return 0; }",
            "unused.c": "int unused;",
            "db.json": [
                {"directory": ".", "file": "a.c", "command": "cc -m32 a.c"},
                {"directory": ".", "file": "unused.c", "command": "cc -fpack-struct unused.c"},
            ],
        }
    )
    assert check("db.json").incomplete_because == (
        "a.c: it is built with -m32, but checked without",
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("[{", "not valid JSON"),
        ({}, "not a list"),
        ([], "lists no C file"),
        ([1], "entry 1: it is not an object"),
        ([{"directory": ".", "command": "cc"}], "'file' is missing"),
        ([{"directory": ".", "file": "a.c"}], "neither"),
        ([{"directory": ".", "file": "a\0.c", "command": "cc"}], "null character"),
        ([{"directory": ".", "file": "a.c", "command": "cc 'a.c"}], "closing quotation"),
        ([{"directory": ".", "file": "a.c", "command": "cc -D @f"}], "takes a macro"),
        ([{"directory": ".", "file": "a.c", "command": "cc a.c"}], "cannot read a.c"),
    ],
)
def test_a_bad_database_gets_one_clear_error(document, cause):
    write({"db.json": document})
    with pytest.raises(InputError, match=cause):
        check("db.json")


def test_a_library_is_linked_and_its_calls_are_gaps():
    write(
        {
            "lib/seven.c": "int seven(void) { return 7; }\n",
            "a.c": "int seven(void);\nint main(void) { return 1 / (seven() - 7); }\n",
        }
    )
    subprocess.run(["gcc", "-shared", "-fPIC", "lib/seven.c", "-o", "lib/libseven.so"], check=True)
    report = check("a.c", Options(libraries=("seven",), library_dirs=("lib",)))
    assert [finding.kind for finding in report.findings] == ["division-by-zero"]
    assert "seven" in report.incomplete_because[0]
    with pytest.raises(InputError, match="cannot find -lseven"):
        check("a.c", Options(libraries=("seven",)))
