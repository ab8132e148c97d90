"""A check that an analysis drops never fails, and one that is compiled inline fails as it did."""

import itertools
from collections import defaultdict
from pathlib import Path
from random import Random
from unittest import mock

import pytest

from merger.debugger.c.alone import fault_on
from merger.debugger.c.build import build
from merger.debugger.c.given import Given
from merger.debugger.c.printing import heat
from merger.debugger.tools import RunLimits
from merger.frontend.c import ir
from merger.frontend.c.analysis import faults, plan, spans, unset
from merger.frontend.c.analysis.spans import Span
from merger.frontend.c.library import Library
from tests.frontend.programs.loading import load, load_files

CASES = Path(__file__).with_name("ranges.c")
HARMLESS = ("unsigned-overflow", "lossy-conversion")
KINDS = {
    "write": "out-of-bounds-write",
    "null": "null-dereference",
    "freed": "use-after-free",
    "scope": "use-after-scope",
    "crash": "crash",
    "overflow": "signed-overflow",
    "shift": "invalid-shift",
    "zero": "division-by-zero",
    "unset": "uninitialized-read",
    "lossy": "lossy-conversion",
    "wrap": "unsigned-overflow",
}
EDGES = [*range(-2, 10), 31, 127, 128, 255, 256, 2**31 - 1, -(2**31)]


class NoRanges:
    """Knows constants and types only."""

    def __init__(self, *_):
        pass

    def operands(self, step):
        return [None if x.type == ir.POINTER else spans.of_constant(x) for x in ir.operands(step)]

    def result(self, step):
        return None


def assert_bounds(program, ranges):
    """Makes the program fail wherever an integer leaves its span."""
    for block in (block for function in program.functions for block in function.blocks):
        steps = []
        for step in block.instructions:
            steps.append(step)
            result = ir.result_of(step)
            limits = result and spans.whole(result.type)
            if limits and (span := ranges.result(step)) != limits:
                for operator, end in ("<", span.low), (">", span.high):
                    outside = ir.Variable("outside", ir.INT, temporary=True)
                    bound = ir.Constant(end, result.type)
                    steps.append(ir.Compare(step.at, outside, operator, result, bound))
                    steps.append(ir.Check(step.at, "assertion", outside, "out of its span"))
        block.instructions = steps


def faults_of_runs(chosen, folder, inputs):
    folder.mkdir()
    executable, runs = build(chosen, folder), []
    for values in inputs:
        met = []

        def note(fault, met=met):
            met.append((fault.stack[0].step, fault.kind))

        given = Given(values=[value % 2**64 for value in values])
        fault_on(executable, chosen.sites, given, note, RunLimits(60))
        runs.append(met)
    return runs


def compare_builds(program, folder, inputs):
    """Returns the line and the kind of each fault that both builds have."""
    sharp = plan.Plan(program, Library(), checks=HARMLESS)
    with mock.patch.multiple(heat, _HOT=1, _MOST_STEPS=10**6):
        quick = faults_of_runs(sharp, folder / "quick", inputs)
    assert_bounds(program, sharp.ranges)
    with (
        mock.patch.object(plan, "Ranges", NoRanges),
        mock.patch.object(unset, "filled_arrays", return_value=0),
        mock.patch.object(faults, "Lifetimes", return_value=mock.Mock(freed=-1, dangling=-1)),
    ):
        blunt = plan.Plan(program, Library(), checks=HARMLESS)
    full = faults_of_runs(blunt, folder / "full", inputs)
    for values, expected, actual in zip(inputs, full, quick, strict=True):
        assert actual == expected, values
        assert all(kind in sharp.faults.all_of(step) for step, kind in expected), values
    return {(step.at.line, kind) for run in full for step, kind in run}


def test_written_cases(tmp_path):
    program = load_files([CASES])
    possible = defaultdict(set)
    for kind, file, line in plan.Plan(program, Library(), checks=HARMLESS).goals.bugs:
        possible[line] |= {kind} if file == str(CASES) else set()
    lines = enumerate(CASES.read_text().splitlines(), 1)
    marked = {
        number: line.split("// may:")[1].split() for number, line in lines if "// may:" in line
    }
    expected = {number: {KINDS[name] for name in names} for number, names in marked.items()}
    assert {number: possible[number] for number in marked} == expected

    inputs = [(which, n, -1, -1) for which in range(11) for n in EDGES]
    failing = {line for line, _ in compare_builds(program, tmp_path, inputs)}
    assert failing >= {number for number, kinds in expected.items() if kinds}


