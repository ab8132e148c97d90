"""The tables of the comparison."""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import coverage

from benchmarks.packages.runs import TOOLS, Record
from benchmarks.packages.subjects import Subject
from benchmarks.tables import Cell, Table, ratio

WHOLE = "whole"
_PEERS = TOOLS[1:]
_OF_A_WRONG_TYPE = "TypeError", "AttributeError"
_MOST_CHARS = 160

Key = tuple[str, str, int]


@dataclass(frozen=True)
class Measured:
    subject: Subject
    runs: Mapping[str, Record]
    """By tool, and under `WHOLE` the check of the whole package."""

    def crashes(self, tool: str) -> dict[Key, Record]:
        return {
            self.key_of(crash): crash | {"entry": each["entry"][1]}
            for each in self.runs[tool]["measures"]
            for crash in each["crashes"]
        }

    def reported(self) -> dict[Key, Record]:
        """By merger on the sample. One that counts comes before a doubtful one."""
        found = [it for each in self.runs["merger"]["reports"] for it in each["findings"]]
        return {self.key_of(it): it for it in sorted(found, key=lambda it: not it["doubt"])}

    def key_of(self, crash: Record) -> Key:
        return crash["kind"], crash["file"].removeprefix(f"{self.subject.site}/"), crash["line"]

    def verdict_on(self, key: Key) -> str:
        if not (finding := self.reported().get(key)):
            return "missed"
        return "doubtful" if finding["doubt"] else "found"


def tables(measured: Sequence[Measured]) -> list[Table]:
    packages = [each for each in measured if not each.subject.bug]
    bugs = [each for each in measured if each.subject.bug]
    compared = [each for each in packages if each.runs.keys() >= set(TOOLS)]
    checked = [each for each in packages if WHOLE in each.runs]
    made = [
        _entries(checked),
        _branches(compared),
        _crashes(compared),
        _misses(compared),
        _findings(packages),
        _tests(checked),
        _bugs([each for each in bugs if each.runs.keys() >= set(TOOLS)]),
    ]
    return [table for table in made if table.rows]


def _totalled(rows: list[list[Cell]]) -> list[list[Cell]]:
    columns = list(zip(*rows, strict=True))[1:]
    sums: list[Cell] = [sum(n for n in column if isinstance(n, int)) for column in columns]
    return [*rows, ["total", *sums]] if rows else []


def _entries(measured: Sequence[Measured]) -> Table:
    endings = "clean", "bugs", "doubtful", "incomplete", "not started", "refused"
    rows: list[list[Cell]] = []
    for each in measured:
        report = each.runs[WHOLE]["report"]
        counts = Counter(entry["verdict"] for entry in report["entries"])
        failed, later = len(report["unimported"]), len(each.runs[WHOLE]["refused later"])
        counts.update({"refused": later, "not started": -later})
        rows.append([each.subject.key, failed, counts.total(), *(counts[it] for it in endings)])
    rows = _totalled(rows)
    for row in rows:
        total, *_, refused = (cell for cell in row[2:] if isinstance(cell, int))
        row.append(ratio(100 * refused, total))
    headings = "package", "modules not imported", "entries", *endings, "% refused"
    return Table("entries", "All public entries, in one check of each package", headings, rows)


def _branches(measured: Sequence[Measured]) -> Table:
    rows: list[list[Cell]] = []
    for each in measured:
        counts = [_covered(each.runs[tool]["measures"]) for tool in TOOLS]
        size, is_ahead = each.runs["merger"]["sample"], counts[0] > max(counts[1:])
        spent = round(sum(it["seconds"] for it in each.runs["merger"]["reports"]))
        alone = _covered(each.runs["merger"]["last calls"])
        strict = alone, int(alone > max(counts[1:]))
        rows.append([each.subject.key, size, *counts, int(is_ahead), *strict, spent])
    headings = (
        "package",
        "entries",
        *TOOLS,
        "merger is ahead",
        "merger, last call only",
        "still ahead",
        "merger's seconds",
    )
    return Table("branches", "Branches covered from the sampled entries", headings, _totalled(rows))


def _covered(measures: Sequence[Record]) -> int:
    measuring = coverage.Coverage(data_file=None, branch=True, config_file=False)
    measuring.set_option("report:exclude_lines", [])
    measuring.set_option("report:partial_branches", [])
    data = measuring.get_data()
    for each in measures:
        data.add_arcs({file: list(map(tuple, arcs)) for file, arcs in each["arcs"].items() if arcs})
    if not data.measured_files():
        return 0
    with tempfile.NamedTemporaryFile() as file:
        measuring.json_report(outfile=file.name)
        return int(json.loads(Path(file.name).read_text())["totals"]["covered_branches"])


