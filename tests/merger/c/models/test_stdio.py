"""Whole calls of stdio against glibc's, both where they run natively and as summaries.

A case is C that acts on the variables in `STATE`. Its arguments are inputs that an assumption holds
to chosen values, so the summaries build their general terms.
"""

import random
import subprocess

import pytest

from merger.debugger.c.alone import run_lowered
from merger.frontend.c.load import load_program
from tests.merger.c.checked import PRELUDE, exactly
from tests.merger.c.models.test_models import HOLD, quoted
from tests.merger.c.models.test_scanner import DIRECTIVES, some_format, some_text

STATE = 'struct { long r[3]; char s[24]; wchar_t w[4]; } v = {{7, 7, 7}, "#######", L"###"};'
HELPERS = """
#include <stdarg.h>
#include <wchar.h>
int asprintf(char **, const char *, ...);
char *gets(char *);
#define LISTED(call) va_list rest; va_start(rest, format); int r = call; va_end(rest); return r
int fill(char *to, int size, const char *format, ...) { LISTED(vsnprintf(to, size, format, rest)); }
int say(const char *format, ...) { LISTED(vprintf(format, rest)); }
int parse(const char *text, const char *format, ...) { LISTED(vsscanf(text, format, rest)); }
int ask(const char *format, ...) { LISTED(vscanf(format, rest)); }
"""
PLAIN = f"""{PRELUDE}{HELPERS}
#define held(x) (long)(x)
#define hold(to, bytes, count) memcpy(to, bytes, count)
static void show(unsigned char *bytes, int size) {{
    for (int i = 0; i < size; i++) fprintf(stderr, "%02x", bytes[i]);
    fputs("\\n", stderr);
}}
"""


def natively(folder, cases, stdin=b""):
    """For each case, whether it leaves what it does with glibc. The runtime must leave the same."""
    body = "".join(f"{{ {STATE} {case} show((void *)&v, sizeof v); }}\n" for case in cases)
    path = folder / "plain.c"
    path.write_text(f"{PLAIN}int main(void) {{\n{body}}}")
    subprocess.run(["gcc", "-w", "-fno-builtin", path, "-o", folder / "plain"], check=True)
    real = subprocess.run([folder / "plain"], input=stdin, capture_output=True, check=True)
    lowered = run_lowered(load_program([str(path)]), stdin)
    states = list(zip(cases, real.stderr.decode().splitlines(), strict=True))
    assert list(zip(cases, lowered.stderr.decode().splitlines(), strict=False)) == states
    assert lowered.stdout == real.stdout
    return [f"!memcmp(&v, {quoted(bytes.fromhex(state))}, sizeof v)" for _, state in states]


def as_glibc(folder, cases, summarised=None):
    pairs = list(zip(cases, natively(folder, cases), strict=True))[:summarised]
    body = "".join(
        f"case {index}: {{ {STATE} {case} assert({is_same}); break; }}\n"
        for index, (case, is_same) in enumerate(pairs)
    )
    text = f"{HOLD}{HELPERS}int main(void) {{ switch (rand()) {{\n{body}}} }}"
    assert exactly(folder, text, coverage="path").paths.completed > len(pairs)


def string(name, text):
    return f"char {name}[{len(text) + 1}]; hold({name}, {quoted(text)}, {len(text) + 1});"


def some_conversion(rng):
    """Its text and its arguments."""
    letter, arguments = rng.choice("ddiuxXocs"), []
    written = "%" + "".join(rng.sample("-+ #0", rng.randint(0, 3)))
    for prefix in "", ".":
        amount = rng.choice([None, None, "*", rng.randint(1 - len(prefix), 6)])
        written += "" if amount is None else f"{prefix}{amount}"
        arguments += [f"(int)held({rng.randint(-4, 6)})"] * (amount == "*")
    size = rng.choice(["", "", "hh", "h", "l", "z"]) if letter not in "cs" else ""
    value = rng.choice([0, 0, 9, 10, -1, -128, 255, 2**31, -(2**63), rng.getrandbits(40)])
    number = f"({'long' if size in ('l', 'z') else 'int'})held({value % 2**64}ul)"
    return written + size + letter, [*arguments, "t" if letter == "s" else number]


def some_printing(rng):
    (first, arguments), (second, more) = some_conversion(rng), some_conversion(rng)
    rest = ", ".join([f'"{first}{rng.choice(["", "|", "%%"])}{second}"', *arguments, *more])
    size = f"held({rng.choice([0, 1, 5, 24, 24, 24])})"
    call = rng.choice([f"snprintf(v.s, {size}, "] * 4 + [f"fill(v.s, {size}, ", "printf("])
    return f"{string('t', rng.choice([b'', b'a', b'word']))} v.r[0] = {call}{rest});"


