"""The string, character and integer functions against glibc: result, memory and errno.

The same calls run three ways. gcc's build gives the answers. The lowered program must print the
same. Then every argument is made to depend on an input, so that each model builds its general term,
and the program asserts the answers.
"""

import random
import re
import subprocess
from pathlib import Path

import pytest

from debugger.c.native import run_lowered
from frontend.c import library
from frontend.c.library.strings import ROWS
from frontend.c.load import load_program
from merger.c.models import numbers, strings
from tests.merger.c.checked import PRELUDE, exactly
from tests.merger.c.string_scenarios import IN_GLIBC, SOURCE, TEMPLATES, Scenario, declaration

FILES = """arrays characters errors fortified integers integers_errno locale multibyte sorting
    strings tokens"""
DEFINES = ("_GNU_SOURCE",)
HEAD = SOURCE + "".join(map(declaration, IN_GLIBC)) + "\n"
SHOW = """
static void show(const void *bytes, int size) {
    for (int i = 0; i < size; i++) printf("\\\\%03o", ((unsigned char *)bytes)[i]);
    printf(" ");
}
"""


def scenarios(names, each, seed=0):
    return [
        Scenario(name, random.Random(f"{name} {seed} {i}")) for name in names for i in range(each)
    ]


def program(cases, endings, zero):
    functions = "".join(
        f"static void f{index}(int z) {{ {case.type} *end = 0; {' '.join(case.buffers)}"
        f" compared = errno = 0; unsigned long r; r = ({case.call}); {ending} }}\n"
        for index, (case, ending) in enumerate(zip(cases, endings, strict=True))
    )
    calls = "".join(f"f{index}(z);" for index in range(len(cases)))
    return f"{HEAD}{SHOW}{functions}int main(void) {{ {zero} {calls}\n"


def answers(folder, cases):
    """The path of a program that prints a line for each case, and its lines with glibc."""
    endings = (
        'printf("%lu %d ", r, errno);'
        + "".join(f"show(s{i}, sizeof s{i});" for i in range(len(case.buffers)))
        + 'puts("");'
        for case in cases
    )
    path, binary = folder / "printing.c", folder / "printing"
    path.write_text(PRELUDE + program(cases, endings, "int z = 0;") + "}")
    subprocess.run(["gcc", "-w", "-fno-builtin", "-D_GNU_SOURCE", path, "-o", binary], check=True)
    done = subprocess.run([binary], capture_output=True, check=True, env={})
    return path, done.stdout.decode().splitlines()


def compare_natively(folder, cases):
    path, expected = answers(folder, cases)
    lines = run_lowered(load_program([str(path)], defines=DEFINES)).stdout.decode().splitlines()
    for case, line, answer in zip(cases, lines, expected, strict=False):
        assert line == answer, (case.call, case.buffers)
    assert len(lines) == len(cases), cases[len(lines)].call


def compare_symbolically(folder, cases):
    endings = []
    for line in answers(folder, cases)[1]:
        result, error, *memory = line.split()
        same = (f' & !memcmp(s{i}, "{data}", sizeof s{i})' for i, data in enumerate(memory))
        endings.append(f"assert((r == {result}ul) & (errno == {error}){''.join(same)});")
    text = program(cases, endings, "int z = rand(); if (z) return 0;") + "abort(); } // bug: crash"
    exactly(folder, text, defines=DEFINES, coverage="path", time_limit=120)


def test_natively(tmp_path):
    compare_natively(tmp_path, scenarios(IN_GLIBC, 3))


@pytest.mark.parametrize("part", range(2))
def test_symbolically(tmp_path, part):
    compare_symbolically(tmp_path, scenarios(IN_GLIBC[part::2], 1, seed=1))


def test_every_function_has_a_model_and_a_scenario():
    assert set(ROWS) == {*strings.MODELS, *numbers.MODELS}
    folder = Path(library.__file__).with_name("source")
    text = "".join((folder / f"{name}.c").read_text() for name in FILES.split())
    written = re.findall(r"^(?!static)\w[\w *]*?(\w+)\(.*\) {", text, re.MULTILINE)
    assert {name for name in [*ROWS, *written] if "__merger" not in name} == set(TEMPLATES)
