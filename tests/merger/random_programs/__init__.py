"""Random C programs with known reachable failures, to show that merging loses none of them."""

import functools

from tests.merger.random_programs.compare import Case
from tests.merger.random_programs.generator import generate
from tests.merger.random_programs.oracle import run_every_input


@functools.cache
def c_case(seed: int, family: str = "states") -> Case:
    program = generate(seed, family)
    runs = run_every_input(program.source, program.stdin_bytes)
    failures = frozenset(run.failure for run in runs if run.failure)
    return Case(program.source, "c", failures, program.stdin_bytes, family == "counters")
