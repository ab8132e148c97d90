"""A test suite in the XML exchange format of Test-Comp, version 1.1."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.saved import write_atomically
from merger.findings.finding import Witness
from merger.findings.safe import printable
from merger.frontend.source import InputError
from merger.reports.formats.suite import keep

FOLDER = "test-suite"

_MARK = "<!-- Written by merger, whose next check replaces it. -->"
_GOAL = "COVER( init({}()), FQL(COVER EDGES(@DECISIONEDGE)) )"


def prepare(folder: Path, sources: Sequence[str]) -> None:
    """Refuses what would fail after the search."""
    if len(sources) > 1 or sources[0].lower().endswith(".json"):
        raise InputError("--test-comp takes one C file, since the format names only one")
    metadata = folder / FOLDER / "metadata.xml"
    if (metadata.exists() or metadata.is_symlink()) and not _is_ours(metadata):
        raise InputError(f"{metadata} was not written by merger; give --out another folder")


def write(report: Report, source: str, options: Options, folder: Path) -> int:
    """Replaces an earlier suite, and returns the number of test cases. Raises OSError."""
    prepare(folder, [source])
    suite = folder / FOLDER
    suite.mkdir(exist_ok=True)
    cases = {_inputs(witness): False for witness in report.inputs}
    for finding in report.findings:
        inputs = _inputs(finding.input)
        cases[inputs] = cases.get(inputs, False) or finding.kind == "assertion"
    written = {suite / "metadata.xml"}
    for inputs, covers_error in cases.items():
        elements = [("input", value) for value in inputs]
        text = _document("testcase", ' coversError="true"' * covers_error, elements)
        written.add(keep(suite, text.encode(), suffix=".xml"))
    metadata = [
        ("sourcecodelang", "C"),
        ("producer", "merger"),
        ("specification", _GOAL.format(options.entry)),
        ("programfile", source),
        ("programhash", hashlib.sha256(Path(source).read_bytes()).hexdigest()),
        ("entryfunction", options.entry),
        ("architecture", "64bit"),
        ("creationtime", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")),
    ]
    write_atomically(suite / "metadata.xml", _document("test-metadata", "", metadata))
    for old in set(suite.glob("*.xml")) - written:
        if _is_ours(old):
            old.unlink()
    return len(cases)


def _inputs(witness: Witness) -> tuple[str, ...]:
    """The format has no place for any other source."""
    values = (value for value in witness.values if value.source.startswith("__VERIFIER_nondet_"))
    return tuple(str(value.value) for value in values)


def _document(root: str, attributes: str, elements: Sequence[tuple[str, str]]) -> str:
    """Validators tell the two kinds of file apart by their second lines."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8" standalone="no"?>',
        f'<!DOCTYPE {root} PUBLIC "+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN" '
        f'"https://sosy-lab.org/test-format/{root}-1.1.dtd">',
        _MARK,
        f"<{root}{attributes}>",
        *(f"  <{name}>{escape(printable(text))}</{name}>" for name, text in elements),
        f"</{root}>\n",
    ]
    return "\n".join(lines)


def _is_ours(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return _MARK.encode() in file.read(512)
    except OSError:
        return False
