"""Floating point in C. The engine audits each term against what gcc's code and glibc computed, so a
complete search of operands that are inputs, held to seeded values, is a differential test."""

import random

import pytest

from merger.terms.ieee import FORMATS
from tests.merger.c.checked import exactly, incomplete
from tests.merger.terms.test_ieee import TYPES, sample

HEADERS = """
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
void __VERIFIER_assume(int);
long __VERIFIER_nondet_long(void);
double __VERIFIER_nondet_double(void);
float __VERIFIER_nondet_float(void);
#define any __VERIFIER_nondet_double
"""
INTEGERS = [
    f"{sign} {size}" for sign in ("signed", "unsigned") for size in ("char", "short", "int", "long")
]
FUNCTIONS = """fabs sqrt floor ceil trunc round rint nearbyint lround llround lrint llrint __isnan
    __isinf __finite __signbit __fpclassify finite"""


@pytest.mark.parametrize("bits", TYPES)
@pytest.mark.slow
def test_every_operation_agrees_with_the_run(tmp_path, bits):
    rng, form, (kind, suffix) = random.Random(bits), FORMATS[bits], TYPES[bits]
    edges = [-0.0, 0.0, -0.0, form.number(form.invalid), 2.5, -129.5, 65535.5, 3e9, 1e19, 2e19]
    values = [*map(form.nearest, edges), *(sample(rng, bits) for _ in range(14))]
    count, casts = len(values), []
    for name, width in zip(INTEGERS, (8, 16, 32, 64) * 2, strict=True):
        ends = (-0.49, 0.49) if name.startswith("signed") else (-0.9 / 2**width, 0.99)
        for end in ends:  # any further, and the conversion is a fault
            casts.append(f"{{ {name} r = held({len(values)}, zero); }}")
            values.append(form.nearest(end * 2**width))
    rows = ", ".join(f"{{{value % 2**64}ul, {value >> 64}}}" for value in values)
    results = [f"x {operator} y" for operator in ("+", "-", "*", "/", "<", "<=", ">", ">=", "==")]
    results += "x != y", "-x", "!x", *(f"({name})x" for name, _ in TYPES.values())
    results += (f"({kind})({name})n" for name in INTEGERS)
    results += (f"{name}{suffix}(x)" for name in FUNCTIONS.split())
    results += (f"{name}{suffix}(x, y)" for name in ("copysign", "fmod", "fmin", "fmax"))
    results += (f"{name}{suffix}(x, (signed char)n)" for name in ("ldexp", "scalbn"))
    results += f"frexp{suffix}(x, &power)", "power", f"modf{suffix}(x, &whole)", "whole"
    text = f"""{HEADERS}
    static const unsigned long values[][2] = {{{rows}}};
    static {kind} held(int i, long zero) {{
        union {{ unsigned long n[2]; {kind} x; }} u;
        u.n[0] = values[i][0] ^ zero, u.n[1] = values[i][1] ^ zero;
        return u.x;
    }}
    int main(void) {{
        long zero = __VERIFIER_nondet_long();
        __VERIFIER_assume(zero == 0);
        for (int i = 1; i < {count}; i++) {{
            {kind} x = held(i - 1, zero), y = held(i, zero), whole;
            long n = values[i][0] ^ zero;
            int power;
            {" ".join(f"{{ __auto_type r = {result}; }}" for result in results)}
        }}
        {" ".join(casts)}
        abort(); // bug: crash
    }}
    """
    exactly(tmp_path, text, coverage="context")


def test_nan_passes_both_rejections_and_one_is_a_bucket_too_far(tmp_path):
    text = """
    int main(void) {
        int counts[4] = {0};
        float part = __VERIFIER_nondet_float();
        if (part < 0 || part > 1)
            return 0;
        assert(!isnan(part)); // bug: assertion
        counts[(int)(part * 3.99)]++;
        counts[lround(sqrt(part) * 3)]++;
        return counts[(int)floorf(part * 4)]; // bug: out-of-bounds-read
    }
    """
    report = exactly(tmp_path, HEADERS + text)
    assert [float(found.input.values[0].value) for found in report.findings][1] == 1


def test_division_by_zero_and_the_edges_of_conversions(tmp_path):
    text = """
    int main(void) {
        double x = any(), y = 1 / (x - 2.5); // bug: float-division-by-zero
        y = 1 / (x * x + 1);
        unsigned char a; int b; long c; unsigned long d; short e;
        if (x > -1 && x < 256)
            a = x;
        if (x > -2147483649.0 && x < 2147483648.0)
            b = x;
        if (x >= -0x1p63 && x < 0x1p63)
            c = x;
        if (x >= -1 && x < 5)
            d = x; // bug: float-cast-overflow
        if (!(x < 0 || x > 5))
            e = x; // bug: float-cast-overflow
        if (fabs(x) < 1e30)
            assert((__int128)x != (__int128)1 << 70); // bug: assertion
    }
    """
    exactly(tmp_path, HEADERS + text, checks=("all",))


def test_a_guard_that_is_computed_with_a_root(tmp_path):
    text = """
    int main(void) {
        int n = rand() - 1000000;
        long wide = __VERIFIER_nondet_long();
        if (wide > 0 && wide < (long)sqrtl(LONG_MAX))
            wide = wide + wide;
        if (abs(n) <= sqrt(INT_MAX))
            return n * 46340;
        return abs(n) <= sqrt(INT_MAX) + 1 ? n * n : 0; // bug: signed-overflow
    }
    """
    exactly(tmp_path, HEADERS + text)


def test_errno(tmp_path):
    text = """
    int main(void) {
        assert(log(1) == 0 && !errno && log(0) < 0 && errno == ERANGE && pow(2, 2) && errno);
        assert(acosf(2) && errno == EDOM && expl(1e9) && errno == ERANGE);
        double x = any();
        errno = 0;
        sqrt(x);
        assert((errno == EDOM) == (x < 0));
        errno = 0;
        fmod(1, x);
        assert((errno == EDOM) == (x == 0));
        errno = 0;
        ldexp(x, 1000);
        assert(errno != ERANGE); // bug: assertion
    }
    """
    exactly(tmp_path, HEADERS + text)


def test_errno_of_a_function_that_runs_for_real_is_a_gap_that_native_runs_see_into(tmp_path):
    text = HEADERS + "int main(void) { log(any() + 1); assert(errno != EDOM); }"
    incomplete(tmp_path, text, "for the sake of errno", no_native=True)
    incomplete(tmp_path, f"{text} // bug: assertion", "for the sake of errno")


def test_a_function_that_can_only_be_run_is_tried_on_many_arguments(tmp_path):
    text = f"""{HEADERS}
    int main(void) {{
        double x = any();
        if (rand() & 1)
            assert(sin(x) > -0.999 || !(x > 0 && x < 7)); // bug: assertion
        else if (x > 1 && x < 500)
            assert(log(x * 4) < 6); // bug: assertion
    }}"""
    incomplete(tmp_path, text, "the arguments of sin were fixed", "arguments of log were fixed")
