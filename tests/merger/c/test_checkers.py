"""Each kind of finding with its CWE and message: `// bug: KIND CWE MESSAGE`.

The programs run twice. With `N(x)` an input, the solver must predict each fault; with `N(x)` a
constant, the checks in the lowered program must catch it. A native fault ends every run, so the
scenarios are the cases of one switch.
"""

import re

import pytest

from tests.merger.c.checked import exactly, incomplete, marked

BOUNDS = """
int *block, local[4];
struct { char name[4]; int id; } user;
char text[4] = "abcd", line[4];
static int shared[4];
block = malloc(sizeof local);
switch (rand()) {
case 0: local[N(4)] = 1; break;
    // bug: out-of-bounds-write 121 writes index 4 of `local`, which has 4 elements
case 1: shared[N(4)] = 1; break;
    // bug: out-of-bounds-write 787 writes index 4 of `shared`, which has 4 elements
case 2: block[N(4)] = 1; break;
    // bug: out-of-bounds-write 122 writes index 4 of the block from line *, which has 4 elements
case 3: local[N(-1)] = 1; break;
    // bug: out-of-bounds-write 124 writes index -1 of `local`, which has 4 elements
case 4: return local[N(4)];
    // bug: out-of-bounds-read 126 reads index 4 of `local`, which has 4 elements
case 5: return shared[N(4)];
    // bug: out-of-bounds-read 126 reads index 4 of `shared`, which has 4 elements
case 6: return block[N(-1)];
    // bug: out-of-bounds-read 127 reads index -1 of the block from line *, which has 4 elements
case 7: user.name[N(4)] = 1; break;
    // bug: out-of-bounds-write 121 writes index 4 of `user.name`, which has 4 elements
case 8: memset(block, 0, N(17)); break;
    // bug: out-of-bounds-write 122 memset writes 17 bytes at offset 0 of *, which has 16 bytes
case 9: return strlen(text + N(1));
    // bug: out-of-bounds-read 126 strlen reads 4 bytes at offset 1 of `text`, which has 4 bytes
case 10: strcpy(line, "abcde" + N(1)); break;
    // bug: out-of-bounds-write 121 strcpy writes 5 bytes at offset 0 of `line`, which has 4 bytes
case 11: printf("%d %.5s", 1, text + N(0)); break;
    // bug: out-of-bounds-read 126 printf reads 5 bytes at offset 0 of `text`, which has 4 bytes
}
"""

OTHERS = """
int local[2], *block = malloc(8), *pointers[2] = {block, NULL}, zero = 0;
void (*handlers[1])(void) = {NULL};
switch (rand()) {
case 0: return *pointers[N(1)];
    // bug: null-dereference 476 reads through a null pointer
case 1: handlers[N(0)](); break;
    // bug: null-dereference 476 calls a null pointer
case 2: free(pointers[N(0)]); *block = 1; break;
    // bug: use-after-free 416 writes the block from line * after it was freed
case 3: { int inner[2] = {0}; block = inner; } return block[N(1)];
    // bug: use-after-scope 562 reads `inner` after its scope has ended
case 4: free(block); free(pointers[N(0)]); break;
    // bug: double-free 415 frees the block from line * a second time
case 5: free(block + N(1)); break;
    // bug: invalid-free 761 frees a pointer to offset 4 of the block from line *
case 6: free(local + N(0)); break;
    // bug: invalid-free 590 frees `local`, which is not on the heap
case 7: return 7 / (N(0) + zero);
    // bug: division-by-zero 369 7 / 0 divides by zero
case 8: return INT_MAX + zero + N(1);
    // bug: signed-overflow 190 2147483647 + 1 does not fit in a signed integer of 32 bits
case 9: return (INT_MIN + zero) / N(-1);
    // bug: signed-overflow 190 -2147483648 / -1 does not fit in a signed integer of 32 bits
case 10: return (1 + zero) << N(32);
    // bug: invalid-shift 1335 1 << 32 needs a count from 0 to 31
case 11: return (zero - 1) << N(1);
    // bug: invalid-shift 1335 -1 << 1 shifts a negative number
case 12: zero = N(3); assert(zero < 3); break;
    // bug: assertion 617 `zero < 3` is false
case 13: ((char *)"text")[N(1)] = 0; break;
    // bug: crash 248 writes to `"text"`, which is read-only
case 14: abort();
    // bug: crash 248 the program dies of SIGABRT
}
"""

