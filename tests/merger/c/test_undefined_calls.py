"""Library calls that are undefined although each access is inside its object."""

from tests.merger.c.checked import exactly


def test_copies_that_overlap_and_copies_that_only_touch(tmp_path):
    text = """int main(void) {
        char a[16] = "abc", b[16] = "abc";
        unsigned n = rand() % 5;
        switch (rand()) {
        case 0: memcpy(a + n, a, 2); break; // bug: overlapping-copy
        case 1: memcpy(a + 4 + n, a, 4), memcpy(a, a, n), memcpy(a + 1, a, n > 9); break;
        case 2: memmove(a + n, a, 4); break;
        case 3: strcpy(a + 3 + n, a); break; // bug: overlapping-copy
        case 4: strcpy(a + 4 + n, a); break;
        case 5: strncpy(a + 2, a, n); break; // bug: overlapping-copy
        case 6: strncpy(a + 4, a, n); break;
        case 7: strncat(a, a + 1, n); break; // bug: overlapping-copy
        case 8: strcpy(a + 8, "xy"), strcat(a + n % 2, a + 8); break;
        case 9: stpcpy(b, b + 1); break; // bug: overlapping-copy
        case 10: strcat(b, b); break; // bug: overlapping-copy
        }
    }"""
    exactly(tmp_path, text)


def test_the_least_number_has_no_absolute_value(tmp_path):
    text = """int __VERIFIER_nondet_int(void); long __VERIFIER_nondet_long(void);
    int main(void) {
        int n = __VERIFIER_nondet_int();
        assert(labs(n) >= 0);
        assert(abs(n) >= 0); // bug: signed-overflow
        return llabs(__VERIFIER_nondet_long()) < 0; // bug: signed-overflow
    }"""
    exactly(tmp_path, text)


def test_zero_has_no_count_of_leading_zeros(tmp_path):
    text = """int main(void) {
        unsigned n = rand() % 4;
        int trailing = __builtin_ctz(n);
        assert(!n || trailing < 2);
        if (__builtin_clz(n) < 30) puts("large"); // bug: uninitialized-read
    }"""
    exactly(tmp_path, text)
