"""What `merger queries` found, as JSON and as text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from merger.checking.report import Report
from merger.database.tables.table import Query, Table
from merger.findings.finding import Finding, Turn
from merger.reports.terminal.diagnostics import candidates, diagnostic
from merger.reports.terminal.layout import Line, abridged, counted, field, line
from merger.reports.terminal.summary import summary

Key = Mapping[str, Any]
_MOST_LINES, _MOST_KEYS, _WIDEST = 61, 9, 120
_HOLDS = ("true", "holds", "goes on")


class Covered(NamedTuple):
    rows: Sequence[Key]
    """The fetched rows that were run along the path. The first is its witness."""
    turns: Sequence[Turn]
    finding: Finding | None


class Unreached(NamedTuple):
    turn: Turn
    reason: str
    is_possible: bool | None
    """Whether a row of the declared types could take it, if that is known."""


@dataclass(frozen=True)
class Outcome:
    report: Report
    table: Table
    paths: Sequence[Covered]
    unreached: Sequence[Unreached]
    witnesses: Mapping[Finding, Key]

    def failing(self, finding: Finding) -> list[Key]:
        """The row in the finding's input comes first."""
        keys = [key for path in self.paths if path.finding is finding for key in path.rows]
        return list({id(key): key for key in (self.witnesses[finding], *keys)}.values())

    def to_json(self) -> dict[str, Any]:
        document = self.report.to_json()
        for finding, written in zip(self.report.findings, document["findings"], strict=True):
            written |= _plain({"row": self.witnesses[finding], "rows": self.failing(finding)})
        document["paths"]["covered"] = len(self.paths)
        witnesses = [
            {
                "row": _plain(path.rows[0]),
                "fails_with": path.finding.kind if path.finding else None,
                "path": [asdict(turn) for turn in path.turns],
            }
            for path in self.paths
        ]
        return document | {
            "database": self.table.database.name,
            "table": self.table.schema.name,
            "queries": [_plain(vars(query)) for query in self.table.queries],
            "rows_fetched": self.table.rows_fetched,
            "estimates": self.table.estimates,
            "witnesses": witnesses,
            "unreached": [
                asdict(each.turn) | {"reason": each.reason, "possible": each.is_possible}
                for each in self.unreached
            ],
        }

    def to_text(self, replays: Sequence[Sequence[str]]) -> list[Line]:
        """`replays` has a command for each finding."""
        table = self.table
        lines = _section("queries", [_query(each) for each in table.queries], "line")
        lines += _section("paths", [_path(each) for each in self.paths], "path")
        lines += _section("unreached", [_unreached(each) for each in self.unreached], "line")
        for finding, replay in zip(self.report.findings, replays, strict=True):
            keys = abridged([_key(key) for key in self.failing(finding)], _MOST_KEYS, "row")
            lines += [*diagnostic(finding, replay)[:-1], *field("fails on", keys), line()]
        asked = f"{len(table.queries):,} {'query' if len(table.queries) == 1 else 'queries'}"
        fetched = f"{counted(table.rows_fetched, 'row')} of {table.schema.name} in {asked}"
        closing = summary(self.report)
        if self.report.complete and not self.report.bounds:
            verdict, found, _ = closing[0].parts
            closing[0] = line(verdict, found, "; every path that a stored row takes was covered")
        lines += candidates(self.report.unconfirmed)
        return [*lines, *closing, *field("fetched", [fetched])]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    if is_number or value is None:
        return value
    return value.hex() if isinstance(value, bytes) else str(value)


def _section(label: str, texts: Sequence[str], noun: str) -> list[Line]:
    return [*field(label, abridged(texts, _MOST_LINES, noun)), line()] if texts else []


def _short(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]} ..."


def _key(key: Key) -> str:
    return _short(", ".join(f"{name} = {_plain(value)!r}" for name, value in key.items()))


def _query(query: Query) -> str:
    start = 0 if query.purpose == "application" else query.sql.find(" WHERE ") + 1
    sql = _short(query.sql[start:])
    used = [(n, v) for n, v in query.parameters.items() if re.search(rf"[:(]{n}\b", sql)]
    values = ", ".join(f"{name} = {_plain(value)!r}" for name, value in used)
    result = counted(query.rows, "row") if query.purpose in ("path", "application") else "probe"
    return f"{result:>7}  {sql}" + (f"  [{_short(values)}]" if values else "")


def _path(path: Covered) -> str:
    parts = []
    for word, side in ("true", True), ("false", False):
        numbers = [str(turn.line) for turn in path.turns if turn.words.endswith(_HOLDS) == side]
        parts += [f"{word} at {', '.join(dict.fromkeys(numbers))}"] if numbers else []
    parts += [f"raises {path.finding.kind}"] if path.finding else []
    return f"{_key(path.rows[0])}: {_short('; '.join(parts)) or 'no decision'}"


def _unreached(each: Unreached) -> str:
    turn = each.turn
    more = {True: ", though a row could", None: "; whether any row could is not known", False: ""}
    return f"{turn.file}:{turn.line}: {turn.words}: {each.reason}{more[each.is_possible]}"
