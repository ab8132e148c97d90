"""Each source of input, and the witness that it gets."""

import pytest

from tests.merger.c.checked import exactly


def test_stdin(tmp_path):
    text = """
    int main(void) {
        char a[8] = "", b[8] = "";
        switch (rand()) {
        case 0: if (fgets(a, 8, stdin) && fgets(b, 8, stdin) && !strcmp(a, "hi\\n"))
            assert(strcmp(b, "you\\n")); break; // bug: assertion
        case 1: if (getchar() == 0 && getc(stdin) == 255 && fgetc(stdin) == '\\n')
            assert(getchar() != EOF); break; // bug: assertion
        case 2: if (fread(a, 2, 4, stdin) == 1 && feof(stdin))
            assert(strcmp(a, "odd")); break; // bug: assertion
        case 3: if (fgets(a, 3, stdin) && getchar() == 'c' && fread(b, 1, 1, stdin))
            assert(strcmp(a, "ab") || *b != 'd'); break; // bug: assertion
        case 4: if (fgets(a, 8, stdin))
            assert(atoi(a) != -42); break; // bug: assertion
        case 5:
            assert(fgets(a, 8, stdin)); // bug: assertion
        }
    }
    """
    witnesses = [found.input.stdin for found in exactly(tmp_path, text).findings]
    assert witnesses == [b"hi\nyou\n", b"\0\xff\n", b"odd", b"abcd", b"-42\n", b""]


@pytest.mark.parametrize(("bound", "fits"), [(0, False), (3, False), (4, True)])
def test_stdin_at_its_bound(tmp_path, bound, fits):
    mark = "// bug: out-of-bounds-write" * fits
    text = f"""
    int main(void) {{
        char three[3], four[4];
        int count = 0, next;
        switch (rand()) {{
        case 0: fgets(four, 100, stdin); break; {mark}
        case 1: fread(three, 1, 100, stdin); break; {mark}
        case 2: while ((next = getchar()) != EOF) three[count++] = next; {mark}
        }}
    }}
    """
    report = exactly(tmp_path, text, stdin_bytes=bound)
    assert all(len(found.input.stdin) == 4 for found in report.findings)


def test_values(tmp_path):
    text = """
    char __VERIFIER_nondet_char(void);
    unsigned long __VERIFIER_nondet_ulong(void);
    _Bool __VERIFIER_nondet_bool(void);
    void __VERIFIER_assume(int);
    int main(void) {
        time_t now;
        rand(), time(&now);
        int number = rand(), truth = __VERIFIER_nondet_bool();
        assert(number >= 0 && now >= 0 && now <= UINT_MAX && truth <= 1);
        __VERIFIER_assume(number == RAND_MAX);
        if (now == UINT_MAX && truth && random() == 5 && __VERIFIER_nondet_char() == 'x')
            assert(__VERIFIER_nondet_ulong() != ULONG_MAX); // bug: assertion
        assert(number == RAND_MAX);
    }
    """
    [found] = exactly(tmp_path, text).findings
    assert [(item.source, item.value) for item in found.input.values] == [
        ("rand", 0),
        ("time", 2**32 - 1),
        ("rand", 2**31 - 1),
        ("__VERIFIER_nondet_bool", 1),
        ("random", 5),
        ("__VERIFIER_nondet_char", ord("x")),
        ("__VERIFIER_nondet_ulong", 2**64 - 1),
    ]
