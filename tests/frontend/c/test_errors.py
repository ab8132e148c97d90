"""Bad or unsupported input gets one error that names the cause and the place."""

import re

import pytest

from merger.frontend.c import ir
from merger.frontend.c.load import load_program
from merger.frontend.c.syntax.preprocess import target_of
from merger.frontend.source import InputError
from tests.frontend.programs.loading import function_named, load, load_files, steps


@pytest.mark.parametrize(
    ("before", "body", "cause"),
    [
        ("#include <pthread.h>", "if (pthread_create(0, 0, 0, 0)) {}", "starting a thread"),
        ("struct s { int a; } f(void);", "f();", "passing a struct by value to or from 'f'"),
        ("", 'int x; __asm__ volatile("syscall" : "=a"(x) : "0"(39));', "inline assembly"),
        ("", 'int x; __asm__("movl (%1), %0" : "=r"(x) : "r"(8L));', "inline assembly"),
        ("", 'int x; __asm__("movl %c1, %0" : "=r"(x) : "i"(8));', "inline assembly"),
        ("", '__asm__("movsb" :: "S"(8L), "D"(16L) : "memory");', "inline assembly"),
        ("", '__asm__("movq %0, %%rsp" :: "r"(8L));', "inline assembly"),
        ("", 'char *p; __asm__("movq $8, %0" : "=r"(p));', "inline assembly"),
        ("", '__asm__ goto("jmp %l0" :::: end); end:;', "inline assembly"),
        ("typedef int v __attribute__((vector_size(16)));", "v a, b; a = b;", "a vector type"),
        ("", "int inner(void) { return 1; } return inner();", "a nested function"),
        ("", "while (__builtin_return_address(0)) {}", "__builtin_return_address"),
        ("", "switch (({ int a[1]; __builtin_cpu_init(); 1; })) { case 1:; }", "__builtin_cpu"),
        ("", "return ({ int a[1]; __builtin_apply_args() != 0; });", "__builtin_apply_args"),
        ("", "int n = 1; struct { int a[n]; } s; s.a[0] = 1;", "a variable-length array in a"),
        ("", "int n = 0, a[] = {[0 ... 3] = n++}; return sizeof a;", "a side effect in the value"),
        ("", "static char huge[1L << 40] = {1}; return *huge;", "a static object of 2 GiB"),
    ],
)
def test_refused_where_it_stands(tmp_path, before, body, cause):
    program = load(tmp_path, f"{before}\nint main(void) {{\n{body}\n}}")
    [refusal] = steps(function_named(program, "main"), ir.Refuse)
    assert refusal.at.line == 3 and refusal.what.startswith(cause)


def test_assembly_outside_a_function_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"main\.c:1:1: inline assembly is not supported"):
        load(tmp_path, 'asm(".section .init_array"); int main(void) {}')


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('#include "absent.h"', "absent.h: No such file"),
        ("#error on purpose", "on purpose"),
        ("int f(void) { return 1 }", "expected ';'"),
        ("int f(void) { return @; }", "stray '@'"),
        ("unknown x;", "unknown type name"),
        ("int f(void) { return missing; }", "'missing' undeclared"),
        ("int f(void) { struct { int a; } s; return s + 1; }", "invalid operands"),
        ("int f(int n) { return f(); }", "too few arguments"),
        ("void f(const int n) { n = 1; }", "read-only"),
        ("void f(void) { goto nowhere; }", "used but not defined"),
        ("void f(int n) { switch (n) { case 1: case 1:; } }", "duplicate case"),
        ("int f(void); long f(void);", "conflicting types"),
        ("static extern int x;", "multiple storage classes"),
        ("int x = 1; int x = 2;", "redefinition"),
        ("int x; int y = x;", "not constant"),
        ('_Static_assert(sizeof(int) == 2, "small");', "static assertion failed"),
        ("int x __attribute__((unused;", "expected"),
    ],
)
def test_gcc_explains_what_it_rejects(tmp_path, line, message):
    with pytest.raises(InputError, match=rf"main\.c:2:\d+: .*{re.escape(message)}"):
        load(tmp_path, f"int main(void) {{ return 0; }}\n{line}\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no source file defines the entry function 'main'"),
        ("int main;", {}, "no source file defines the entry function 'main'"),
        ("int f(int n) { return n; }", {"entry": "f"}, "'f' must take no parameters"),
        ("int main(double x) {}", {}, "main must take"),
        (r'int f(void) __asm__("a\"); b");', {}, "the assembler name"),
        ("int main(void) {}", {"input_functions": ["main"]}, "both the entry and an input"),
        ("static int f(void); int main(void) { f(); }", {}, "never defined"),
        ("int f(); int main(void) { f(); } int f(int n) {}", {}, "too few arguments for 'f'"),
        (f"int main(void) {{ return {'(' * 60000}0{')' * 60000}; }}", {}, "nested brackets"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unusable_program(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text, **options)


def test_duplicate_definitions_name_both_places(tmp_path):
    (tmp_path / "a.c").write_text("int shared; int main(void) {}")
    (tmp_path / "b.c").write_text("\nint shared = 1;")
    with pytest.raises(InputError, match=r"b\.c:2:5: 'shared' is defined twice, .*a\.c:1:5"):
        load_files([tmp_path / "a.c", tmp_path / "b.c"])


def test_files_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match=r"absent\.c: No such file"):
        load_program([str(tmp_path / "absent.c")])
    with pytest.raises(InputError, match="is a directory"):
        load_program([str(tmp_path)])
    with pytest.raises(InputError, match="no source file"):
        load_program([])


def test_binary_file(tmp_path):
    with pytest.raises(InputError, match=r"main\.c:\d+"):
        load(tmp_path, bytes(range(256)) * 4)


def test_no_gcc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="sudo apt-get install gcc"):
        load(tmp_path, "int main(void) {}")


def test_other_data_models_are_refused():
    macros = {"__CHAR_BIT__": "8", "__SIZEOF_SHORT__": "2", "__SIZEOF_INT__": "4"}
    with pytest.raises(InputError, match="__SIZEOF_LONG__ as 4"):
        target_of(macros | {"__SIZEOF_LONG__": "4"})
