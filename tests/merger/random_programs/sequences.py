"""Writes a random C program of the kind that joining is for: an array of inputs goes through loops
that sort, count and search it, with indices and pointers that differ between the paths."""

import re
from random import Random

from tests.merger.random_programs.draft import Lines
from tests.merger.random_programs.sites import Check

_PRELUDE = """\
#include <assert.h>
#include <string.h>
extern unsigned char __VERIFIER_nondet_uchar(void);
#ifndef pick
#define pick(count) (__VERIFIER_nondet_uchar() % count##u)
#endif
static unsigned sink, spare[3];
static const signed char steps[4] = {2, -1, 0, -128};
static void swap(TYPE *a, TYPE *b) { TYPE held = *a; *a = *b; *b = held; }
static unsigned find(const TYPE *in, unsigned count, TYPE wanted) {
for (unsigned i = 0; i < count; i++) if (in[i] == wanted) return i;
return count;
}
static unsigned depth(unsigned n) { return n < 2u ? n : 1u + depth(n / 2u); }
int main(void) {
TYPE v[4] = {pick(3), pick(3), pick(4), K}, *at = v;
unsigned n = pick(3) + 1u, total = K, counts[4] = {0};
struct { short low; unsigned char high; } ends = {K, K};"""
_TYPES = "unsigned char", "signed char", "short", "int", "unsigned", "long"
_PARTS = (
    "for (unsigned i = 1; i <= n; i++) for (unsigned j = i; j && v[j] < v[j - 1]; j--) "
    "swap(v + j, v + j - 1);",
    "for (unsigned i = 0; i < n; i++) counts[v[i] & 3]++;",
    "for (unsigned i = 0; i < 4u; i++) { if (TEST) continue; CHANGE if (TEST) break; }",
    "for (at = v; at < v + n && *at != K; at++) { total += 2u; }",
    "for (unsigned i = 0; i < n; i++) switch (v[i] & 3) { case 0: CHANGE case K + 1: CHANGE break; "
    "default: total ^= i; }",
    "for (unsigned left = total & 7u; left; left &= left - 1u) { CHANGE }",
    "memmove(v, v + 1, n * sizeof *v);",
    "if (TEST) { CHANGE } else { CHANGE }",
)
_CHANGES = (
    *("total = total * 31u + *at;", "total += depth(total & 15u);", "total >>= v[1] & 3;"),
    *("total += steps[v[2] & 3];", "v[total & 3u] = steps[n];", "at = v + find(v, 3, K);"),
    *("*at = *at / (K + 1) - 1;", "swap(at, &v[n]);", "ends.low -= v[n] % 3;", "ends.high--;"),
    *("counts[n] |= 1u << (*at & 7);", "v[0] = v[0] < v[3] ? v[3] : v[0];"),
)
_TESTS = "*at > K", "v[n] == v[0]", "total & 1u", "counts[K] < n", "ends.low < 0", "at != v"
_READINGS = "total", "(unsigned)*at", "(unsigned)v[K]", "counts[K]", "(unsigned)(at - v)", "n"
_READINGS += "(unsigned)ends.low", "(unsigned)ends.high", "find(v, 4, K)"


def draft(random: Random) -> Lines:
    kind = random.choice(_TYPES)
    words = {"TYPE": [kind], "K": "012", "TEST": _TESTS, "CHANGE": _CHANGES}

    def fill(text: str) -> str:
        return re.sub(
            r"\b(TYPE|K|TEST|CHANGE)\b", lambda it: fill(random.choice(words[it[0]])), text
        )

    def check() -> Check:
        first, second = map(fill, random.sample(_READINGS, 2))
        fault = random.choice([*["assertion"] * 3, "division-by-zero", "out-of-bounds-read"])
        return Check(fault, first, second, *(("spare", 3) if fault.startswith("out") else ()))

    lines: Lines = [*fill(_PRELUDE).splitlines()]
    for part in random.choices(_PARTS, k=random.randint(3, 5)):
        lines += [fill(part), *[check()] * (random.random() < 0.6)]
    return [*lines, check(), check(), "return 0;", "}"]
