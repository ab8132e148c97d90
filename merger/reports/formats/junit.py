"""JUnit XML, in the dialect that CI servers have in common."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from merger.checking.report import Report
from merger.findings.finding import Finding
from merger.findings.safe import printable, printable_lines
from merger.reports.terminal.diagnostics import diagnostic
from merger.reports.terminal.layout import Line
from merger.reports.terminal.summary import summary

Result = Literal["passed", "failure", "error", "skipped"]
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class Case:
    """Servers track a case from run to run by `group` and `name`."""

    group: str
    name: str
    result: Result = "passed"
    message: str = ""
    details: str = ""
    seconds: float = 0.0
    file: str = ""
    line: int = 0


def junit(name: str, cases: Sequence[Case], facts: Mapping[str, object], output: str = "") -> str:
    """One suite. The text is ASCII, so it is well-formed in any locale."""
    results = Counter[str](case.result for case in cases)
    totals = {"name": name, "tests": len(cases), "time": f"{sum(c.seconds for c in cases):.3f}"}
    totals |= {attribute: results[result] for attribute, result in _COUNTS.items()}
    root = Element("testsuites", _attributes(totals))
    suite = SubElement(root, "testsuite", _attributes(totals))
    properties = SubElement(suite, "properties")
    for key, value in facts.items():
        SubElement(properties, "property", _attributes({"name": key, "value": value}))
    suite.extend(map(_element, cases))
    if output:
        SubElement(suite, "system-out").text = printable_lines(output)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _element(case: Case) -> Element:
    known = {"classname": case.group, "name": case.name, "time": f"{case.seconds:.3f}"}
    place = {"file": case.file, "line": case.line}
    element = Element("testcase", _attributes(known | {k: v for k, v in place.items() if v}))
    if case.result != "passed":
        result = SubElement(element, case.result, _attributes({"message": case.message}))
        result.text = printable_lines(case.details)
    return element


def _attributes(values: Mapping[str, object]) -> dict[str, str]:
    """Each character that XML forbids, even as a reference, is one that `printable` spells out."""
    return {key: printable(str(value)) for key, value in values.items()}


def check_junit(report: Report, targets: Sequence[str], replays: Sequence[Sequence[str]]) -> str:
    """`replays` has a command, or none, for each finding."""
    name = " ".join(targets)
    facts = {"verdict": report.verdict, "coverage": report.coverage, **report.bounds}
    cases = list(_cases(report, name, replays))
    return junit(f"merger check {name}", cases, facts, _text(summary(report)))


def _cases(report: Report, group: str, replays: Sequence[Sequence[str]]) -> Iterator[Case]:
    def case(finding: Finding, result: Result, message: str, replay: Sequence[str] = ()) -> Case:
        what = f"{finding.kind} of {finding.rule}" if finding.rule else finding.kind
        name = f"{what} at {finding.file}:{finding.line}"
        details = _text(diagnostic(finding, replay))
        return Case(group, name, result, message, details, file=finding.file, line=finding.line)

    for finding, replay in zip(report.findings, replays, strict=True):
        yield case(finding, "failure", finding.message or finding.kind, replay)
    for finding in report.unconfirmed:
        yield case(finding, "skipped", f"unconfirmed: {finding.confirmation}")
    for finding in report.suppressed:
        yield case(finding, "skipped", "suppressed by a comment")
    reasons = report.incomplete_because
    result: Result = "skipped" if reasons else "passed"
    message, details = "".join(reasons[:1]), "\n".join(reasons)
    yield Case(group, "the search is exhaustive", result, message, details, report.seconds.total)


def _text(lines: Sequence[Line]) -> str:
    return "\n".join(line.plain for line in lines).rstrip()
