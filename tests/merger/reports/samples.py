"""Findings and reports that no search had to produce."""

from dataclasses import replace

from merger.checking.report import Branches, Paths, Report, Seconds
from merger.findings.finding import Finding, Frame, Value, Witness

FINDING = Finding(
    kind="out-of-bounds-write",
    cwe=121,
    file="table.c",
    line=20,
    column=5,
    function="store",
    message="index 10 is past the end of `table`, which has 10 elements",
    stack=(Frame("store", "table.c", 20), Frame("main", "main.c", 7)),
    input=Witness(b"10\n", (Value("rand", 1), Value("__VERIFIER_nondet_int", -5))),
    confirmed=True,
    confirmation="by AddressSanitizer on the unmodified source",
)

REPORT = Report(
    findings=(),
    unconfirmed=(),
    incomplete_because=(),
    coverage="error",
    checks=("out-of-bounds-write", "assertion"),
    bounds={"stdin_bytes": 64},
    paths=Paths(completed=5, merged=1200, cut=0),
    branches=Branches(11, 12),
    seconds=Seconds(total=0.9, build=0.5, explore=0.1, solver=0.02, confirm=0.3),
)


def finding(**changes):
    return replace(FINDING, **changes)


def report(**changes):
    return replace(REPORT, **changes)


def plain(lines):
    return "\n".join(line.plain for line in lines)
