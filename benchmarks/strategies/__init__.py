"""Branch coverage over time under each search strategy: `python -m benchmarks.strategies`."""
