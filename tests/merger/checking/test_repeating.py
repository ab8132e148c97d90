"""The same check twice asks the same queries and gives the same report."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from merger.engine.cells import Aim, Cell, Stretch, Version
from merger.engine.merging.guards import Core, Guards
from merger.engine.merging.preconditions import Preconditions
from merger.engine.state import State
from merger.engine.tree import Node
from merger.solver.solver import Solver
from merger.terms.term import TRUE, constant

C = """
#include <assert.h>
#include <stdlib.h>
int main(void) {
    unsigned slots[6] = {0}, at = 0;
    for (int i = 0; i < 6; i++)
        slots[i] = rand();
    if (rand() > 0)
        at = 1;
    if (rand() > 0)
        at += 2;
    slots[at] = rand();
    unsigned sum = slots[0] + slots[1] + slots[2] + slots[3] + slots[4] + slots[5];
    if (slots[0] > slots[1] && slots[1] > slots[2] && slots[2] > slots[3])
        assert(slots[0] > slots[3]);
    if (sum > 1000 && (slots[4] ^ slots[5]) > 77)
        assert(slots[4] + slots[1] != 4321);
    return 0;
}
"""

PYTHON = """
def target(a: int, b: int, c: int, name: str) -> int:
    stock = {"a": a, "b": b, "c": c}
    if a + b > 100 and b + 2 * c < -7:
        stock["a"] -= c
    if a - c > 31 and len(name) > 2 and name[0] > name[1]:
        stock["b"] += ord(name[2])
    return 1000 // (3 * stock["a"] - 5 * stock["b"] + c - 1234)
"""


@pytest.mark.slow
def test_addresses_hash_seeds_and_the_clock_change_nothing(tmp_path):
    (c := tmp_path / "slots.c").write_text(C)
    (python := tmp_path / "stock.py").write_text(PYTHON)
    first, second = (
        subprocess.run(
            [sys.executable, "-m", "tests.merger.repeating", str(number), c, python],
            cwd=Path(__file__).parents[3],
            env=os.environ | {"PYTHONHASHSEED": str(number)},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout
        for number in (0, 1)
    )
    assert "kind='assertion'" in first and "kind='ZeroDivisionError'" in first
    assert first.splitlines() == second.splitlines()


def test_an_aimed_write_meets_the_versions_of_a_core_oldest_first():
    node, solver, zero, met = Node(None), Solver(), constant(0, 8), []
    origin, ages = Cell("size", zero), random.Random(0).sample(range(20), 20)
    needs = frozenset(Version(Cell(str(age), zero, origin), zero, Stretch(), age) for age in ages)
    node.stretch.aims.append(Aim(origin, lambda cell: met.append(int(cell.name)) or TRUE))
    interpolation = Preconditions(
        State(node, solver.value_sets), solver, lambda: None, premises=False
    )
    interpolation.undo_assignments(Guards(cores={Core(needs, needs, frozenset()): 1}), 1)
    assert met == sorted(ages)
