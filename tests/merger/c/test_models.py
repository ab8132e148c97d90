"""Each library model against glibc, on seeded arguments.

A scenario's arguments are inputs that an assumption holds to chosen values, so the model builds its
general term. Python's ctypes calls the real function for the expected result and memory, and the
program asserts those. The engine also audits each result against what the run computed.
"""

import ctypes
import random
import subprocess
from functools import partial

import pytest

from debugger.c.native import run_lowered
from frontend.c.library.strings import ROWS
from frontend.c.load import load_program
from merger.c.models import numbers, strings
from tests.merger.c.checked import PRELUDE, exactly

LIBC = ctypes.CDLL("libc.so.6")
SIZE = 8
HOLD = """
void __VERIFIER_assume(int);
unsigned char __VERIFIER_nondet_uchar(void);
long __VERIFIER_nondet_long(void);
static long held(long x) { long n = __VERIFIER_nondet_long(); __VERIFIER_assume(n == x); return n; }
static void hold(char *to, const char *bytes, int count) {
    for (int i = 0; i < count; i++) to[i] = __VERIFIER_nondet_uchar();
    __VERIFIER_assume(!memcmp(to, bytes, count));
}
"""


def quoted(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def text(rng, longest=SIZE - 1):
    """A string with stale bytes behind its end."""
    letters = partial(rng.choices, b"ab\xff")
    return bytes([*letters(k=rng.randint(0, longest)), 0, *letters(k=SIZE)][:SIZE])


def short(rng):
    return text(rng, SIZE // 2 - 1)


def count(rng):
    return rng.randint(0, SIZE)


def letter(rng):
    return rng.choice([0, -1, -2, -128, 255, *b"@AZ[`abz{"])


def integer(rng):
    return rng.choice([0, -1, 2**31 - 1, rng.randint(1 - 2**31, -2)])


def numeral(rng):
    digits = rng.choice(["", "007", "2147483648", str(2**63 - 1), str(2**63), "9" * 20, "12x3"])
    return (rng.choice(["", " \t", "-", "\v+", "- ", "+-"]) + digits + "\0").encode()


INT, LONG, POINTER = ctypes.c_int, ctypes.c_long, ctypes.c_void_p
SIGNATURES = {
    **dict.fromkeys(["memcpy", "memmove", "strncpy"], (POINTER, text, text, count)),
    "memset": (POINTER, text, letter, count),
    "strcpy": (POINTER, text, text),
    "strcat": (POINTER, short, short),
    "strchr": (POINTER, text, lambda rng: rng.choice([0, -1, 255, 97, 98, 256 + 97])),
    **dict.fromkeys(["memcmp", "strncmp"], (INT, text, text, count)),
    "strcmp": (INT, text, text),
    "strlen": (LONG, text),
    "strcspn": (LONG, text, partial(text, longest=2)),
    "atoi": (INT, numeral),
    **dict.fromkeys(["atol", "atoll"], (LONG, numeral)),
    "abs": (INT, integer),
    **dict.fromkeys(["labs", "llabs"], (LONG, integer)),
    **dict.fromkeys(["toupper", "tolower"], (INT, letter)),
}


def scenario(name, rng):
    result, *makers = SIGNATURES[name]
    values = [make(rng) for make in makers]
    real = [
        ctypes.create_string_buffer(value, len(value)) if isinstance(value, bytes) else LONG(value)
        for value in values
    ]
    expected = ctypes.CFUNCTYPE(result)((name, LIBC))
    expected.argtypes = [LONG if isinstance(value, int) else POINTER for value in values]
    expected = expected(*real)
    before, arguments, after = [], [], []
    for index, (value, now) in enumerate(zip(values, real, strict=True)):
        if isinstance(value, int):
            arguments.append(f"held({value})")
            continue
        before.append(
            f"char s{index}[{len(value)}]; hold(s{index}, {quoted(value)}, {len(value)});"
        )
        arguments.append(f"s{index}")
        after.append(f"assert(!memcmp(s{index}, {quoted(now.raw)}, {len(value)}));")
    call = f"{name}({', '.join(arguments)})"
    if result is POINTER:
        test = f"{call} == " + (f"s0 + {expected - ctypes.addressof(real[0])}" if expected else "0")
    elif "cmp" in name:  # only the sign is specified
        test = f"{call} {'<' if expected < 0 else '>' if expected else '=='} 0"
    else:
        test = f"{call} == (long){expected % 2**64}ul"
    return " ".join([*before, f"assert({test});", *after])


def run_all(folder, scenarios, **options):
    """Each scenario must get to its end, where it fails on purpose."""
    cases = "".join(
        f"case {index}: {{ {body}\nabort(); }} // bug: crash\n"
        for index, body in enumerate(scenarios)
    )
    exactly(folder, f"{HOLD}int main(void) {{ switch (rand()) {{\n{cases}}} }}", **options)


@pytest.mark.parametrize("name", SIGNATURES)
def test_function(tmp_path, name):
    rng = random.Random(name)
    run_all(tmp_path, [scenario(name, rng) for _ in range(4)], coverage="path")


def test_reading_stdin(tmp_path):
    """Branches on what each read gives make runs of every shape, and each of them is audited."""
    text = """
    int main(void) {
        char a[4] = "xxx";
        int size = (rand() & 3) + 1, seen = 0;
        switch (rand()) {
        case 0: if (fgets(a, size - 1, stdin)) seen++; break;
        case 1: if (fread(a, size, 1, stdin) == 1) seen++; break;
        default: if (getchar() == '\\n') seen++;
        }
        if (feof(stdin)) seen++;
        if (a[0] == '\\n' || a[1] == 0 || a[2] == 'x') seen++;
        return getchar() == EOF ? seen : 0;
    }
    """
    branches = exactly(tmp_path, text, stdin_bytes=3, coverage="path").branches
    assert branches.covered == branches.total


def test_output_and_the_heap(tmp_path):
    string = 'char s[4]; hold(s, "abc", 4);'
    run_all(
        tmp_path,
        [
            f"{string} assert(puts(s) == 4 && fputs(s, stderr) == 1);",
            f"{string} assert(fwrite(s, held(2), held(2), stdout) == 2);",
            f"{string} assert(fwrite(s, held(0), 2, stdout) == 0 && !fflush(stdout));",
            f'{string} assert(printf("%%%*d|%.2s", 3, (int)held(7), s) == 7);',
            f'{string} assert(fprintf(stderr, "%s%c", s + held(1), s[0]) == 3);',
            "assert(putc(held(-1), stdout) == 255 && fputc(held(353), stdout) == 'a');",
            "int *p = calloc(held(3), 4); p[1] = 5; p = realloc(p, held(8)); assert(p[1] == 5);",
            "char *p = realloc(NULL, held(2)); p[1] = 1; assert(!realloc(p, held(0)));",
        ],
    )


def test_the_ctype_table_is_glibcs(tmp_path):
    path = tmp_path / "table.c"
    body = 'for (int c = -128; c < 256; c++) printf("%x ", (*__ctype_b_loc())[c]);'
    path.write_text(f"{PRELUDE}int main(void) {{ {body} }}")
    subprocess.run(["gcc", path, "-o", tmp_path / "table"], check=True)
    real = subprocess.run([tmp_path / "table"], capture_output=True, check=True).stdout
    assert len(real.split()) == 384
    assert run_lowered(load_program([str(path)])).stdout == real


def test_every_modelled_function_has_a_model():
    assert set(ROWS) == {*strings.MODELS, *numbers.MODELS}
