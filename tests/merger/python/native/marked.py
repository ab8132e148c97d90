"""The programs of these tests, in which a line that fails ends with the exception's name."""

import re
from functools import cache
from pathlib import Path

import merger

PROGRAMS = Path(__file__).parent / "programs"


@cache
def check(target, **options):
    return merger.check(str(PROGRAMS / target), merger.Options(**{"time_limit": 600} | options))


def marked(name):
    lines = enumerate((PROGRAMS / name).read_text().splitlines(), 1)
    return [(n, found[1]) for n, line in lines if (found := re.search(r"# (\w+Error)$", line))]


def found(report):
    return [(finding.line, finding.kind) for finding in report.findings]


def codes(report):
    return {finding.stack[-1].function: finding.input.code for finding in report.findings}


def verdicts(report):
    return {entry.name: entry.verdict for entry in report.entries}
