"""Writes a random C program that counts, wraps round, and loops for as long as its input says.

Each round begins with `seen`, which lists the whole state. It is nothing to merger, and lets the
oracle end a run whose state another has had. An endless loop has few states: its counters are
concrete and go round in short cycles, and it only copies and tests what holds input.
"""

from dataclasses import dataclass
from random import Random

from tests.merger.random_programs.draft import Lines
from tests.merger.random_programs.sites import Check

_PRELUDE = """\
#include <assert.h>
extern _Bool __VERIFIER_nondet_bool(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
extern void __VERIFIER_assume(int);
#define coin() __VERIFIER_nondet_bool()
#ifndef pick
#define pick(count) (__VERIFIER_nondet_uchar() % count##u)
#define seen(...)
#endif
static unsigned sink, spare[3];"""


@dataclass(frozen=True)
class _Type:
    name: str
    starts: tuple[int, ...]
    """Mostly just short of where it wraps round."""
    quarter: int | None
    """Four such steps lead back to the start, if it may wrap."""


_TYPES = (
    _Type("unsigned char", (0, 126, 253, 255), 1 << 6),
    _Type("signed char", (0, -2, 125, -127), 1 << 6),
    _Type("unsigned short", (0, 32766, 65534), 1 << 14),
    _Type("unsigned", (0, 1, 2**31 - 2, 2**32 - 3), 1 << 30),
    _Type("int", (0, 0, -3), None),
)
_STEPS = ("{c}++;", "{c}++;", "{c} += {k};", "{c} -= {k};", "{c} = {c} * 2 + 1;", "{c} += {d} % 4;")
_CYCLES = (
    "{c} = ({c} + 1) % ({k} + 1);",
    "{c} = ({c} * 3 + 1) & 3;",
    "if ({c} >= 0 && {c} < {k}) {c}++;",
    "{c} = {c} == 1 ? 2 : {c} == 2 ? 0 : 1;",
    "{c} = {d} & 1;",
    "{c} = {k};",
)
_READINGS = ("{c}", "{c}", "{c}", "(0u + {c} + {d})", "(2u * {c} - {d})", "(unsigned char){c}")
_READINGS += ("(signed char)({c} + 1u)", "held", "(held + {c})", "cells[{k} - 1]")
_TESTS = ("{c} < {k}", "{c} == {k}", "{c} & 1", "{c} > {d}", "held == {k}", "held != n", "n < {k}")
_ENDLESS = (
    ("while (coin()) {", "}"),
    ("while (!coin()) {", "}"),
    ("do {", "} while (coin());"),
    ("for (;;) {", "if (coin()) break; }"),
)


def draft(random: Random) -> Lines:
    return _Writer(random).program()


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.counters: dict[str, _Type] = {}

    def program(self) -> Lines:
        random, outside, inside = self.random, [], []
        for name in "abc"[: random.randint(2, 3)]:
            kind = random.choice(_TYPES)
            start, is_array = random.choice(kind.starts), random.random() < 0.3
            declaration = f"{name}[2] = {{0, {start}}}" if is_array else f"{name} = {start}"
            self.counters[f"{name}[1]" if is_array else name] = kind
            random.choice([outside, inside, inside]).append(f"{kind.name} {declaration};")
        inside += ["const unsigned n = pick(3);", "unsigned held = n, cells[3] = {0};"]
        episodes = random.choice([[False], [True], [False, False], [False, True], [True, False]])
        for endless in episodes:
            inside += self.endless_loop() if endless else self.counted_loop()
            inside += [self.detour(), self.seen(), self.check(), self.check()]
        return [*_PRELUDE.splitlines(), *outside, "int main(void) {", *inside, "return 0;", "}"]

    def fill(self, forms: tuple[str, ...]) -> str:
        first, second = self.random.sample(list(self.counters), 2)
        return self.random.choice(forms).format(c=first, d=second, k=self.random.randint(1, 3))

    def seen(self, *more: str) -> str:
        state = "n", "held", "cells[0]", "cells[1]", "cells[2]", *self.counters, *more
        return f"seen({', '.join(state)});"

    def detour(self) -> str:
        return "if (coin()) sink = 1u; else sink = 2u;"

    def check(self) -> Check:
        first, second = self.fill(_READINGS), self.fill(_READINGS)
        kind = self.random.choice([*["assertion"] * 4, "division-by-zero", "out-of-bounds-write"])
        return Check(kind, first, second, *(("spare", 3) if kind.startswith("out") else ()))

    def counted_loop(self) -> Lines:
        limit = self.random.choice(["3u", "4u", "6u", "n + 2u"])
        return [f"for (unsigned i = 0; i < {limit}; i++) {{", *self.body(False, "i"), "}"]

    def endless_loop(self) -> Lines:
        head, foot = self.random.choice(_ENDLESS)
        return [head, *self.body(True), *foot.replace("; }", ";\n}").split("\n")]

    def body(self, endless: bool, *state: str) -> Lines:
        random = self.random
        lines: Lines = [self.seen(*state)]
        for index in range(random.randint(1, 3)):
            test = self.fill(_TESTS) if index and random.random() < 0.7 else "coin()"
            test = random.choice([test, f"!({test})"])
            otherwise = f" else {{ {self.change(endless)} }}" * (random.random() < 0.3)
            lines.append(f"if ({test}) {{ {self.change(endless)} }}{otherwise}")
        if random.random() < 0.4:
            lines += [self.detour(), self.seen(*state)]
        return lines + [self.check()] * (random.random() < 0.5)

    def change(self, endless: bool) -> str:
        name, kind = self.random.choice(list(self.counters.items()))
        match self.random.randrange(8):
            case 0:
                return self.fill(("held = n;", "held = {k};", "held = {c} & 1;"))
            case 1:
                return self.fill(("cells[(unsigned){c} % 3u] = 1u;", "cells[{c} & 1] = {k};"))
            case 2 | 3 if endless and kind.quarter:
                return f"{name} += {kind.quarter};"
        return self.fill(_CYCLES if endless else _STEPS)
