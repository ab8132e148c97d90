"""Measures merger beside the peers that are installed: `python -m benchmarks --help`."""
