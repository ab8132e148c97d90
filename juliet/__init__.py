"""Benchmark suites: their cases, their ground truth, and scoring."""
