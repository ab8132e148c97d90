"""A kept object is used only where gcc would make the same one."""

import subprocess

import pytest

from merger.debugger.c.unmodified import objects
from merger.debugger.tools import gcc
from merger.frontend.c.syntax.preprocess import preprocess

_MAIN = "int main(void) { return VALUE; }\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives main.c's exit status, and whether it was compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    calls = []
    monkeypatch.setattr(objects, "gcc", lambda *words, **_: calls.append(words) or gcc(*words))

    def run(*flags, only_compiler=()):
        calls.clear()
        text, output = preprocess("main.c", flags), tmp_path / "main.o"
        objects.compile_object("main.c", [*flags, *only_compiler], text, "", output, tmp_path)
        assert gcc(["main.o", "-o", "main"], tmp_path) is None
        output.unlink()
        return subprocess.run(["./main"]).returncode, bool(calls)

    return run


def test_each_change_compiles_again(tmp_path, run):
    (tmp_path / "main.c").write_text(f'#include <stdio.h>\n#include "value.h"\n{_MAIN}')
    (tmp_path / "a folder").mkdir()
    header = tmp_path / "a folder" / "value.h"
    header.write_text("#define VALUE 1\n")
    assert [run("-Ia folder"), run("-Ia folder")] == [(1, True), (1, False)]
    header.write_text("#define VALUE 2 + __OPTIMIZE__\n")
    assert run("-Ia folder", "-O1") == (3, True)
    (tmp_path / "value.h").write_text("#define VALUE 4\n")
    assert run("-Ia folder", "-O1") == (4, True)


def test_what_only_the_compiler_sees_counts(tmp_path, run):
    (tmp_path / "main.c").write_text(f'#include "value.h"\n{_MAIN}')
    for value in 1, 2:
        (tmp_path / "value.h").write_text(f"#ifdef HIDDEN\n#define VALUE {value}\n#endif\n")
        assert run(only_compiler=["-DHIDDEN"]) == (value, True)
    (tmp_path / "value.h").write_text('#ifdef HIDDEN\n#include "hidden.h"\n#endif\n')
    for value in 3, 4:
        (tmp_path / "hidden.h").write_text(f"#define VALUE {value}\n")
        assert run(only_compiler=["-DHIDDEN"]) == (value, True)


def test_a_file_that_the_assembler_reads_counts(tmp_path, run):
    data = r'__asm__(".data\ndata: .incbin \"data\"\n.text"); extern char data;'
    (tmp_path / "main.c").write_text(f"{data}\n#define VALUE data\n{_MAIN}")
    for value in 1, 2:
        (tmp_path / "data").write_bytes(bytes([value]))
        assert run() == (value, True)
