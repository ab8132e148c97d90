"""Operators, formats, keys and the order of sets, from source to verdict."""

import shutil
from pathlib import Path

import pytest

from merger import Options, check

PROGRAMS = Path(__file__).parent / "programs"

COMPARISON = """
import random
from operands import FUNCTIONS, MAKERS, OPERATIONS, UNUSUAL, outcome

pick = random.Random(0).choice
CASES = [(pick(OPERATIONS), pick(MAKERS), pick(MAKERS)) for _ in range(60)]
CASES += [(function, make) for function in FUNCTIONS for make in UNUSUAL]
ROWS = [(case, repr(outcome(*case))) for case in CASES]  # an import is not traced

def same():
    for case, expected in ROWS:
        if repr(outcome(*case)) != expected:
            assert False
"""


def test_the_tracers_operators_give_what_cpythons_do(tmp_path):
    shutil.copy(PROGRAMS / "operands.py", tmp_path)
    (tmp_path / "compared.py").write_text(COMPARISON)
    report = check(f"{tmp_path}/compared.py:same", Options(time_limit=600, coverage="path"))
    assert (report.findings, report.unconfirmed) == ((), ())
    assert [reason for reason in report.incomplete_because if "fixed" not in reason] == []
    assert report.paths.completed


@pytest.mark.parametrize("name", ["operators.py", "histories.py"])
def test_each_marked_line_has_its_finding_or_its_gap_and_no_other_line_has_any(name):
    path = PROGRAMS / name
    report = check(path, Options(time_limit=600, max_length=2, no_native=True))
    lines = enumerate(path.read_text().splitlines(), 1)
    marks = [(at, word) for at, text in lines for word in text.partition("  # ends: ")[2].split()]
    gaps = {int(reason.split(":")[1]) for reason in report.incomplete_because}
    found = [(each.line, each.kind) for each in report.findings]
    assert sorted(found + [(at, "gap") for at in gaps]) == sorted(marks)
