"""The kinds that C defines. They are looked for on request, and end no path."""

import pytest

from tests.merger.c.checked import exactly, incomplete, marked, report_on
from tests.merger.c.test_checkers import AS_CONSTANT, AS_INPUT

NUMBERS = """
int main(void) {
    unsigned top = N(-1) + 0u; // bug: lossy-conversion 195 `N(-1)` is -1, which becomes 4294967295
    unsigned sum = top + 1; // bug: unsigned-overflow 190 4294967295 + 1 does not fit
    sum -= 1; // bug: unsigned-overflow 191 0 - 1 does not fit
    sum = top * top; // bug: unsigned-overflow 190 4294967295 * 4294967295 does not fit
    int back = top; // bug: lossy-conversion 196 `top` is 4294967295, which becomes -1
    signed char small = (signed char)N(127);
    small++; // bug: lossy-conversion 197 `small++` is 128, which becomes -128
    size_t size = small; // bug: lossy-conversion 194 `small` is -128
    double share = 1.0 / N(0); // bug: float-division-by-zero 369 divides by `N(0)`, which is zero
    short fits = N(-32768), cast = (short)N(1 << 20), rounded = N(1) * -32768.5;
    unsigned quiet = -top + (top << 4 >> 8) + __builtin_bswap32(top - top) + !__builtin_ctz(top);
    assert(sum != 1); // bug: assertion 617 `sum != 1` is false
}
"""


@pytest.mark.parametrize("number", [AS_INPUT, AS_CONSTANT], ids=["input", "native"])
def test_wraps_and_conversions(tmp_path, number):
    report = exactly(tmp_path, number + NUMBERS, checks=("all",))
    for found, mark in zip(report.findings, marked(number + NUMBERS).values(), strict=True):
        _, cwe, message = mark.split(" ", 2)
        assert (found.cwe, found.message[: len(message)]) == (int(cwe), message)


def test_they_are_off_by_default(tmp_path):
    report = report_on(tmp_path, AS_INPUT + NUMBERS)
    assert [found.kind for found in report.findings] == ["assertion"]


LEAKS = """
#define coin() ((rand() & 1) == SIDE)
struct node { struct node *next; };
static void *kept, *table[2];
static struct node *list;
static void *(*make)(size_t) = malloc;
static void meet(void) { if (rand() & 1) putchar('.'); }
static void *one_site(void) { return malloc(1); } // bug: memory-leak
static void scenario(void) {
    void *a, *b;
    switch (rand()) {
    case 0: a = malloc(1); if (coin()) free(a); break; // bug: memory-leak
    case 1: if (coin()) a = calloc(1, 1); break; // bug: memory-leak
    case 2: kept = malloc(1); if (coin()) kept = NULL; break; // bug: memory-leak
    case 3: table[0] = malloc(1); table[rand() & 1] = NULL; break; // bug: memory-leak
    case 4: kept = a = one_site(), b = one_site(); free(coin() ? a : b); break;
    case 5: list = calloc(1, sizeof *list);
        list->next = calloc(1, sizeof *list); // bug: memory-leak
        if (coin()) free(list);
        break;
    case 6: a = make(1); if (coin()) free(a); break; // bug: memory-leak
    case 7: a = strdup("text"); if (coin()) free(a); break; // bug: memory-leak
    case 8: a = malloc(1); a = realloc(a, 9); if (coin()) kept = (char *)a + 4; else free(a); break;
    case 9: a = malloc(1); if (coin()) exit(0); free(a); break;
    case 10: a = malloc(1); _exit(0);
    }
}
int main(void) { scenario(); meet(); }
"""


@pytest.mark.parametrize("side", [0, 1])
def test_leaks_survive_merging(tmp_path, side):
    report = exactly(tmp_path, LEAKS, checks=("default", "memory-leak"), defines=(f"SIDE={side}",))
    assert all("LeakSanitizer reports" in found.confirmation for found in report.findings)


def test_a_leak_in_code_that_never_sees_input(tmp_path):
    text = """int main(void) {
        for (int i = 0; i < 100000; i++) {
            char *block = malloc(8); // bug: memory-leak
            if (i != 77777) free(block);
        }
    }"""
    [found] = exactly(tmp_path, text, checks=("memory-leak",)).findings
    assert found.cwe == 401


def test_paths_that_free_what_they_allocate_still_merge(tmp_path):
    text = "int main(void) { for (int i = 0; i < 12; i++) if (rand() & 1) free(malloc(1)); }"
    assert exactly(tmp_path, text, checks=("memory-leak",)).paths.total < 40


def test_only_a_vast_allocation_fails(tmp_path):
    text = """long __VERIFIER_nondet_long(void);
    int main(void) {
        size_t size = __VERIFIER_nondet_long();
        char *block = malloc(size);
        if (size && size < 1ul << 32) block[size - 1] = 1;
        if (size > 1ul << 62) *block = 1; // bug: null-dereference
        free(block);
    }"""
    exactly(tmp_path, text)


@pytest.mark.parametrize("stream", ["stdin", 'fopen("log", "w")'])
def test_the_buffer_of_an_open_stream_is_no_leak(tmp_path, stream):
    text = f"""int main(void) {{
        FILE *stream = {stream};
        if (stream) setvbuf(stream, malloc(64), _IOFBF, 64);
        setbuf(stdout, malloc(BUFSIZ));
    }}"""
    exactly(tmp_path, text, checks=("memory-leak",))


def test_only_the_variables_of_those_who_call_exit_keep_blocks(tmp_path):
    text = """static char *make(void) { return malloc(5); } // bug: memory-leak
    static int stop(void *kept) { exit(0); }
    static void both(int first, void *second) { free(second); }
    int main(void) {
        char *named = malloc(1), *lost = make();
        uintptr_t number = (uintptr_t)malloc(2);
        lost = malloc(7); // bug: memory-leak
        lost = NULL;
        both(stop(malloc(3)), malloc(4));
    }"""
    exactly(tmp_path, text, checks=("memory-leak",))


def test_a_block_that_a_function_without_a_model_keeps_is_no_leak(tmp_path):
    text = """#include <pthread.h>
    int main(void) {
        pthread_key_t key;
        pthread_key_create(&key, NULL);
        pthread_setspecific(key, malloc(4));
    }"""
    incomplete(tmp_path, text, "has no model", checks=("memory-leak",))
