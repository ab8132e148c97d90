"""strtod's automaton against glibc, and searches through it."""

import ctypes
import random

import pytest

from merger.c.models.numerals import MOST_DIGITS, Numeral
from merger.terms.evaluate import Evaluator
from merger.terms.ieee import FORMATS
from merger.terms.term import symbol
from tests.merger.c.checked import exactly, incomplete

LIBC = ctypes.CDLL("libc.so.6", use_errno=True)
LONGEST = 28
EDGES = """1.7976931348623158e308 1.7976931348623159e308 2.2250738585072012e-308 4.9e-324 2.4e-324
    2.2250738585072013e-308 3.4028235e38 3.4028236e38 1.17549432e-38 1.1754943e-38 9007199254740993
    0x1p-1074 0x1.8p-1074 0x1p-1075 0x3p-149 0x.8p-148 0x1p-150 0x1p-16445 0x1.fffffffffffff8p1023
    0x1.fffffffffffff8p-1023 0x1.fffffffffffffp-1023 1e4932 1.2e4932 1e-4950 0e99999 1e99999999999
    1e000000002 1e100001
    -0x -0x. -. - 0x.p1 1e+ 1.e1 .e1 00x1 infinit INFINITY -infx nan( nan() -nan(_a1) nan(-)"""
PIECES = [
    *"0001159..eEpx+- \taF",
    "0x",
    "00",
    "e-",
    "e3",
    "p-1",
    "38",
    "inf",
    "nan",
    "\xff",
    "\x10",
]


def texts():
    rng = random.Random(0)
    yield from EDGES.split()
    for _ in range(70):
        yield "".join(rng.choices(PIECES, k=rng.randint(0, 7)))
    for _ in range(15):
        yield f"{rng.uniform(-9, 9):.{rng.randint(0, 18)}f}e{rng.randint(-330, 310)}"
        yield f"0x{rng.getrandbits(rng.randint(1, 70)):x}.8p{rng.randint(-1150, 1000)}"


@pytest.mark.parametrize(
    ("name", "result"),
    [("strtof", ctypes.c_float), ("strtod", ctypes.c_double), ("strtold", ctypes.c_longdouble)],
)
def test_against_glibc(name, result):
    bits, function = 8 * ctypes.sizeof(result), LIBC[name]
    function.restype = type("Raw", (result,), {})  # ctypes does not convert a subclass
    chars, numeral = [symbol(index, 8) for index in range(LONGEST)], Numeral()
    for char in chars:
        numeral.feed(char)
    terms = numeral.value(bits), numeral.length, numeral.out_of_range(bits)
    form = FORMATS[min(bits, 80)]
    for text in texts():
        data, end = ctypes.create_string_buffer(text.encode("latin-1")), ctypes.c_void_p()
        ctypes.set_errno(0)
        value = int.from_bytes(function(data, ctypes.byref(end)), "little") % (1 << form.bits)
        expected = value, end.value - ctypes.addressof(data), ctypes.get_errno() != 0
        evaluator = Evaluator(dict(zip(chars, data.raw, strict=False)))
        assert tuple(map(evaluator.value, terms)) == expected, text


@pytest.mark.slow
def test_values_ends_and_errors_are_reached(tmp_path):
    text = """
    #include <errno.h>
    int main(void) {
        char line[8], *end;
        if (!fgets(line, sizeof line, stdin))
            return 0;
        double x = strtod(line, &end);
        if (end == line)
            assert(x == 0 && !errno);
        assert(x != -2.375); // bug: assertion
        assert(x * 3 + 1 != 22); // bug: assertion
        assert(x == x); // bug: assertion
        assert(!errno); // bug: assertion
        assert(x > INT_MIN || *end != ';'); // bug: assertion
    }
    """
    exactly(tmp_path, text, coverage="path")


def test_a_guarded_division_is_proved(tmp_path):
    text = """
    #include <math.h>
    int main(void) {
        char line[8];
        float x = fgets(line, sizeof line, stdin) ? atof(line) : 0;
        if (fabs(x) > 0.000001)
            assert((int)(100.0 / x) < 100000001);
        else if (x == x)
            assert(x == 0); // bug: assertion
    }
    """
    exactly(tmp_path, text, coverage="path")


def test_wide_text_and_overruns(tmp_path):
    text = """
    #include <wchar.h>
    int main(void) {
        wchar_t wide[] = {L'1', rand(), L'5', 0}, *end;
        assert(wcstod(wide, &end) != 1.5 || *end); // bug: assertion
        assert(wcstof(wide, NULL) <= 1e5 && wcstold(L"0x.8", NULL) == 0.5);
        char open[] = {'1', 'e', rand()}, fixed[] = {'n', 'a', 'n', '('};
        if (rand() & 1)
            return atof(open) > 0; // bug: out-of-bounds-read
        strtof(fixed, NULL); // bug: out-of-bounds-read
    }
    """
    exactly(tmp_path, text)


def test_too_many_digits_are_a_gap(tmp_path):
    text = f"""
    int main(void) {{
        char text[] = "{"1" * (MOST_DIGITS + 1)}";
        text[0] += rand() & 1;
        assert(atof(text) > 1);
    }}
    """
    incomplete(tmp_path, text, "digits")
