"""Benchmark suites: their cases, their ground truth, and scoring."""

from juliet.answers import Bug, Marked, Result, Verdict
from juliet.case import Case, Score, SuiteError
from juliet.faults import WRONG_LABELS, wrong_label_of
from juliet.layout import MINI_SUITE, abbreviate, find_cases
from juliet.program import Flags, Program, Skipped
from juliet.python import PythonCase, Returns
from juliet.sampling import from_each_family, sample
from juliet.suite import AnyCase, read_suite

__all__ = [
    "MINI_SUITE",
    "WRONG_LABELS",
    "AnyCase",
    "Bug",
    "Case",
    "Flags",
    "Marked",
    "Program",
    "PythonCase",
    "Result",
    "Returns",
    "Score",
    "Skipped",
    "SuiteError",
    "Verdict",
    "abbreviate",
    "find_cases",
    "from_each_family",
    "read_suite",
    "sample",
    "wrong_label_of",
]
