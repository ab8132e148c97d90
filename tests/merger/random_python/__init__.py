"""Random Python programs with known reachable failures, to show that merging loses none."""

from tests.merger.random_programs.compare import Case
from tests.merger.random_python.generator import generate
from tests.merger.random_python.oracle import reachable_failures


def python_case(seed: int, family: str = "states") -> Case:
    source = generate(seed, family)
    return Case(source, "py", reachable_failures(source))
