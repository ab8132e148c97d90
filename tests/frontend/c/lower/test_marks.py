"""Which conversions and operators count as the user's own."""

from merger.frontend.c import ir
from tests.frontend.programs.loading import load, steps

PROGRAM = """
static char narrow(short x) { return x; }  // implicit
int main(int n, char **argv) {
    unsigned u = n;  // implicit
    char c = (char)n, row[n];
    _Bool truth = n;
    double real = n;
    n = real;  // implicit
    narrow(n);  // implicit
    truth = n < u;  // implicit
    u = truth ? u : n;  // implicit
    c += 2;  // implicit written
    c++;  // implicit written
    u = u * 2;  // written
    u <<= c;  // written
    struct { unsigned bits : 3; char c; } s = {u};
    struct { char c; } t = {n};  // implicit
    n = s.bits;  // implicit
    row[u] = c;
    long apart = &argv[u] - argv;
    return __builtin_add_overflow(n, u, &c) && __builtin_mul_overflow(n, n, &c);
}
"""


def test_only_what_the_user_wrote_is_marked(tmp_path):
    program = load(tmp_path, PROGRAM)
    for kind, mark in (ir.Move, "implicit"), (ir.Binary, "written"):
        found = [step for function in program.functions for step in steps(function, kind)]
        expected = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if mark in line}
        assert {step.at.line for step in found if getattr(step, mark)} == expected
