"""The string, character and integer functions against glibc: result, memory and errno.

The same calls run three ways. gcc's build gives the answers. The lowered program must print the
same. Then every argument is made to depend on an input, so that each model builds its general term,
and the program asserts the answers.
"""

import re
import subprocess

import pytest

from merger.c.models import numbers, strings
from merger.debugger.c.alone import run_lowered
from merger.frontend.c.library import index
from merger.frontend.c.library.aliases import ALIASES
from merger.frontend.c.load import load_program
from tests.merger.c.checked import PRELUDE, exactly
from tests.merger.c.models.string_scenarios import (
    IN_GLIBC,
    SOURCE,
    TEMPLATES,
    Scenario,
    declaration,
    quoted,
)

FILES = "arithmetic characters errors fortified integers locale multibyte sorting strings tokens"
DEFINES = ("_GNU_SOURCE",)
HEAD = SOURCE + "".join(map(declaration, IN_GLIBC)) + "\n"
PRINTS = """
static void show(const char *name, const void *bytes, int size) {
    printf("%s ", name);
    for (int i = 0; i < size; i++) printf("%02x", ((unsigned char *)bytes)[i]);
    puts("");
}
#define zero() 0
#define SEE(name, object) show(name, &object, sizeof object)
"""
ASSERTS = """
long __VERIFIER_nondet_long(void);
void __VERIFIER_assume(int);
static long zero(void) { long z = __VERIFIER_nondet_long(); __VERIFIER_assume(!z); return z; }
static unsigned long seen;
/* AddressSanitizer's qsort and strtol are not quite glibc's. */
__attribute__((weak)) void __asan_init(void);
static int is_sanitized(void) { return __asan_init != 0; }
#define SEE(name, it) \\
    assert(!memcmp(&it, answers + seen, sizeof it) | is_sanitized()), seen += sizeof it
"""


def program(names, runs, seed, see):
    """All but the end of `main`."""
    text = HEAD + see
    for number, name in enumerate(names):
        case = Scenario(name, runs, seed)
        seen = "".join(f'SEE("{name}", {item});' for item in ["outcome", *case.buffers])
        text += (
            f"static void f{number}(long z, unsigned run) {{ {case.setup} compared = errno = 0;"
            f" unsigned long r; r = ({case.call}); long outcome[] = {{r, errno}}; {seen} }}\n"
        )
    calls = "".join(f"f{number}(zero(), run);" for number in range(len(names)))
    return f"{text}int main(void) {{ for (int run = 0; run < {runs}; run++) {{ {calls} }}\n"


def with_glibc(folder, names, runs, seed):
    path, binary = folder / "printing.c", folder / "printing"
    path.write_text(PRELUDE + program(names, runs, seed, PRINTS) + "}")
    subprocess.run(["gcc", "-w", "-fno-builtin", "-D_GNU_SOURCE", path, "-o", binary], check=True)
    done = subprocess.run([binary], capture_output=True, check=True, env={})
    return path, done.stdout.decode().splitlines()


def compare_symbolically(folder, names, runs, seed):
    lines = with_glibc(folder, names, runs, seed)[1]
    answers = quoted(b"".join(bytes.fromhex(line.split()[1]) for line in lines))
    see = f"static const char answers[] = {answers};{ASSERTS}"
    text = program(names, runs, seed, see) + "abort(); } // bug: crash"
    exactly(folder, text, defines=DEFINES, coverage="path", time_limit=600)


@pytest.mark.slow
def test_natively(tmp_path):
    path, expected = with_glibc(tmp_path, IN_GLIBC, runs=40, seed=0)
    lowered = load_program([str(path)], file_flags={str(path): [f"-D{it}" for it in DEFINES]})
    lines = run_lowered(lowered).stdout.decode().splitlines()
    assert [pair for pair in zip(lines, expected, strict=False) if pair[0] != pair[1]] == []
    assert len(lines) == len(expected), expected[len(lines)]


@pytest.mark.slow
def test_symbolically(tmp_path):
    """Leaves out what only passes its arguments on to another of the functions."""
    passes_on = "^__|_r$|to(ll|ull|.max)|^isw?[b-x]"
    names = [name for name in IN_GLIBC if not re.search(passes_on, name)]
    compare_symbolically(tmp_path, names, runs=1, seed=1)


def test_every_function_has_a_scenario():
    written = (
        name for file in index.files() if file.path.stem in FILES.split() for name in file.names
    )
    names = {*strings.MODELS, *numbers.MODELS, *written, "reallocarray"}
    names |= {alias for alias, name in ALIASES.items() if name in names}
    # The divisions return structs, and only have a probe.
    assert {name for name in names if not re.search("__merger|div$", name)} == set(TEMPLATES)
