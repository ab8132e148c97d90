"""Merging loses nothing on random programs, and the test that says so can be trusted."""

from dataclasses import replace

import pytest

from merger.checking.report import Branches, Paths, Report, Seconds
from merger.findings.finding import Finding, Witness
from tests.merger.random_programs import c_case
from tests.merger.random_programs.compare import FAMILIES, Setting, compare, differences
from tests.merger.random_programs.generator import generate
from tests.merger.random_programs.oracle import TooManyRuns, run_every_input

SEEDS = range(8)


@pytest.mark.parametrize("family", FAMILIES[:2])
@pytest.mark.parametrize("seed", [2, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 1))])
def test_every_level_and_interpolation_agrees_with_the_native_runs(seed, family):
    assert differences(c_case(seed, family)) == []


def test_stepping_agrees_with_the_native_runs():
    assert differences(c_case(SEEDS[0]), ["error"], ["auto"], step=True) == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_the_sanitizers_see_the_failures_that_the_generator_intended(seed):
    assert c_case(seed).failures == generate(seed).intended


@pytest.mark.slow
def test_most_programs_have_reachable_and_unreachable_failures():
    mixed = [seed for seed in SEEDS if set() < c_case(seed).failures < generate(seed).sites]
    assert len(mixed) > len(SEEDS) / 2


def test_a_seed_always_gives_the_same_program():
    assert generate.__wrapped__(SEEDS[0]) == generate(SEEDS[0])


def native_runs(*statements, stdin_bytes=0):
    """The first statement is on line 2."""
    headers = "".join(f"#include <{name}.h>\n" for name in ("assert", "stdio", "stdlib", "string"))
    source = "\n".join([f"{headers}#line 1\nint table[2]; int main(void) {{", *statements, "}"])
    return run_every_input(source, stdin_bytes)


def test_the_oracle_names_each_failure_and_ends_the_run_there():
    runs = native_runs(
        "int n = pick(9), local[2] = {0}, *none = 0, *heap = malloc(8), x;",
        "assert(n != 0);",
        "x = 6 / (n > 1);",
        "if (n <= 2) x = *none;",
        "if (n <= 3) x = local[n - 1];",
        "if (n <= 4) table[n - 2] = 1;",
        "if (n <= 5) memset(heap, 0, 2 * n);",
        "free(heap); if (n <= 6) *heap = 1;",
        "__VERIFIER_assume(n == 8);",
        "assert(n != 7);",
    )
    assert [run.failure for run in runs] == [
        (3, "assertion"),
        (4, "division-by-zero"),
        (5, "null-dereference"),
        (6, "out-of-bounds-read"),
        (7, "out-of-bounds-write"),
        (8, "out-of-bounds-write"),
        (9, "use-after-free"),
        None,
        None,
    ]


def test_the_oracle_tries_every_stdin_up_to_the_bound():
    count = "int n = 0; while (getchar() != EOF) n++;"
    runs = native_runs(count, "assert(getchar() == EOF);", "probe(0, n, 0);", stdin_bytes=2)
    assert sorted(run.probes[0][1] for run in runs) == [0] + [1] * 3 + [2] * 9
    assert len({run.path for run in runs}) == 3


def test_the_oracle_ends_an_endless_loop_when_its_states_repeat():
    loop = "for (unsigned char n = 0;; n += pick(2) * 32) { seen(n);"
    runs = native_runs(loop, "assert(n != 1);", "assert(n != 224); }")
    assert {run.failure for run in runs} == {None, (4, "assertion")}


def test_the_oracle_refuses_other_undefined_behaviour():
    with pytest.raises(RuntimeError, match="unintended fault at line 2"):
        native_runs("int n = 2147483647; n += (int)pick(2);")


def test_the_oracle_refuses_to_leave_inputs_out():
    with pytest.raises(TooManyRuns):
        run_every_input("int main(void) { pick(30); pick(30); }", 0, sanitize=False)


def finding(line):
    place = {"file": "a.c", "line": line, "column": 1, "function": "main", "stack": ()}
    proof = {"input": Witness(), "confirmed": True, "confirmation": ""}
    return Finding(kind="assertion", cwe=617, message="", **place, **proof)


RIGHT = Report(
    findings=(finding(5),),
    unconfirmed=(),
    incomplete_because=(),
    coverage="path",
    checks=(),
    bounds={},
    paths=Paths(4),
    branches=Branches(2, 4, frozenset({0, 1})),
    seconds=Seconds(),
)


@pytest.mark.parametrize(
    ("level", "change", "complaint"),
    [
        ("error", {}, None),
        ("error", {"findings": ()}, "missed assertion at line 5"),
        ("context", {"incomplete_because": ("a cut",)}, "incomplete: a cut"),
        ("error", {"unconfirmed": (finding(6),)}, "unconfirmed assertion at line 6"),
        ("error", {"paths": Paths(3, merged=2)}, "5 paths"),
        ("branch", {"findings": (), "incomplete_because": ("a merge",)}, None),
        ("branch", {"findings": (finding(6),)}, "false assertion at line 6"),
        ("branch", {"branches": Branches(1, 4, frozenset({0}))}, "branches [1]"),
        ("branch", {"branches": Branches(3, 4, frozenset({0, 1, 3}))}, "branches [3]"),
    ],
)
def test_each_broken_promise_is_a_difference(level, change, complaint):
    by_setting = {Setting(level): replace(RIGHT, **change), Setting("path"): RIGHT}
    problems = compare(frozenset({(5, "assertion")}), by_setting)
    assert len(problems) == (complaint is not None)
    assert all(problem.startswith(f"{Setting(level)}: {complaint}") for problem in problems)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", [2, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 4, 5))])
def test_joining_agrees_with_the_native_runs(seed, family):
    assert differences(c_case(seed, family), ["error"], ["auto"], join="always") == []
