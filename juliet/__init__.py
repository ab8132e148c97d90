"""Benchmark suites: their cases, their ground truth, and scoring."""

from juliet.case import Case, Score, SuiteError
from juliet.layout import MINI_SUITE, abbreviate, find_cases

__all__ = ["MINI_SUITE", "Case", "Score", "SuiteError", "abbreviate", "find_cases"]