def _of_peers(each: Measured) -> dict[Key, Record]:
    return {key: crash for tool in _PEERS for key, crash in each.crashes(tool).items()}


def _crashes(measured: Sequence[Measured]) -> Table:
    rows: list[list[Cell]] = []
    for each in measured:
        row: list[Cell] = [each.subject.key, len(each.reported())]
        row += (len(each.crashes(tool)) for tool in _PEERS)
        for is_of_type in False, True:
            keys = [key for key in _of_peers(each) if (key[0] in _OF_A_WRONG_TYPE) == is_of_type]
            row += len(keys), sum(each.verdict_on(key) == "missed" for key in keys)
        rows.append(row)
    headings = (
        *("package", *TOOLS, "either peer, other kinds", "of these, merger missed"),
        *("either peer, TypeError or AttributeError", "of those, merger missed"),
    )
    return Table("crashes", "Distinct crashes from the sampled entries", headings, _totalled(rows))


def _misses(measured: Sequence[Measured]) -> Table:
    rows = [
        [
            *(each.subject.name, crash["entry"], key[0], f"{key[1]}:{key[2]}"),
            " and ".join(tool for tool in _PEERS if key in each.crashes(tool)),
            *(_brief(crash.get(part, "")) for part in ("message", "input")),
        ]
        for each in measured
        for key, crash in sorted(_of_peers(each).items())
        if each.verdict_on(key) == "missed"
    ]
    headings = "package", "entry", "kind", "place", "found by", "message", "input"
    return Table("misses", "Crashes that a peer found and merger did not", headings, rows)


def _findings(measured: Sequence[Measured]) -> Table:
    headings = "package", "kind", "place", "message", "input", "doubt"
    rows = sorted(_finding_rows(measured), key=lambda row: bool(row[-1]))
    return Table("findings", "merger's findings, then its doubtful candidates", headings, rows)


def _finding_rows(measured: Sequence[Measured]) -> Iterator[list[Cell]]:
    for each in measured:
        report = each.runs.get(WHOLE, {}).get("report", {})
        found = [*report.get("doubtful", ()), *report.get("findings", ())]
        found += each.reported().values() if "merger" in each.runs else ()
        distinct = {each.key_of(it): it for it in sorted(found, key=lambda it: not it["doubt"])}
        for (kind, file, line), it in sorted(distinct.items(), key=lambda pair: pair[0][1:]):
            texts = it["message"], it["input"]["code"], it["doubt"]
            yield [each.subject.name, kind, f"{file}:{line}", *map(_brief, texts)]


def _brief(text: str) -> str:
    text = "; ".join(text.splitlines())
    return text if len(text) <= _MOST_CHARS else f"{text[: _MOST_CHARS - 3]}..."


def _tests(measured: Sequence[Measured]) -> Table:
    rows: list[list[Cell]] = []
    for each in measured:
        runs, counts = each.runs[WHOLE]["tests"], Counter[str]()
        for name in runs[0] if runs else ():
            outcomes = {run[name] for run in runs}
            if name.startswith("test_bug_"):
                counts["bug" if outcomes == {"FAILED"} else "lost"] += 1
            elif outcomes <= {"XFAIL", "XPASS"}:
                counts["marked"] += 1
            else:
                counts["passed" if outcomes == {"PASSED"} else "failed"] += 1
        rows.append([each.subject.key, *(counts[it] for it in _TEST_COLUMNS)])
    headings = "package", *_TEST_COLUMNS.values()
    return Table("tests", "Emitted tests, under two hash seeds", headings, _totalled(rows))


_TEST_COLUMNS = {
    "passed": "passed twice",
    "marked": "marked xfail",
    "failed": "failed",
    "bug": "tests of findings that failed twice, as they should",
    "lost": "tests of findings that did not",
}


def _bugs(measured: Sequence[Measured]) -> Table:
    rows: list[list[Cell]] = []
    for each in measured:
        bug = each.subject.bug
        assert bug
        key = bug.kind, bug.file, bug.line
        peers = ["found" if key in each.crashes(tool) else "missed" for tool in _PEERS]
        rows.append(
            [each.subject.key, bug.entry, bug.kind, bug.source, each.verdict_on(key), *peers]
        )
    if rows:
        found = (column.count("found") for column in list(zip(*rows, strict=True))[4:])
        rows.append(["found", None, None, None, *found])
    return Table("bugs", "Published bugs", ("release", "entry", "kind", "source", *TOOLS), rows)
