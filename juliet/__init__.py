"""Benchmark suites: their cases, their ground truth, and scoring."""

from merger.juliet.case import Case, Score, SuiteError
from merger.juliet.expected import Bug, Marked, Result, Verdict
from merger.juliet.faults import WRONG_LABELS, wrong_label_of
from merger.juliet.layout import MINI_SUITE, abbreviate, find_cases
from merger.juliet.program import Flags, Program, Skipped
from merger.juliet.python import PythonCase, Returns
from merger.juliet.sampling import from_each_family, sample
from merger.juliet.suite import AnyCase, read_suite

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
