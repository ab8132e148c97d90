"""Random loops over a small state, against what gcc's build of them does."""

import re
import subprocess
from random import Random

from merger.debugger.c.build import build
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.checkers import infinite_loop
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program

PLACES = "a b g *p *q m[0] m[1] m[a&3] m[g&3] s.x s.y ((Byte*)m)[4]"
ACTIONS = "continue", "break", "next()", "t = s", "s = t"
PRELUDE = """
typedef unsigned char Byte;
int getchar(void); void exit(int); void *memcpy(void *, const void *, unsigned long);
unsigned g, m[4], *p = m, *q = m + 1, rounds;
struct { unsigned x, y; } s, t;
void put(unsigned *to, unsigned value) { *to = value & 3; }
unsigned next(void) { return g = (g + 1) & 3; }
void quit(unsigned when) { if (when == 3) exit(0); }
#ifndef ROUND
#define ROUND
#endif
"""
COUNTED = "-DROUND=if (++rounds > 100000) exit(1);"


def loop(random):
    def place():
        return random.choice(PLACES.split())

    def value():
        sums = [f"{place()} + {place()} + 1", f"{place()} + 1", f"{place()} ^ {place()}"]
        return random.choice([place(), *sums, str(random.randrange(4))])

    def test():
        return f"({value()}) {random.choice(['==', '!=', '<'])} {random.randrange(4)}"

    def statement():
        return random.choice(
            [
                *[f"{place()} = ({value()}) & 3;"] * 6,
                f"put(&m[{place()} & 3], {value()});",
                f"{random.choice('pq')} = m + ({place()} & 3);",
                f"if ({test()}) {place()} = ({value()}) & 3;",
                f"if ({test()}) {random.choice(ACTIONS)};",
                f"if ({test()}) memcpy(m, m + 2, 8);",
                f"quit({place()});",
            ]
        )

    body = " ".join(statement() for _ in range(random.randint(4, 9)))
    changed = re.findall(r"(?:^|; )(\S+) = ", body) or ["g"]
    awaited = f"{random.choice(changed)} != {random.randint(2, 3)}"
    return f"{{ unsigned a = 0, b = 1; while ({awaited}) {{ ROUND {body} }} }}"


def verdicts(folder, seed, count, timeout=None):
    """For each loop: whether it is endless, and the status of the lowered program.

    Without `timeout`, the endless ones are not run.
    """
    random = Random(seed)
    cases = "".join(f"case {number}: {loop(random)} break;\n" for number in range(count))
    source = folder / "loops.c"
    source.write_text(f"{PRELUDE} int main(void) {{ switch (getchar()) {{\n{cases} }} }}")
    subprocess.run(["gcc", "-w", COUNTED, source, "-o", folder / "counted"], check=True)
    program = load_program([str(source)])
    infinite_loop.check(program, Library())
    lowered = build(Plan(program, Library()), folder, labels=True).path
    for number in range(count):
        given = bytes([number])
        endless = subprocess.run([folder / "counted"], input=given).returncode == 1
        if timeout or not endless:
            command = ["timeout", str(timeout if endless else 60), lowered]
            yield endless, subprocess.run(command, input=given, capture_output=True).returncode


def test_no_loop_that_ends_is_called_endless(tmp_path):
    statuses = [status for _, status in verdicts(tmp_path, seed=10, count=30)]
    assert len(statuses) >= 5
    assert set(statuses) == {0}
