"""Benchmark suites: their cases, their ground truth, and scoring."""

from juliet.case import Case, Score, SuiteError
from juliet.layout import MINI_SUITE, abbreviate, find_cases
from juliet.python import Marked, PythonCase, Returns, find_python_cases

__all__ = [
    "MINI_SUITE",
    "Case",
    "Marked",
    "PythonCase",
    "Returns",
    "Score",
    "SuiteError",
    "abbreviate",
    "find_cases",
    "find_python_cases",
]