class Writer:
    """Random functions over a few integers, an array and a pointer into it."""

    TYPES = ("int", "int", "int", "unsigned", "long", "unsigned long", "signed char", "short")

    def __init__(self, seed):
        self.random = Random(seed)

    def term(self, depth=2):
        choice = self.random.choice
        if depth == 0 or self.random.random() < 0.3:
            return choice([*"abcabc", *"0123578", choice(["-1", "255", "31", "2147483647"])])
        if self.random.random() < 0.2:
            return f"{choice(['- ', '~', '!', f'({choice(self.TYPES)})'])}{self.term(depth - 1)}"
        operator = choice(["+", "+", "-", "-", "*", "/", "%", "%", "&", "&", "|", "^", "<<", ">>"])
        return f"({self.term(depth - 1)} {operator} {self.term(depth - 1)})"

    def test(self):
        choice = self.random.choice
        left = choice(["{}", "{}", "{}++", "--{}", "(unsigned){}", "(char){}"]).format(
            choice("abc")
        )
        return f"{left} {choice(list(spans.NEGATED))} {self.term(choice([0, 0, 1]))}"

    def statements(self, depth):
        return "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 3)))

    def statement(self, depth):
        choice, name = self.random.choice, self.random.choice("abc")
        simple = [
            lambda: f"{name} = {self.term()};",
            lambda: f"{name} {choice('+-')}= {choice('123')};",
            lambda: f"{choice(['p', 'cells'])}[{self.term(1)}] = 1;",
            lambda: f"if (cells[{choice([name, f'{name} - 1', f'{name} & 7'])}]) a = 0;",
            lambda: choice(["p++;", "p--;", f"p = cells + {self.term(1)};"]),
            lambda: f"if ({self.test()}) {{ BURN goto again; }}",
        ]
        counter = f"{name} = {choice('001')}; {name} {choice(['<', '<=', '!='])} {choice('788b')}"
        nested = [
            lambda: (
                f"if ({self.test()}) {{ {self.statements(depth - 1)} }} else {choice(simple)()}"
            ),
            lambda: f"if ({self.test()} && {self.test()}) {{ {self.statements(depth - 1)} }}",
            lambda: f"while ({self.test()}) {{ BURN {self.statements(depth - 1)} }}",
            lambda: f"for ({counter}; {name}++) {{ BURN {self.statements(depth - 1)} }}",
            lambda: f"for ({counter}; {name}++) {{ BURN cells[{name}] = 1; {choice(simple)()} }}",
        ]
        return choice(simple + nested * 2 * depth)()

    def program(self, count):
        choice = self.random.choice
        text = "long __VERIFIER_nondet_long(void); int fuel = 40;\n"
        text += "#define any() __VERIFIER_nondet_long()\n#define BURN if (!fuel--) return;\n"
        for number in range(count):
            parts = [self.statements(2), self.statements(2)]
            text += f"void f{number}({choice(self.TYPES)} a, {choice(self.TYPES)} b) {{\n"
            text += f"{choice(self.TYPES)} c = 0; int cells[8], *p = cells;\n"
            text += f"{parts[0].replace('goto again', 'goto ahead')}\n"
            label = choice(["ahead:; again:;", "again: while (c < 3) { BURN c++; ahead:; }"])
            text += f"{label} {parts[1]} }}\n"
        masks = ["", " & 7", " % 9", " & 255"]
        calls = (
            f"case {n}: f{n}(any(){choice(masks)}, any(){choice(masks)}); break;"
            for n in range(count)
        )
        return text + f"int main(void) {{ switch (any()) {{ {' '.join(calls)} }} return 0; }}"


@pytest.mark.parametrize("seed", [0])
@pytest.mark.slow
def test_random_programs(tmp_path, seed):
    writer, count = Writer(seed), 12
    program = load(tmp_path, writer.program(count))
    inputs = [(n, *writer.random.choices(EDGES, k=2)) for n in range(count) for _ in range(10)]
    assert len({kind for _, kind in compare_builds(program, tmp_path, inputs)}) >= 3


@pytest.mark.parametrize("signed", [False, True])
def test_every_operator_on_all_spans_of_three_bits(signed):
    limits = Span(-4, 3) if signed else Span(0, 7)
    numbers = range(limits.low, limits.high + 1)
    every = [Span(*ends) for ends in itertools.combinations_with_replacement(numbers, 2)]
    for operator in ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]:
        results = {}
        for x, y in itertools.product(numbers, repeat=2):
            if (operator in "/%" and not y) or (operator in ("<<", ">>") and y not in range(3)):
                continue
            by_c = {"/": "int(x / y)", "%": "x - int(x / y) * y"}.get(operator, f"x {operator} y")
            value = eval(by_c)
            if limits.has(value) or not signed:
                results[x, y] = value if signed else value % 8
        for a, b in itertools.product(every, repeat=2):
            span = spans.binary(operator, a, b, limits)
            assert limits.holds(span)
            assert all(span.has(v) for (x, y), v in results.items() if a.has(x) and b.has(y))
