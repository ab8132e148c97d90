"""Merging loses nothing on random Python programs, and the test that says so can be trusted."""

import textwrap

import pytest

from tests.merger.random_programs.compare import differences
from tests.merger.random_python import python_case
from tests.merger.random_python.generator import generate
from tests.merger.random_python.library import LIBRARY
from tests.merger.random_python.oracle import reachable_failures, signature
from tests.merger.random_python.states import COUNTERS, STATES

SEEDS = range(8)


@pytest.mark.parametrize("family", [pytest.param("states", marks=pytest.mark.slow), "counters"])
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 2))])
def test_every_level_and_interpolation_agrees_with_the_plain_runs(seed, family):
    assert differences(python_case(seed, family)) == []


def test_stepping_agrees_with_the_plain_runs():
    assert differences(python_case(SEEDS[0]), ["error"], ["auto"], step=True) == []


def test_a_seed_always_gives_the_same_program():
    assert generate.__wrapped__(SEEDS[0]) == generate(SEEDS[0])


def test_most_programs_have_reachable_and_unreachable_assertions():
    def is_mixed(source):
        failing = sum(kind == "AssertionError" for _, kind in reachable_failures(source))
        return 0 < failing < source.count("assert ")

    assert sum(is_mixed(generate(seed)) for seed in SEEDS) > len(SEEDS) / 2


def failures(*statements, module="", parameter=""):
    """`module` comes first, and then two lines before the statements."""
    body = textwrap.indent("\n".join(statements), "    ")
    return reachable_failures(f"{module}\n{signature(parameter)}\n{body}\n")


def test_the_oracle_names_the_innermost_line_and_starts_afresh():
    assert failures(
        "seen.append(1); assert len(seen) == 1",
        "if a:\n    raise KeyError",
        "assert not a",
        "assert not (b and c and m == 2 and n)",
        "invert(m)",
        module="seen = []\ndef invert(x):\n    return 1 // x",
    ) == {(10, "AssertionError"), (3, "ZeroDivisionError")}


@pytest.mark.parametrize("state", STATES + COUNTERS + LIBRARY, ids=lambda state: state.readings[0])
def test_only_hazards_can_fail(state):
    readings = [f"assert type({reading}) is int" for reading in state.readings]
    for change in state.changes:
        change = change.replace("{k}", "2").replace("{v}", "m")
        statements = state.setup, change, change, *readings
        assert not failures(*statements, module=state.module, parameter=state.parameter)


def test_the_oracle_passes_one_object_twice():
    assert failures("assert first is not second", "assert first is second", parameter="list") == {
        (4, "AssertionError"),
        (5, "AssertionError"),
    }


@pytest.mark.slow
def test_the_default_settings_lose_nothing():
    assert differences(python_case(SEEDS[3]), ["error"], ["auto"]) == []


@pytest.mark.parametrize("family", ["counters", "sequences"])
@pytest.mark.parametrize("seed", [2, 3, *(pytest.param(n, marks=pytest.mark.slow) for n in (4, 5))])
def test_joining_agrees_with_the_plain_runs(seed, family):
    assert differences(python_case(seed, family), ["error"], ["auto"], join="always") == []
