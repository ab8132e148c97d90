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


def find_python_cases(folder):  # type: ignore[no-untyped-def]
    """Until `merger bench` takes its cases from `read_suite`."""
    from types import SimpleNamespace

    suite = read_suite(folder, SimpleNamespace(cwes={}, flags=lambda *_: Flags()))
    return [case for case in suite.cases if case.in_python], [s.name for s in suite.skipped]
