"""The program that is checked is the one that the build makes, or the report says how it is not."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from merger import InputError, check
from merger.c.building.project import sources_of
from merger.frontend.c.flags import read_command
from merger.frontend.toolchain import compiler

MAIN = "int main(void) { return 0; }\n"
HOOK = "__attribute__((constructor)) static void early(void) {}\n"
HOST = f"{os.uname().machine}-linux-gnu"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project(files, *commands):
    """Each command ends with its file. A file without one gets a plain command."""
    for name, text in files.items():
        Path(name).write_text(text)
    listed = {command.split()[-1] for command in commands}
    plain = [f"cc -c {name}" for name in files if name not in listed and not name.endswith(".h")]
    entries = [
        {"directory": ".", "file": command.split()[-1], "command": command}
        for command in (*commands, *plain)
    ]
    Path("db.json").write_text(json.dumps(entries))


def selected(*named):
    sources = sources_of(["db.json", *named], "main", [], Path.cwd())
    return sorted(sources.flags), sorted(gap.partition(":")[0] for gap in sources.gaps)


def in_target(target, file, flags=""):
    return f"cc {flags} -o CMakeFiles/{target}.dir/{file}.o -c {file}"


def test_only_listed_flags_are_passed_on():
    Path("outer").write_text("-DA='a b' @inner")
    Path("inner").write_text("-fno-signed-char")
    command = (
        "ccache gcc -fplugin=x.so -wrapper -Dno -B -Dno -specs=s @absent -Wp,-MD,f,-DLAST "
        "-save-temps -o -Dno -Xclang -include -Xclang p.h -O2 -std=gnu23 -UOLD -DNEW=@x -I./@dir "
        "-isystem sys @outer -mavx2 -Wno-error=implicit-int -fnever-heard-of -Wl,--wrap=f a.c"
    )
    _, flags = read_command(shlex.split(command), ".")
    kept = (
        "-std=gnu2x -UOLD -DNEW=@x -I ./@dir -isystem sys '-DA=a b' -funsigned-char "
        "-Wno-implicit-int -DLAST -include p.h"
    )
    assert (flags.passed, flags.defining, flags.processor) == (
        shlex.split(kept),
        ["-O2"],
        ["-mavx2"],
    )
    named = "-fplugin=x.so", "-wrapper", "-B", "-specs=s", "@absent", "-fnever-heard-of", "--wrap=f"
    for name, difference in zip(named, flags.differences, strict=True):
        assert name in difference.what and not difference.sign


@pytest.mark.parametrize(
    ("command", "text", "gap"),
    [
        ("arm-none-eabi-gcc", "", "arm-none-eabi-gcc"),
        ("cl.exe", "", "cl.exe"),
        ("clang -target riscv64-linux-gnu", "", "riscv64"),
        (
            f"clang --target={HOST} -Weverything -fcolor-diagnostics",
            "#ifdef __GNUC__\n#endif",
            None,
        ),
        ("clang", "#ifdef __clang__\n#endif", "clang"),
        (f"/opt/{HOST}-gcc-99", "", None),
        (f"/opt/{HOST}-gcc-99", "#if __GNUC__ > 50\n#endif", "CC"),
        ("cc -ffast-math -fopenmp -fsanitize=thread", "#include <stdlib.h>", None),
        ("cc -Ofast", "double d;", "-Ofast"),
        ("cc -fopenmp", "#ifdef _OPENMP\n#endif", "-fopenmp"),
        ("cc -march=unheard-of", "", "-march=unheard-of"),
        ("cc --sysroot=/opt/board", "", "--sysroot"),
    ],
)
def test_a_difference_is_a_gap_where_the_program_can_tell(command, text, gap):
    project({"a.c": f'#include "a.h"\n{MAIN}', "a.h": text + "\n"}, f"{command} -c a.c")
    gaps = sources_of(["db.json"], "main", [], Path.cwd()).gaps
    assert [gap in told for told in gaps] == [True] * bool(gap)


def test_a_release_build_with_its_macros_hooks_and_overrides():
    flags = (
        "-O2 -g -DNDEBUG -Wall -Werror=format-security -fPIC -fvisibility=hidden -MD -MF a.d "
        "-fstack-protector-strong -Wp,-D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -pipe -flto=auto "
        "-fdiagnostics-color=always -Winvalid-pch -ffile-prefix-map=/a=. -pthread -fcommon -fno-plt"
    )
    files = {
        "a.c": """#include <ctype.h>
            #include <stdio.h>
            #include <string.h>
            #if __OPTIMIZE__ && !__NO_INLINE__ && __SSP_STRONG__ && !__SANITIZE_ADDRESS__
            #define SIZE 4
            #endif
            int unit, bias;
            __attribute__((weak)) int scale(int n) { return n; }
            void plugin(void) __attribute__((weak)), other(void) __attribute__((weak));
            int main(void) {
                char line[8], copy[SIZE];
                if (other) other();
                if (!fgets(line, sizeof line, stdin)) return 1 / unit + 1 / bias;
                if (line[0] == tolower('C')) strcpy(copy, line);
                if (line[0] == 'p') plugin();
                return scale(line[0]);
            }""",
        "hook.c": "extern int unit; __attribute__((constructor)) static void f(void) { unit = 1; }",
        "bias.c": "int bias = 1;",
        "scale.c": "int scale(int n) { return 9 / (n - 'z'); }",
        "unused.c": "int absent(void); int unused(void) { return absent(); }",
    }
    project(files, *(f"ccache cc {flags} -c {name}" for name in files))
    report = check("db.json")
    found = {(item.file, item.line, item.kind, item.confirmed) for item in report.findings}
    assert found == {
        ("a.c", 14, "out-of-bounds-write", True),
        ("a.c", 15, "null-dereference", True),
        ("scale.c", 1, "division-by-zero", True),
    }
    assert report.incomplete_because == ()


WEAK = "__attribute__((weak)) int f(void) { return 0; }\n"
TWO_PROGRAMS = {"a.c": WEAK + MAIN, "b.c": MAIN, "hook.c": HOOK, "f.c": "int f(void) { return 1; }"}


def test_what_may_belong_to_another_program_is_a_gap_until_it_is_named():
    project(TWO_PROGRAMS)
    assert selected("a.c") == (["a.c", "hook.c"], ["f.c", "hook.c"])
    assert selected("a.c", "f.c", "hook.c") == (["a.c", "f.c", "hook.c"], [])


def test_the_names_of_objects_tell_which_program_they_are_for():
    targets = {"a.c": "a", "b.c": "b", "hook.c": "b", "f.c": "a"}
    project(TWO_PROGRAMS, *(in_target(target, file) for file, target in targets.items()))
    assert selected("a.c") == (["a.c", "f.c"], [])
    assert selected("b.c") == (["b.c", "hook.c"], [])


def test_of_several_commands_for_a_file_the_programs_own_counts():
    files = {"a.c": "int f(void); int main(void) { return f(); }", "f.c": "int f() { return N; }"}
    first = in_target("tests", "f.c", "-DN=1")
    project(files, first, in_target("a", "f.c", "-DN=2"), in_target("a", "a.c"))
    sources = sources_of(["db.json"], "main", [], Path.cwd())
    assert (sources.flags["f.c"], sources.gaps) == (["-DN=2"], ())
    project(files, "cc -DN=1 -c f.c", "cc -DN=1 -fPIC -DPIC -c f.c")
    assert selected() == (["a.c", "f.c"], [])
    project(files, "cc -DN=1 -c f.c", "cc -DN=2 -c f.c")
    assert selected() == (["a.c", "f.c"], ["f.c"])


def test_another_programs_replacement_for_a_library_function_is_left_out():
    files = {
        "a.c": "int rand(void); int main(void) { return rand(); }",
        "b.c": "int rand(void) { return 4; }\n" + MAIN,
    }
    project(files)
    assert selected("a.c") == (["a.c"], [])


def test_files_that_cannot_be_read_matter_if_they_may_change_the_program():
    files = {
        "a.c": "int size;\n" + WEAK + MAIN,
        "sets.cpp": 'extern "C" int size; static int done = size = 1;',
        "apart.cpp": "static int other;",
        "tool.cpp": "int size; int main() {}",
        "f.S": ".globl f\nf: ret",
        "hook.c": "#include <absent.h>\n" + HOOK,
        "broken.c": "#include <absent.h>\n",
    }
    project(files)
    assert selected() == (["a.c"], ["f.S", "hook.c", "sets.cpp"])
    project({"a.c": "int f(void); int main(void) { return f(); }", "f.S": files["f.S"]})
    with pytest.raises(InputError, match=r"f\.S is not C"):
        check("db.json")


def test_an_inline_body_that_differs_from_the_external_one_is_a_gap():
    files = {
        "a.c": """inline int same(int n) { return n+1; } inline int other(void) { return 1; }
            int main(void) { return same(1) + other(); }""",
        "b.c": "int same(int n) { return n + 1; } int other(void) { return 2; }",
    }
    project(files)
    (gap,) = check("db.json").incomplete_because
    assert gap.startswith("a.c:1: an inline definition of 'other'")


def test_the_flags_in_cc_hold_for_the_users_files_alone(monkeypatch):
    Path("a.c").write_text("int main(void) { return 1 / ((char)N < 0 || sizeof(enum {A}) > 1); }")
    words = shlex.join(compiler().command)
    monkeypatch.setenv("CC", f"ccache {words} -ansi -DN=200 -funsigned-char -fshort-enums -m32")
    report = check("a.c")
    assert [(item.kind, item.confirmed) for item in report.findings] == [("division-by-zero", True)]
    assert report.incomplete_because == (
        "a.c: it is built with -m32, but checked without (see CC)",
    )


def test_a_cc_that_cannot_be_used_is_named(monkeypatch):
    Path("a.c").write_text(MAIN)
    for value, cause in (
        ("absent-cc", "no such program"),
        ("false", "not work"),
        ("'", "no command"),
    ):
        monkeypatch.setenv("CC", value)
        with pytest.raises(InputError, match=f"CC is .*{cause}"):
            check("a.c")
    Path("other").write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} -D__clang__ "$@"\n')
    Path("other").chmod(0o755)
    monkeypatch.setenv("CC", "./other")
    (gap,) = sources_of(["a.c"], "main", [], Path.cwd()).gaps
    assert gap.startswith("CC is './other', which is not gcc")


def test_an_inline_function_needs_no_external_definition():
    files = {
        "share.h": "inline int share(int n) { return 9 / n; }",
        "a.c": '#include "share.h"\nint other(void); int main(void) { return share(other()); }',
        "b.c": '#include "share.h"\nint other(void) { return share(10); }',
    }
    project(files, "cc -O2 -c a.c", "cc -O2 -c b.c")
    report = check("db.json")
    assert [(item.file, item.confirmed) for item in report.findings] == [("share.h", True)]
    assert report.complete


def test_intrinsics_do_not_see_that_the_build_is_optimised():
    files = {"myintrin.h": "", "a.c": '#include "myintrin.h"\n#if __OPTIMIZE__\n#endif\n' + MAIN}
    project(files, "cc -O2 -c a.c")
    sources = sources_of(["db.json"], "main", [], Path.cwd())
    assert sources.flags == {"a.c": []}
    assert sources.gaps == ("a.c: it is built with __OPTIMIZE__, but checked without",)


def test_generic_tells_apart_the_types_that_only_behave_alike():
    Path("a.c").write_text("""
        #define KIND(x) _Generic(x, float: 1, _Float32: 2, double: 3, _Float32x: 4, \\
                                 int: 5, int *: 6, _Atomic int *: 7)
        _Atomic int count;
        _Static_assert(KIND(1.f) == 1 && KIND(1.f + 1.f32) == 2 && KIND((_Float32x)1 + 1.) == 3);
        _Static_assert(KIND((_Float32x)1.) == 4 && KIND(count) == 5 && KIND(&count) == 7);
        int main(void) { return 1 / (KIND(&count) + KIND(1.f32) == 9); }""")
    assert check("a.c").verdict == "clean"