@pytest.mark.slow
def test_printing(tmp_path):
    rng, text = random.Random(3), string("t", b"abc")
    wide = "wchar_t u[3] = {held('x'), held('y'), 0};"
    cases = [
        f'{text} v.r[0] = sprintf(v.s, "%s %.2f %Lg", t, 2.5, 1e9L);',
        'v.r[0] = sprintf(v.s, "%p %p", (void *)held(0), (void *)held(255));',
        f"{text} v.r[0] = sprintf(v.s, t);",
        f'{wide} v.r[0] = sprintf(v.s, "%ls%3lc%.1ls", u, (int)held(65), u);',
        f'{wide} v.r[0] = swprintf(v.w, 4, L"%s%ls", (char *)u, u);',
        f'{wide} v.r[0] = swprintf(v.w, held(3), L"%ls%d", u, 12), v.w[2] = 0;',
        f'{text} v.r[0] = say("%s%*ld%g", t, (int)held(3), held(7), 0.5);'
        " if (v.r[0] == EOF) return 0;",
        f'{text} char *p; v.r[0] = asprintf(&p, "<%s>", t); strcpy(v.s, p); free(p);',
        "v.r[0] = fileno(stderr) + ferror(stdout) + feof(stdout);",
    ]
    as_glibc(tmp_path, [*cases, *(some_printing(rng) for _ in range(12))])


def test_scanning_strings(tmp_path):
    def scanning(text, call):
        return f"{string('t', text)} v.r[0] = {call};"

    cases = [
        scanning(b" -12,ab c", 'sscanf(t, "%hd,%s%n", v.r + 1, v.s, v.r + 2)'),
        scanning(b"0x1fz", 'sscanf(t, "%li%ls", v.r + 1, v.w)'),
        scanning(b"k=2.5", 'sscanf(t, "%[^=]=%f", v.s, v.r + 1)'),
        scanning(b"  ", 'sscanf(t, "%d", v.r + 1)'),
        scanning(b"7 xy", 'parse(t, "%*d %2c%d", v.s, v.r + 1)'),
        "wchar_t u[4] = {held('a'), held('F'), 300}; v.r[0] = swscanf(u, L\"%02x\", v.r + 1);",
    ]
    rng, known = random.Random(4), len(cases)
    for _ in range(150):
        written = quoted(some_format(rng, [it for it in DIRECTIVES if "l[" not in it]).encode())
        text = some_text(rng)[:7]
        cases.append(f"v.r[0] = sscanf({quoted(text)}, {written}, v.s, v.w, v.r + 1);")
    as_glibc(tmp_path, cases, summarised=known)


MIXED = [
    'v.r[0] = scanf("%d%n", v.r + 1, v.r + 2);',
    "v.r[0] = ungetc(getchar() + 1, stdin), v.r[1] = !fgets(v.s, 4, stdin);",
    'v.r[0] = ask("%2s %lf", v.s, v.r + 1), v.r[2] = fread(v.w, 1, 2, stdin);',
    "char *p = malloc(v.r[1] = 2); v.r[0] = getdelim(&p, (size_t *)v.r + 1, ';', stdin);",
    "v.r[0] = !gets(v.s), v.r[1] = feof(stdin), clearerr(stdin), v.r[2] = feof(stdin);",
]
WIDE = [
    "v.r[0] = getwchar(), v.r[1] = !fgetws(v.w, 4, stdin);",
    "v.r[0] = !fgetws(v.w, 4, stdin), v.r[1] = ferror(stdin), v.r[2] = fgetwc(stdin);",
]


@pytest.mark.parametrize(
    ("cases", "stdin", "seeded"),
    [
        (MIXED, b"\t+007a\nxy 0x1p3abcd;ef", True),
        (WIDE, b"ab\ncd\xe9", False),
    ],
    ids=["bytes", "wide"],
)
@pytest.mark.slow
def test_an_input_is_found_that_reads_like_a_given_one(tmp_path, cases, stdin, seeded):
    pairs = zip(cases, natively(tmp_path, cases, stdin), strict=True)
    body = "".join(f"{{ {STATE} {case} __VERIFIER_assume({same}); }}\n" for case, same in pairs)
    (tmp_path / "seed").write_bytes(stdin)
    text = f"{HOLD}{HELPERS}int main(void) {{\n{body}abort(); }} // bug: crash"
    exactly(tmp_path, text, stdin_bytes=22, seeds=[str(tmp_path / "seed")] * seeded)
