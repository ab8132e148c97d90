"""Faults inside string functions, the paths that they add, and the parser of numerals."""

import ctypes
import random

import pytest

from merger.c.models.stdio.integers import Numeral
from merger.terms.term import constant
from tests.merger.c.checked import exactly, incomplete

HEAD = "#include <locale.h>\n#include <wchar.h>\n"
# `n` is 3. One less would be harmless.
FAULTS = {
    'char s[3] = "abc"; strnlen(s, n + 1)': "out-of-bounds-read",
    'char s[3] = "abc"; s[2] *= n == 3; strstr(s, "bd")': "out-of-bounds-read",
    'char s[3] = "123"; s[2] *= n == 3; strtol(s, 0, 0)': "out-of-bounds-read",
    'wchar_t s[2] = L"ab"; wcsncmp(s, L"abc", n)': "out-of-bounds-read",
    'wchar_t s[4] = L"a"; wcsncat(s, L"bcde", n)': "out-of-bounds-write",
    "wchar_t s[2]; wmemset(s, 'x', n)": "out-of-bounds-write",
    "wchar_t s[2]; wmemset(s, 'x', (n & 1ul) << 62)": "out-of-bounds-write",
    'wchar_t s[2]; mbstowcs(s, "abc", n)': "out-of-bounds-write",
    "char s[4]; s[0] = s[1] = 1; memchr(s, 0, n)": "uninitialized-read",
    'char stops[] = {" -"[3 - n], 0}; strtok("a b", stops)': "crash",
    'strspn(strchr("a\\2", n), "a")': "null-dereference",
}


@pytest.mark.parametrize("value", ["3", "2 + (rand() & 1)"])
def test_faults(tmp_path, value):
    """On constants the call runs natively. On input, the first run has no fault."""
    cases = "".join(
        f"long f{index}(int n) {{ {'; '.join(setup)}; return (long){call}; }} // bug: {kind}\n"
        for index, (text, kind) in enumerate(FAULTS.items())
        for *setup, call in [text.split("; ")]
    )
    calls = "".join(f"case {i}: return f{i}({value}) == 1;" for i in range(len(FAULTS)))
    exactly(tmp_path, f"{HEAD}{cases}int main(void) {{ switch (rand()) {{ {calls} }} }}")


@pytest.mark.parametrize("element", ["char", "wchar_t"])
def test_searches_from_any_start_equal_plain_loops(tmp_path, element):
    """Not on samples: the solver tries every text, start, limit and letter."""
    text = f"""{HEAD}typedef {element} T;
    #define F(narrow, wide) _Generic((T)0, char: narrow, default: wide)
    int main(void) {{
        T all[] = {{rand(), rand(), rand(), 0}}, c = rand(), set[] = {{c, 'a', 0}};
        T *s = all + (rand() & 3), *p = s, *last = NULL;
        size_t most = rand() & 7;
        switch (rand()) {{
        case 0:
            while (p - s < most && *p) p++;
            assert(F(strnlen, wcsnlen)(s, most) == p - s);
            break;
        case 1:
            do if (*p == c) last = p; while (*p++);
            assert(F(strrchr, wcsrchr)(s, c) == last);
            break;
        case 2:
            while (c && (*p == c | *p == 'a')) p++;
            assert(F(strspn, wcsspn)(s, set) == p - s);
            break;
        case 3:
            while (c && *p && (p[0] != c | p[1] != 'a')) p++;
            assert(F(strstr, wcsstr)(s, set) == (!c || *p ? p : NULL));
        }}
    }}
    """
    exactly(tmp_path, text, coverage="path")


def test_a_line_is_taken_apart_on_one_path(tmp_path):
    text = """
    int main(void) {
        char line[7] = "", *rest;
        fgets(line, sizeof line, stdin);
        int keyed = strtok_r(line, "=", &rest) != NULL;
        assert(!keyed | (strtol(rest, NULL, 0) != 0x2a) | !strrchr(rest, 'A')); // bug: assertion
    }
    """
    assert exactly(tmp_path, text, coverage="path").paths.completed == 2


def test_sorting_keeps_pointers_and_takes_a_count_from_input(tmp_path):
    text = """
    struct item { int key; const char *name; };
    static int by_key(const void *a, const void *b) { return *(int *)a - *(int *)b; }
    int main(void) {
        struct item items[] = {{rand() & 7, "a"}, {rand() & 7, "bb"}, {3, "ccc"}};
        size_t count = rand() & 3;
        qsort(items, count, sizeof *items, by_key);
        assert(count < 3 || (items[0].key <= items[1].key && items[1].key <= items[2].key));
        return items[0].name[2]; // bug: out-of-bounds-read
    }
    """
    exactly(tmp_path, text)


def test_another_locale_is_a_gap(tmp_path):
    text = f'{HEAD}int main(void) {{ return !setlocale(LC_ALL, "C.UTF-8"); }}'
    incomplete(tmp_path, text, "setlocale has no model")


def test_numerals_against_glibc():
    rng, libc = random.Random(0), ctypes.CDLL("libc.so.6", use_errno=True)
    pieces = [*" \t+-0019xXfFz7", "0x", "922337203685477580", "1844674407370955161", "f" * 15]
    for _ in range(600):
        text = ctypes.create_string_buffer("".join(rng.choices(pieces, k=3)).encode())
        base, signed = rng.choice([0, 0, 2, 8, 10, 10, 16, 36]), rng.random() < 0.5
        function, end = libc.strtol if signed else libc.strtoul, ctypes.c_void_p()
        function.restype = ctypes.c_ulong
        ctypes.set_errno(0)
        value = function(text, ctypes.byref(end), base)
        expected = value, end.value - ctypes.addressof(text), ctypes.get_errno() != 0
        numeral = Numeral(base)
        for byte in text.raw:
            numeral.take(constant(byte, 8))
        terms = numeral.value(64, signed), numeral.length, numeral.out_of_range(signed)
        assert tuple(term.low for term in terms) == expected, (text.value, base, signed)


@pytest.mark.parametrize(
    ("text", "base", "value", "length"), [("0b11", 0, 3, 4), ("0b2", 2, 0, 1), ("0b1", 16, 177, 3)]
)
def test_c23s_binary_prefix(text, base, value, length):
    numeral = Numeral(base, binary_prefix=True)
    for byte in text.encode():
        numeral.take(constant(byte, 8))
    assert (numeral.value(64).low, numeral.length.low) == (value, length)
