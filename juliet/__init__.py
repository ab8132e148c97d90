"""Benchmark suites: their cases, their ground truth, and scoring."""

from juliet.case import Case, Score, SuiteError
from juliet.faults import WRONG_LABELS, wrong_label_of
from juliet.layout import MINI_SUITE, abbreviate, find_cases
from juliet.python import Marked, PythonCase, Returns, find_python_cases
from juliet.sampling import from_each_family, sample

__all__ = [
    "MINI_SUITE",
    "WRONG_LABELS",
    "Case",
    "Marked",
    "PythonCase",
    "Returns",
    "Score",
    "SuiteError",
    "abbreviate",
    "find_cases",
    "find_python_cases",
    "from_each_family",
    "sample",
    "wrong_label_of",
]
