"""Prints all that some checks ask and find, in a process whose heap and clock are disturbed.

usage: python -m tests.merger.repeating DISTURBANCE TARGET...
"""

import dataclasses
import itertools
import random
import sys
import time
import types

import merger
from merger.solver import solver
from merger.terms.term import parts_of


def scatter_the_heap(chance):
    """Leaves holes of every small size, which later objects fill in a random order."""
    blocks = [bytes(chance.randrange(480)) for _ in range(100_000)]
    chance.shuffle(blocks)
    return blocks[::2]


def shake_the_clock(step):
    """The seconds that are left for z3 then differ from one query to the next."""
    errors = itertools.cycle((0, 0, step, step))
    solver.time = types.SimpleNamespace(monotonic=lambda: time.monotonic() + next(errors))


def print_queries():
    solve = solver.Solver.solve

    def printing(self, constraints, *effort):
        constraints = list(constraints)
        answer, parts = solve(self, constraints, *effort), parts_of(constraints)
        print([part.value if part.is_constant else part.op for part in parts])
        print([answer.get(part) for part in parts] if isinstance(answer, dict) else answer)
        return answer

    solver.Solver.solve = printing


def main(disturbance, targets):
    kept = scatter_the_heap(random.Random(disturbance))
    shake_the_clock(5 * disturbance)
    print_queries()
    for target in targets:
        report = merger.check(target, merger.Options(max_paths=30, time_limit=300))
        print(dataclasses.replace(report, seconds=None))
    kept.clear()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
