"""The faults of stdio's calls, and what its summaries leave out."""

import re

import pytest

from tests.merger.c.checked import exactly, incomplete, report_on
from tests.merger.c.models.test_stdio import HELPERS


def one_of(*statements):
    """A program in which input chooses a statement. Each may end with a comment."""
    cases = "".join(f"case {i}: {{ {it}\nbreak; }}\n" for i, it in enumerate(statements))
    return f"{HELPERS}int main(void) {{ char s[4]; int n = 0; switch (rand()) {{\n{cases}}} }}"


def test_a_width_or_a_precision_past_an_int_is_not_modelled(tmp_path):
    text = one_of(
        f'snprintf(s, 4, "%.{"0" * 4400}3d", 1); assert(s[1] != 48); // bug: assertion',
        f'snprintf(s, 4, "%.{"9" * 4400}d", 1);',
        f'scanf("%{"9" * 4400}d", &n);',
    )
    incomplete(tmp_path, text, "a format has a conversion that is not checked")


def test_numbers_are_spelt_as_scanf_reads_them(tmp_path):
    text = """
    int main(void) {
        int a = 0; long b = 0; float c = 0; char d = 0;
        if (scanf("%d,%ld%f%c", &a, &b, &c, &d) == 4 && b == LONG_MIN && c == 0.1f && d == 'e')
            assert(a != -1234); // bug: assertion
        return 0;
    }
    """
    (found,) = exactly(tmp_path, text).findings
    assert found.input.stdin.startswith(b"-1234,-9223372036854775808")


def test_a_number_needs_room_for_its_digits(tmp_path):
    text = """
    int main(void) {
        int a = 0, b = 0;
        scanf("%d%d", &a, &b);
        assert(a != 999 || b != 10);
        assert(a != 999 || b != -1); // bug: assertion
    }
    """
    assert exactly(tmp_path, text, stdin_bytes=5).findings[0].input.stdin == b"999-1"


@pytest.mark.slow
def test_overruns_that_input_causes(tmp_path):
    text = one_of(
        'scanf("%s", s); // bug: out-of-bounds-write',
        'scanf("%3s", s);',
        "char *p = 0; size_t z; n = getline(&p, &z, stdin); n = p[n]; // bug: out-of-bounds-read",
        'scanf("%4[a-z]", s); // bug: out-of-bounds-write',
        'scanf("%ld", &n); // bug: out-of-bounds-write',
        "gets(s); // bug: out-of-bounds-write",
        'sprintf(s, "%d", getchar());',
        'sprintf(s, "%d", getchar() - 101); // bug: out-of-bounds-write',
        'fill(s, 9, "%x", rand());',
        'snprintf(s, 9, "%x", rand() % 4096);',
        'if (fread(s, 4, 1, stdin)) say("%d%Lf%s", 1, 0.5L, s);',
        'if (fread(s, 4, 1, stdin)) printf("%.*s", 4, s);',
        'fprintf(getchar() ? stdout : NULL, "a"); // bug: null-dereference',
        'fprintf(getchar() ? stdout : stderr, "a");',
    )
    for call, kind in ("vsnprintf", "write"), ("vprintf", "read"):
        text = re.sub(rf"{call}\(.*", rf"\g<0> // bug: out-of-bounds-{kind}", text)
    exactly(tmp_path, text, stdin_bytes=6)


def test_a_target_that_overlaps_what_is_read(tmp_path):
    text = one_of(
        'char t[8] = "a"; sprintf(t, "%s!", t); // bug: overlapping-copy',
        'char t[8] = "ab"; snprintf(t + rand() % 4, 3, "%s", t); // bug: overlapping-copy',
        'char t[8] = "ab"; snprintf(t + 2 + rand() % 4, 3, "%.2s", t);',
        'char t[8] = "%d"; sprintf(t, t, rand() % 9); // bug: overlapping-copy',
        'char t[8] = {getchar()}; sscanf(t, "%s", t); // bug: overlapping-copy',
        'char t[8] = {getchar()}; sscanf(t, "%s", t + 2);',
    )
    exactly(tmp_path, text, stdin_bytes=2)


def test_faults_that_need_no_input(tmp_path):
    text = one_of(
        'sscanf("abcd", "%s", s); // bug: out-of-bounds-write',
        'snprintf(s, 5, "%d", 1234); // bug: out-of-bounds-write',
        'wchar_t w[2]; swprintf(w, 9, L"%s", L"abc");',
        'wchar_t w[2]; swprintf(w, 9, L"%ls", L"ab"); // bug: out-of-bounds-write',
        'wchar_t *w = calloc(2, 4); free(w); wprintf(L"%ls", w); // bug: use-after-free',
        'sscanf("x", "%d", &n), sscanf("x", "%c", s), s[1] = 0, puts(s);',
        'int unset; sscanf("x", "%d", &unset); return 1 / unset; // bug: uninitialized-read',
        "fclose(NULL); // bug: null-dereference",
        "fgets(s, 4, NULL); // bug: null-dereference",
        'fflush(NULL), perror(NULL), setbuf(stdout, NULL), dprintf(2, "a"), fclose(stdout);',
    )
    exactly(tmp_path, text)


FORMATS = one_of(
    "char line[20]; if (fgets(line, 20, stdin)) printf(line);",
    "char line[20]; if (fgets(line, 20, stdin)) say(line);",
    'printf("%s%s%s%s%n%n%n%n", "a");',
    "if (fgets(s, 4, stdin) && !strchr(s, '%')) assert(printf(s) != 2);",
)


def test_a_format_with_too_few_arguments(tmp_path):
    report = report_on(tmp_path, FORMATS, checks=["format-string", "assertion"], stdin_bytes=20)
    assert [found.kind for found in report.findings] == [*["format-string"] * 3, "assertion"]
    assert b"%n" in report.findings[0].input.stdin
    assert "unmodified program" in report.findings[0].confirmation


def test_what_is_left_out_is_a_gap(tmp_path):
    text = one_of(
        'printf("%d");',
        "getchar(), read(0, s, 1);",
        "ungetc('a', stdin), ungetc('b', stdin);",
        'char t[40]; sprintf(t, "%f", (double)getchar()); return t[0] == 49 ? 0 : 1;',
        'printf("%1$d", 1);',
        "putwc(65, (FILE *)s);",
    )
    reasons = "with no argument", "two ways", "second byte", "floating-point number", "not checked"
    incomplete(tmp_path, text, *reasons, "does not cover")
