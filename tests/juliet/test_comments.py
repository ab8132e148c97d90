import shutil

import pytest

from merger.frontend.source import InputError
from merger.juliet.case import map_paths
from merger.juliet.expected import Bug, Marked
from merger.juliet.python import Returns
from tests.juliet.suites import MAIN, read, write

TARGET = "def target(a): ...\n"


def test_cases_of_both_languages_are_found_without_running_them(tmp_path):
    files = {
        "marked.py": "1 // 0\n\f\ndef target(a):\n    a[0]  # bug: TypeError\n    not Python",
        "marked.c": "\ufeff// paths: 7\r\n// complete: any\r\nint main() {} // bug: crash\r\n",
        "deep/bag.py": "def bag(a): ...\ndef expected_result(): ...",
        "deep/some.py": "@symbolic(a=1)\ndef some (a): ...\ndef expected_result_set(): ...",
        "mute.py": "def mute(a): ...\n#def expected_result(): ...",
        "helper.py": "# args: of no concern\nclass A:\n    def target(self): ...",
        "library.c": "int f(void);",
        "orphan.c": "int f(void) {} // bug: crash",
    }
    cases, skipped = read(write(tmp_path, files))
    assert {name: (case.family, case.entry, case.truth) for name, case in cases.items()} == {
        "deep/bag": ("deep", "bag", Returns("expected_result")),
        "deep/some": ("deep", "some", Returns("expected_result_set")),
        "marked.c": (".", "", Marked((Bug("crash", tmp_path / "marked.c", 3),), None, 7)),
        "marked": (
            ".",
            "target",
            Marked((Bug("TypeError", tmp_path / "marked.py", 4),), lenient=True),
        ),
    }
    assert list(skipped) == ["mute", "orphan.c"]


def test_a_case_of_several_files_can_be_moved_with_what_it_needs(tmp_path):
    files = {
        "c/a.c": '// args: part.c -I ../inc --seed seeds\n#include "../coin.h"\nmain() { coin(); }',
        "c/part.c": "#include <deep.h>\n#include <stdio.h>\nf(); // bug: crash",
        "c/seeds/one": "",
        "coin.h": "HEADS",
        "inc/deep.h": '#include "deep.h"',
        "inc/unused.h": "",
    }
    old, new = write(tmp_path / "old", files), tmp_path / "new"
    cases, skipped = read(old / "c")
    assert (list(cases), skipped) == (["a.c:HEADS=0", "a.c:HEADS=1"], {})
    case = cases["a.c:HEADS=1"]
    assert case.truth.bugs == (Bug("crash", old / "c/part.c", 3),)
    needs = [str(path.relative_to(old)) for path in case.needs()]
    assert needs == ["c/a.c", "c/part.c", "coin.h", "inc/deep.h", "c/seeds"]
    shutil.copytree(old, new)
    moved = map_paths(case, lambda path: new / path.relative_to(old))
    assert moved == read(new / "c")[0][case.name]


def test_a_python_case_needs_what_it_imports(tmp_path):
    files = {"a.py": "import os, b as c\n" + TARGET, "b.py": "from p.q import r", "c.py": ""}
    case = read(write(tmp_path, files | {"p/__init__.py": "", "p/q.py": ""}))[0]["a"]
    assert [path.name for path in case.needs()] == ["a.py", "b.py", "__init__.py", "q.py"]


@pytest.mark.parametrize(
    ("name", "comment", "message"),
    [
        ("a.c", "// bug: overrun", "'overrun' is no kind of finding"),
        ("a.py", "# bug: Key-Error", "not the name of an exception"),
        ("a.c", "// paths: many", "takes a whole number"),
        ("a.c", "// complete: true", "takes yes, no or any"),
        ("a.c", "// args: 'open", "No closing quotation"),
        ("a.c", "// args: --help", "unknown flag --help"),
        ("a.c", "// args: --checks all,none", "unknown check 'none'"),
        ("a.c", "// args: --stdin-bytes -1", "--stdin-bytes must be"),
        ("a.c", "// args: gone.c", "gone.c is not a C file"),
        ("a.c", "// args: --script", "--script is for Python"),
        ("a.c", "// args: --no-merge", "may not set --no-merge"),
        ("a.c", "// args: --time-limit 60", "may not set --time-limit"),
        ("a.c", "// args: --out x", "may not set --out"),
        ("a.py", "# args: --allow-effects", "may not set --allow-effects"),
        ("a.py", "# args: --python ./mine", "may not set --python"),
    ],
)
def test_a_bad_comment_is_refused_with_its_place(tmp_path, name, comment, message):
    write(tmp_path, {name: (MAIN if name == "a.c" else TARGET) + comment})
    with pytest.raises(InputError, match=f"{name}:2: .*{message}"):
        read(tmp_path)
