"""Uninitialised bits may be copied and computed with. Acting on them is the fault."""

import random
import shutil

import pytest

from tests.merger.c.checked import exactly, incomplete, marked
from tests.merger.c.test_checkers import AS_CONSTANT, AS_INPUT

USES = """
struct pair { char tag; int value; unsigned low : 3, high : 5; };
static int same(int x) { return x; }
static int shared;
int main(void) {
    int never, some, row[3], *block = malloc(8), *wild;
    char text[4];
    struct pair first, second;
    if (N(0)) some = 1;
    row[N(1)] = block[N(0)] = first.tag = first.low = text[N(0)] = 1;
    second = first, shared = row[N(2)];
    switch (rand()) {
    case 0: if (some + 1) puts(""); break; // bug: uninitialized-read the decision on `some + 1`
    case 1: return row[same(never) & 1]; // bug: uninitialized-read uses `row[same(never) & 1]`
    case 2: if (second.value) puts(""); break; // bug: uninitialized-read the decision
    case 3: if (second.high) puts(""); break; // bug: uninitialized-read the decision
    case 4: block = realloc(block, 64);
        if (block[N(1)]) puts(""); break; // bug: uninitialized-read the decision
    case 5: *wild = 1; break; // bug: uninitialized-read uses `wild`
    case 6: printf("%d", shared); break; // bug: uninitialized-read printf is given `shared`
    case 7: return strlen(text); // bug: uninitialized-read strlen reads byte 1 of `text`
    case 8: if (second.low != 1 || second.tag != 1 || row[1] != *block) abort();
    }
    return 0;
}
"""


@pytest.mark.parametrize("number", [AS_INPUT, AS_CONSTANT], ids=["input", "native"])
@pytest.mark.slow
def test_each_use_is_found_and_valgrind_agrees(tmp_path, number):
    report = exactly(tmp_path, number + USES)
    for found, mark in zip(report.findings, marked(number + USES).values(), strict=True):
        assert found.message.startswith(mark.partition(" ")[2])
        assert "valgrind reports" in found.confirmation
        assert found.cwe == 457


def test_without_valgrind_the_lowered_program_confirms(tmp_path, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **more: None if "valgrind" in name else which(name, **more)
    )
    text = """int main(void) {
        int status;
        if (rand()) status = 0;
        return status;
    } // bug: uninitialized-read"""
    [found] = exactly(tmp_path, text).findings
    assert found.message == "the exit status is uninitialised"
    assert found.confirmation.endswith("valgrind is not installed")


def test_bits_that_do_not_matter_are_no_fault(tmp_path):
    text = """int main(void) {
        unsigned junk, n = rand(), *zeros = calloc(2, 4), copy[2], half[2];
        half[0] = n;
        memcpy(copy, half, sizeof copy);
        unsigned low = junk << 8 | (n & 255);
        if (junk & 0 || (unsigned char)(low + 1) == 7 || (junk | 1) == 2 || zeros[n & 1]) puts("");
        if (((junk >> 28) & 16) + copy[0] > 9) puts("");
        return 0;
    }"""
    exactly(tmp_path, text)


@pytest.mark.parametrize("side", [0, 1])
def test_paths_that_differ_only_in_what_they_initialised_do_not_merge(tmp_path, side):
    text = f"""
    #define coin() ((rand() & 1) == {side})
    static void meet(void) {{ if (rand() & 1) putchar('.'); }}
    int main(void) {{
        int x, row[2], *block = malloc(5000);
        switch (rand()) {{
        case 0: if (coin()) x = 0;
            meet(); if (x) puts(""); break; // bug: uninitialized-read
        case 1: row[coin()] = 0;
            meet(); if (row[0]) puts(""); break; // bug: uninitialized-read
        case 2: memset(block, 0, coin() ? 4 : 3);
            meet(); if (*block) puts(""); break; // bug: uninitialized-read
        }}
        return 0;
    }}"""
    exactly(tmp_path, text)


def test_a_call_without_a_model_may_initialise_only_what_it_can_reach(tmp_path):
    text = """#include <sys/uio.h>
    #include <sys/utsname.h>
    int main(void) {
        struct utsname name, copy;
        char linked[2], apart[2];
        int count, choice = rand();
        uname(&name), copy = name;
        readv(0, &(struct iovec){linked, 2}, 1);
        if (copy.sysname[0] == 'L' && strlen(copy.sysname) && linked[0] == 'x')
            return 1;
        if (choice == 7)
            return strlen(apart); // bug: uninitialized-read
        if (choice != 8)
            count = 1;
        return count ? 0 : 1; // bug: uninitialized-read
    }"""
    assert not incomplete(tmp_path, text, "uname has no model").unconfirmed


def test_masks_on_terms_agree_with_the_running_program(tmp_path):
    """The engine audits each mask that it computes, and would report a divergence."""
    rng, lines = random.Random(4), []
    types = ["signed char", "unsigned short", "unsigned", "unsigned long"]

    def operand():
        kept = rng.choice([0, -1, rng.getrandbits(32) & rng.getrandbits(32), 1 << rng.randrange(9)])
        return f"({rng.choice(types)})((junk & {kept}ul) | (n & {rng.getrandbits(32)}))"

    for index, operator in enumerate(
        2 * ["+", "-", "*", "&", "|", "^", "==", "!=", "<", "<<", ">>"]
    ):
        left = f"({rng.choice(types[2:])}){operand()}"
        right = f"({operand()} & 7)" if operator in ("<<", ">>") else operand()
        lines.append(f"out[{index}] = {rng.choice(['', '~', '-'])}({left} {operator} {right});")
    text = f"""int main(void) {{
        unsigned long junk, out[{len(lines)}], n = rand();
        {" ".join(lines)}
        if (out[n & 15] & 0) abort();
    }}"""
    exactly(tmp_path, text)
