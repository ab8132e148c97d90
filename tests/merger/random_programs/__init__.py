"""Random C programs with known reachable failures, to show that merging loses none of them."""

from tests.merger.random_programs.compare import differences

__all__ = ["differences"]
