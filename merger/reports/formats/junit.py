"""JUnit XML, in the dialect that CI servers have in common."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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


def case(
    group: str, name: str, result: Result, message: str, details: str, seconds: float = 0
) -> Element:
    """Servers track a case from run to run by `group` and `name`."""
    element = Element("testcase", _attributes(classname=group, name=name, time=f"{seconds:.3f}"))
    if result != "passed":
        SubElement(element, result, _attributes(message=message)).text = printable_lines(details)
    return element


def junit(
    name: str, cases: Sequence[Element], facts: Mapping[str, object], output: str = ""
) -> str:
    """One suite. The text is ASCII, so it is well-formed in any locale."""
    results = Counter(result.tag for each in cases for result in each)
    seconds = sum(float(each.attrib["time"]) for each in cases)
    counts = {attribute: results[result] for attribute, result in _COUNTS.items()}
    totals = _attributes(name=name, tests=len(cases), time=f"{seconds:.3f}", **counts)
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    properties = SubElement(suite, "properties")
    for key, value in facts.items():
        SubElement(properties, "property", _attributes(name=key, value=value))
    suite.extend(cases)
    if output:
        SubElement(suite, "system-out").text = printable_lines(output)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _attributes(**values: object) -> dict[str, str]:
    """Each character that XML forbids, even as a reference, is one that `printable` spells out."""
    return {key: printable(str(value)) for key, value in values.items()}


def check_junit(report: Report, targets: Sequence[str], replays: Sequence[Sequence[str]]) -> str:
    """`replays` has a command, or none, for each finding."""
    name = " ".join(targets)
    facts = {"verdict": report.verdict, "coverage": report.coverage, **report.bounds}
    cases = list(_cases(report, name, replays))
    return junit(f"merger check {name}", cases, facts, _text(summary(report)))


def _cases(report: Report, group: str, replays: Sequence[Sequence[str]]) -> Iterator[Element]:
    def of(finding: Finding, result: Result, message: str, replay: Sequence[str] = ()) -> Element:
        what = f"{finding.kind} of {finding.rule}" if finding.rule else finding.kind
        name = f"{what} at {finding.file}:{finding.line}"
        element = case(group, name, result, message, _text(diagnostic(finding, replay)))
        element.attrib |= _attributes(file=finding.file, line=finding.line)
        return element

    for finding, replay in zip(report.findings, replays, strict=True):
        yield of(finding, "failure", finding.message or finding.kind, replay)
    for finding in report.unproved:
        yield of(finding, "skipped", f"unproved: {finding.unproved}")
    for finding in report.doubtful:
        yield of(finding, "skipped", f"doubtful: {finding.doubt}")
    for finding in report.unconfirmed:
        yield of(finding, "skipped", f"unconfirmed: {finding.confirmation}")
    for finding in report.suppressed:
        yield of(finding, "skipped", "suppressed by a comment")
    reasons = report.incomplete_because
    result: Result = "skipped" if reasons else "passed"
    message, details = "".join(reasons[:1]), "\n".join(reasons)
    yield case(group, "the search is exhaustive", result, message, details, report.seconds.total)


def _text(lines: Sequence[Line]) -> str:
    return "\n".join(line.plain for line in lines).rstrip()
