"""Past a limit comes a refusal that names it, and up to it the work is done."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from merger import check
from merger.checking.c.seeds import read_seeds
from merger.debugger.tools import compiling, gcc
from merger.frontend import limits
from merger.frontend.c.database import read_database
from merger.frontend.c.load import load_program
from merger.frontend.limits import Limit, PastLimit
from merger.frontend.source import InputError
from tests.frontend.programs.loading import load

LIMITS = {name: value for name, value in vars(limits).items() if isinstance(value, Limit)}


@pytest.fixture
def lowered(monkeypatch):
    """Sets a limit so low that a test reaches it at once."""

    def lowered(name, most):
        monkeypatch.setattr(limits, name, replace(LIMITS[name], most=most))
        return pytest.raises(PastLimit, match=LIMITS[name].what)

    return lowered


def chain(first, link, count):
    return first + "".join(link.format(n, n + 1) for n in range(count))


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/usage.md").read_text()
    assert [n for n, it in LIMITS.items() if f"| {it.what} | {it.amount} |" not in page] == []


NESTED = {
    "parentheses": ("BRACKETS", lambda n: f"int x = {'(' * n}1{')' * n};"),
    "blocks": ("BRACKETS", lambda n: f"void f(void) {'{' * n}{'}' * n}"),
    "initialisers": ("BRACKETS", lambda n: f"int x = {'{' * n}1{'}' * n};"),
    "declarators": ("BRACKETS", lambda n: f"int {'(' * n}x{')' * n};"),
    "sum": ("SYNTAX", lambda n: f"int f(int x) {{ return x{' + x' * n}; }}"),
    "prefixes": ("SYNTAX", lambda n: f"int f(int x) {{ return {'!' * n}x; }}"),
    "else if": ("SYNTAX", lambda n: f"void f(int x) {{ {'if (x); else ' * n}; }}"),
    "attribute": ("SYNTAX", lambda n: f"int x __attribute__((aligned(8{' + 0' * n})));"),
    "stars": ("TYPE_DEPTH", lambda n: f"int {'*' * n}x;"),
    "dimensions": ("TYPE_DEPTH", lambda n: f"void f(void) {{ int x{'[1]' * n}; }}"),
    "structs": (
        "TYPE_DEPTH",
        lambda n: chain("typedef int t0;", "typedef struct {{t{} a;}} t{};", n),
    ),
    "inferred": (
        "TYPE_DEPTH",
        lambda n: chain("void f(int p0) {", "__auto_type p{1} = &p{0};", n) + "}",
    ),
}


@pytest.mark.parametrize("shape", NESTED)
def test_nesting(tmp_path, lowered, shape):
    name, text = NESTED[shape]
    with lowered(name, 100) as refusal:
        assert load(tmp_path, f"{text(90)} int main(void) {{}}").functions
        load(tmp_path, f"int main(void) {{}}\n{text(101)}")
    assert "main.c:2:" in str(refusal.value)


def test_the_deepest_code_that_is_allowed_does_not_overflow_the_stack(tmp_path):
    brackets, operators = limits.BRACKETS.most - 1, limits.SYNTAX.most - 10
    body = f"x = {'f(' * brackets}x{')' * brackets}; return {'~' * operators}x;"
    assert load(tmp_path, f"int f(int); int main(int x, char **w) {{ {body} }}").functions


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("TYPE_PARTS", chain("typedef int t0;", "typedef union {{ t{0} a, b; }} t{1};", 60)),
        ("TYPE_PARTS", chain("typedef int t0;", "typedef void t{1}(t{0} *, t{0} *);", 60)),
        ("RANGES", "char g[1 << 30] = {[0 ... (1 << 30) - 1] = 1};"),
        ("RANGES", "char g[999][999][999] = {[0 ... 998] = {[0 ... 1][0 ... 998] = 1}};"),
        ("INITIALISED", "char g[1 << 30] = {[(1 << 30) - 1] = 1};"),
        ("NUMERAL", f"double g[] = {{0.{'9' * 5000}}};"),
        ("SYNTAX", f"int g = {'~' * 210_000}1;"),
    ],
    ids=lambda value: value[:30],
)
def test_small_sources_that_ask_for_much(tmp_path, name, text):
    with pytest.raises(PastLimit, match=f"limit of {LIMITS[name].amount} for {LIMITS[name].what}"):
        load(tmp_path, f"{text} int main(void) {{ return *(char *)g; }}")


def test_a_refusal_does_not_wait_for_the_compilers(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "main.c").write_text('#include "pipe"')
    with pytest.raises(PastLimit), compiling(tmp_path) as pool:
        waiting = pool.submit(gcc, ["-c", "main.c"], tmp_path, tmp_path)
        while not waiting.running():
            os.sched_yield()
        raise limits.SOURCE.refusal("other.c")
    assert str(waiting.exception()).startswith("other.c: past the limit")


def test_a_chain_of_constants_takes_no_exponential_time(tmp_path):
    text = chain("const long c0 = 1;", "const long c{1} = c{0} + c{0};", 60)
    [last] = load(tmp_path, f"{text} int main(void) {{ return *(char *)&c60; }}").globals
    assert int.from_bytes(last.data, "little") == 1 << 60


def test_static_objects_count_together(tmp_path):
    (tmp_path / "main.c").write_text("char a[3 << 29], b[3 << 29], c; int main(void) { c = *a; }")
    with pytest.raises(PastLimit, match="2 GiB for the static objects"):
        check(tmp_path / "main.c")


INCLUDE_BOMB = '#if __INCLUDE_LEVEL__ < 40\n#include "main.c"\n#include "main.c"\n#endif\n'


@pytest.mark.parametrize(
    ("name", "most", "text"),
    [
        ("SOURCE", 1000, " " * 1001),
        ("TOKENS", 10_000, "int x;" * 4000),
        ("PREPROCESSED", 1 << 20, INCLUDE_BOMB),
        ("PREPROCESSED", 1 << 16, chain("#define m0 x\n", "#define m{1} m{0} m{0}\n", 60) + "m60"),
        ("PREPROCESSOR_TIME", 0.1, chain("#define m0\n", "#define m{1} m{0} m{0}\n", 60) + "m60"),
        ("PREPROCESSOR_MEMORY", 64 << 20, '#include "/dev/zero"'),
        ("COMPILER_MEMORY", 64 << 20, '#include "/dev/zero"'),
        ("COMPILER_WAIT", 0.2, '#include "pipe"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_preprocessing(tmp_path, lowered, name, most, text):
    os.mkfifo(tmp_path / "pipe")
    with lowered(name, most):
        load(tmp_path, text)


@pytest.mark.parametrize("read", [lambda path: load_program([path]), read_database])
def test_what_may_never_end_is_not_opened(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    for path in "/dev/zero", str(tmp_path / "pipe"):
        with pytest.raises(InputError, match="not a regular file"):
            read(path)


def test_a_file_that_hides_its_size_is_cut_off(lowered):
    with lowered("DATABASE", 10):
        read_database("/proc/self/status")


def test_seeds_are_counted_over_all_folders(tmp_path, lowered):
    for name in "abc":
        (tmp_path / name).write_text(name)
    with lowered("SEEDS", 3):
        assert read_seeds([str(tmp_path)], 8) == [b"a", b"b", b"c"]
        read_seeds([str(tmp_path), str(tmp_path / "a")], 8)
