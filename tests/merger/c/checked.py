"""Checks C text that states its own answer: `// bug: KIND` on each line with a finding."""

import re
from pathlib import Path

from merger import Options, check

HEADERS = "assert ctype limits stdint stdio stdlib string time unistd"
PRELUDE = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())


def report_on(folder, text, name="main.c", **options):
    path = Path(folder, name)
    path.write_text(PRELUDE + text)
    return check([path], Options(**options))


def marked(text):
    """What follows `// bug: ` on each line that has it, by the line's number."""
    lines = enumerate((PRELUDE + text).splitlines(), 1)
    return {number: mark[1] for number, line in lines if (mark := re.search("// bug: (.*)", line))}


def assert_findings(report, text):
    expected = [(line, mark.split()[0]) for line, mark in marked(text).items()]
    found = [(found.line, found.kind) for found in report.findings]
    assert found == expected, (found, expected, report.incomplete_because)


def exactly(folder, text, **options):
    """The search is exhaustive, and finds the marked bugs and no others."""
    report = report_on(folder, text, **options)
    assert report.complete, report.incomplete_because
    assert_findings(report, text)
    return report


def incomplete(folder, text, *reasons, **options):
    """The marked bugs are found, and the report gives each of `reasons`."""
    report = report_on(folder, text, **options)
    for reason in reasons:
        assert any(reason in given for given in report.incomplete_because), (
            report.incomplete_because
        )
    assert_findings(report, text)
    return report
