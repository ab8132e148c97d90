"""Sources as people write and save them, and the positions that come out."""

from pathlib import Path

import pytest

from merger.frontend import limits
from merger.frontend.c import ir
from merger.frontend.c.syntax.preprocess import options
from merger.frontend.source import InputError
from tests.frontend.programs.loading import function_named, load, load_files, steps


def main_steps(folder, text, kind, **settings):
    return steps(function_named(load(folder, text, **settings), "main"), kind)


def returned(folder, text, **settings):
    return main_steps(folder, text, ir.Move, **settings)[-1].value.value


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("x   =  x     /  y;", "/  y"),
        ("\tx = /* a / b */ x\t/ y;", "/ y"),
        ("x = TEN + x  / TEN;", "/ TEN"),
        ("x = TWICE(x + 1)   / TWICE(y);", "/ TWICE"),
        ("x  = 1 + HALF( y ) + TEN;", "HALF"),
        ("p = NULL;   x = x  / y; p = NULL;", "/ y"),
        ('p = "größe";  /* é */ x = x / y;', "/ y"),
        ("x = TWICE(x +\n  y)  /  y;", "/  y"),
        ("/* one\n two */  x = x  / y;", "/ y"),
    ],
)
def test_columns_are_those_of_the_original_line(tmp_path, line, marked):
    text = f"""#include <stddef.h>
        #define TEN (5 + 5)
        #define TWICE(n) ((n) * 2)
        #define HALF(n) ((n) / 2)
        int main(void) {{ int x = 1, y = 2; char *p;\n{line}\n}}"""
    [at] = [step.at for step in main_steps(tmp_path, text, ir.Binary) if step.operator == "/"]
    assert text.splitlines()[at.line - 1][at.column - 1 :].startswith(marked)


def test_lines_of_a_long_statement(tmp_path):
    text = "int f(int), *p;\nint main(void) {\n p[1]\n =\n f(\n2)\n /\n 3;\n}"
    found = main_steps(tmp_path, text, (ir.Call, ir.Binary, ir.Store))
    assert [step.at.line for step in found] == [5, 7, 4]
    assert {step.at.statement for step in found} == {(3, 8)}


def test_assert_stays_on_its_line(tmp_path):
    text = "#include <assert.h>\nint n;\nint main(void) {\n  assert(n ==\n 1);\n}"
    found = main_steps(tmp_path, text, (ir.Load, ir.Branch, ir.Call))
    assert [(step.at.line, step.at.column) for step in found] == [(4, 3)] * 3


def test_where_the_sides_of_a_branch_begin(tmp_path):
    text = "int n;\nint main(void) {\nwhile (n) {\nif (n > 1)\n  break;\nn--;\n}\nreturn 0;\n}"
    branches = main_steps(tmp_path, text, ir.Branch)
    assert [(b.then_at.line, b.otherwise_at.line) for b in branches] == [(4, 8), (5, 6)]


def test_bom_crlf_and_latin_1(tmp_path):
    text = b'\xef\xbb\xbfchar *s = "\xe9";\r\nint main(void) {\r\n/* \xe9 */\treturn  *s;\r\n}\r\n'
    program = load(tmp_path, text)
    at = steps(function_named(program, "main"), ir.Load)[-1].at
    assert (at.line, at.column) == (3, 17)
    assert program.globals[-1].data == b"\xe9\0"


@pytest.mark.parametrize("name", ["-o.c", "@list", 'a "b" \\ é.c', "\udce9.c", "no_suffix"])
def test_any_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("list").write_text("--version")
    Path(name).write_text("int  main(void) { return 0; }")
    at = function_named(load_files([name]), "main").at
    assert (at.file, at.column) == (name, 6)


def test_include_dirs_and_defines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-").mkdir()
    Path("-/own.h").write_text("enum { BASE = 40 };")
    text = "#include <own.h>\nint main(void) { return BASE + ON + MORE(1); }"
    flags = options(["-"], ["ON", "MORE(x)=x"])
    assert returned(".", text, file_flags={"main.c": flags}) == 42
    with pytest.raises(InputError, match="expected NAME or NAME=VALUE"):
        options([], [""])


@pytest.mark.parametrize(
    "text",
    [
        # A header's names are visible only after it, and can be hidden.
        "#include <stdlib.h>\nint main(void) { int div_t = 8; return sizeof div_t * 2; }",
        "enum { n = sizeof(struct tm *) };\n#include <time.h>\nint main(void) { return n; }",
        "#include <stdio.h>\nint main(void) { return sizeof stdin->_IO_read_ptr; }",
        "#include <sys/stat.h>\nint main(void) { struct stat stat; return sizeof stat.st_size; }",
        "#include <signal.h>\nint main(void) { return sizeof signal(0, 0) + SI_USER; }",
        "int main(void) {\n#include <stddef.h>\nreturn sizeof(size_t); }",
        "#include <stdbool.h>\nbool flags[8];\nint main(void) { return sizeof flags; }",
        "#include <complex.h>\nint main(void) { return sizeof(float complex); }",
        "#define _GNU_SOURCE\n#include <sys/socket.h>\n#include <math.h>\n"
        "int main(void) { struct sockaddr a; bind(0, &a, 0); return sizeof(_Float128) / 2; }",
        "[[gnu::unused]] int größe<:2:>; int main(void) <% return sizeof größe; %>",
        "int; struct s { long; int a; int b }; int main(void) { static; return sizeof(struct s); }",
        "x; static y = 1; main() { return sizeof x + sizeof y; }",
        "int *__attribute__((unused)) __restrict p, (__attribute__((unused)) *f)(void);"
        '__extension__ int main(void) { _Static_assert(1, ""); return __alignof__ p; }',
        '#pragma unknown\nint main(void) { _Pragma("GCC diagnostic push") return 8; }',
    ],
)
def test_accepted(tmp_path, text):
    assert returned(tmp_path, text) == 8


def test_deep_nesting(tmp_path):
    depth = 3000
    chain = " else ".join(f"if (n == {i}) n = 0;" for i in range(depth))
    total = " + ".join(["n"] * depth)
    text = f"int main(void) {{ int n = 1; {chain} return {'(' * depth}{total}{')' * depth}; }}"
    found = main_steps(tmp_path, text, (ir.Branch, ir.Binary))
    assert len(found) == 2 * depth - 1


@pytest.mark.parametrize(("opening", "closing"), [("{", "}"), ("({", "});")])
def test_the_deepest_blocks_that_are_allowed(tmp_path, opening, closing):
    depth = limits.BRACKETS.most // len(closing.rstrip(";")) - 2
    text = f"int main(void) {{ int n = 1; {opening * depth} n = n / 2; {closing * depth} }}"
    assert [step.operator for step in main_steps(tmp_path, text, ir.Binary)] == ["/"]