AS_INPUT = """
void __VERIFIER_assume(int);
int __VERIFIER_nondet_int(void);
static int N(int x) { int n = __VERIFIER_nondet_int(); __VERIFIER_assume(n == x); return n; }
"""
AS_CONSTANT = "static int N(int x) { return x; }\n"


@pytest.mark.parametrize("number", [AS_INPUT, AS_CONSTANT], ids=["input", "native"])
@pytest.mark.parametrize("body", [BOUNDS, OTHERS], ids=["bounds", "others"])
def test_kind_cwe_and_message(tmp_path, body, number):
    text = number + "int main(void) {" + body.replace("\n    // bug", " // bug") + "}\n"
    report = exactly(tmp_path, text)
    for found, mark in zip(report.findings, marked(text).values(), strict=True):
        _, cwe, message = mark.split(" ", 2)
        assert (found.cwe, found.function) == (int(cwe), "main")
        assert re.fullmatch(re.escape(message).replace(r"\*", ".*"), found.message), found.message
        inside_a_struct = "user.name" in message
        assert inside_a_struct or found.confirmation.startswith("on the unmodified"), found


def test_the_edges_of_defined_behaviour_are_clean(tmp_path):
    text = """
    int main(void) {
        int n = rand() % 5, row[4] = {0}, *end = row + 4, *far = row + 1000 * n;
        char text[4] = "abcd", *block = malloc(n);
        memcpy(block, text, n), memset(end, 0, n / 5), free(block), free(NULL);
        printf("%.*s", n, text);
        assert(far - 1000 * n == row && end - n >= row && strncmp(text, "abcd", n) == 0);
        return (INT_MAX - 4 + n) / (n + 1) + (n << 28 >> 31) + (-1u << n > 0) * end[-1 - n % 4];
    }
    """
    exactly(tmp_path, text)


def test_an_unchecked_fault_still_ends_its_path(tmp_path):
    text = """
    int main(void) {
        int n = rand() % 3, share = 6 / n;
        assert(n != 0);
        assert(share != 3); // bug: assertion
    }
    """
    incomplete(tmp_path, text, "that --checks leaves out", checks=("assertion",))


def test_stack_overflow_is_blamed_on_the_recursion(tmp_path):
    text = """
    static int leaf(int n) { return n & 1; }
    static int down(unsigned n) {
        int bit = leaf(n);
        return down(n + 1) ^ bit; // bug: crash
    }
    int main(void) { return down(0); }
    """
    [found] = exactly(tmp_path, text).findings
    assert (found.cwe, found.message) == (674, "the recursion overflows the stack")


def test_addresses_as_integers_keep_their_offset_and_alignment(tmp_path):
    text = """
    int main(void) {
        long n = rand() % 32, other;
        char *block = calloc(24, 1);
        uintptr_t at = (uintptr_t)(block + n), marked = (uintptr_t)&other | 1;
        assert(at != 0 && at > 100 && at != marked && at >= (uintptr_t)block && at % 8 == n % 8);
        assert((intptr_t)at - (intptr_t)block == n && (long *)(marked & ~1ul) == &other);
        return *(char *)((7 + at) & ~7ul); // bug: out-of-bounds-read
    }
    """
    exactly(tmp_path, text)


def test_what_is_not_modelled_is_named(tmp_path):
    text = """#include <signal.h>
    char *l64a(long);
    static int two(int a, int b) { return a == b; }
    int main(void) {
        int n = rand() % 4, row[3] = {2, 1, n}, other;
        switch (rand()) {
        case 0: return (uintptr_t)(row + n) & 64 ? 1 : 2;
        case 1: return row + n < &other ? 1 : 2;
        case 3: raise(SIGTERM); break;
        case 4: raise(SIGBUS); break; // bug: crash
        case 5: return ((int (*)(int))two)(n) ? 1 : 2;
        case 6: return l64a(100)[n & 1];
        }
    }
    """
    reasons = """l64a has no model|an address is used as a number|different objects
        |ended by a signal|a pointer of another type
        |outside the program's own objects"""
    incomplete(tmp_path, text, *map(str.strip, reasons.split("|")))
