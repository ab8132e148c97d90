"""The source files of a check, line by line, with what the search found out about each line."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from markupsafe import Markup
from pygments import format as format_tokens
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number, String, Text

from merger.findings.finding import Finding, Frame, Occurrence, Turn
from merger.findings.safe import printable, shortened
from merger.findings.survey import Place
from merger.reports.explain.description import ROLES, Line, Program
from merger.reports.html.formulas import Note
from merger.reports.terminal.excerpt import source_lines

_MOST_LINES, _LONGEST_LINE = 10_000, 300  # so that the page stays small enough to mail
_CONTEXT = 2  # lines on each side of a finding
_SHORT_FILE, _SHORTEST_FOLD, _UNFOLDED = 200, 20, 8  # a fold must save more than it interrupts
_LEXERS = {".c": "c", ".h": "c", ".py": "python"}
_TOKENS = {Comment.Preproc: Keyword, **{kind: kind for kind in (Comment, Keyword, String, Number)}}
"""Those that have a colour. The rest needs no element, which keeps the page small."""


@dataclass(eq=False)
class Row:
    number: int
    gap: int
    """How many lines before it are left out."""
    is_marked: bool
    code: Markup = field(default_factory=Markup)
    roles: Sequence[str] = ()
    branches: int = 0
    missed: list[str] = field(default_factory=list)
    """The conditions of the branches that no path took."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


@dataclass(eq=False)
class File:
    id: str
    name: str
    text: Mapping[int, str]
    places: list[Place] = field(default_factory=list)
    rows: dict[int, Row] = field(default_factory=dict)
    """Those that are shown, in order."""

    @property
    def stretches(self) -> Iterator[tuple[bool, list[Row]]]:
        """Its rows in runs, each after whether it is folded away for having nothing to tell."""
        marked = (number for number, row in self.rows.items() if row.is_marked or row.roles)
        near = {each for number in marked for each in _near(number, _UNFOLDED)}
        for is_near, run in groupby(self.rows.values(), lambda row: row.number in near):
            rows = list(run)
            yield not is_near and len(self.text) > _SHORT_FILE and len(rows) >= _SHORTEST_FOLD, rows

    @property
    def functions(self) -> list[list[Place]]:
        """The branches of each. The first is its first missed one, if it has any."""
        grouped = defaultdict(list)
        for place in sorted(self.places, key=lambda place: place.line):
            grouped[place.function].append(place)
        return [sorted(places, key=lambda place: place.covered) for places in grouped.values()]


class Sources:
    """A file is known by its absolute path, and named as it was first given."""

    def __init__(
        self,
        names: Iterable[str],
        places: Sequence[Place],
        findings: Sequence[Finding],
        program: Program | None,
        notes: Sequence[Note],
    ) -> None:
        cited = [(each.file, each.line) for each in _cited(findings)]
        self._files: dict[str, File] = {}
        for name in dict.fromkeys(chain((f for f, _ in cited), (p.file for p in places), names)):
            if (path := os.path.abspath(name)) not in self._files:
                self._files[path] = File(f"s{len(self._files)}", name, source_lines(name))
        for place in places:
            self._files[os.path.abspath(place.file)].places.append(place)

        pruning = [note.branch.decision for note in notes if note.pruned]
        by_coverage = sorted(places, key=lambda place: not place.covered)
        self._choose([*cited, *pruning, *((place.file, place.line) for place in by_coverage)])
        self.files = [file for file in self._files.values() if file.rows]
        self._namesakes = Counter(os.path.basename(file.name) for file in self.files)
        for file in self.files:
            _colour(file)

        for place in places:
            if row := self.row(place.file, place.line):
                row.branches += 1
                if not place.covered:
                    row.missed.append(_condition(place, program))
        for line, roles in (program.breakpoints if program else {}).items():
            if row := self.row(*line):
                row.roles = [role for role in ROLES if role in roles]
        for finding in findings:
            if row := self.row(finding.file, finding.line):
                row.findings.append(finding)
        for note in notes:
            if row := self.row(*note.branch.decision):
                row.notes.append(note)

    @property
    def lines_left_out(self) -> int:
        return sum(len(file.text) - len(file.rows) for file in self._files.values())

    @property
    def files_left_out(self) -> int:
        return sum(bool(file.text) and not file.rows for file in self._files.values())

    def row(self, name: str, number: int) -> Row | None:
        file = self._files.get(os.path.abspath(name))
        return file.rows.get(number) if file else None

    def anchor(self, name: str, number: int) -> str:
        """Empty if the line is not shown."""
        return f"{self._files[os.path.abspath(name)].id}-{number}" if self.row(name, number) else ""

    def label(self, name: str, number: int) -> str:
        """As short as tells the line from the others."""
        if self.files == [self._files.get(os.path.abspath(name))]:
            return f"line {number}"
        short = os.path.basename(name)
        return f"{name if self._namesakes[short] > 1 else short}:{number}"

    def around(self, name: str, number: int) -> list[Row]:
        return [row for each in _near(number) if (row := self.row(name, each))]

    def _choose(self, marked: Sequence[Line]) -> None:
        """The marked lines, best first, then what lies around them, then the rest. Only source
        files are shown whole, since `#line` can name any file of whoever publishes the page."""
        marks = dict.fromkeys((self._files.get(os.path.abspath(name)), n) for name, n in marked)
        whole = [file for file in self._files.values() if _lexer(file.name)]
        wanted = chain(
            marks,
            ((file, near) for file, number in marks for near in _near(number)),
            ((file, number) for file in whole for number in file.text),
        )
        chosen: dict[tuple[File, int], None] = {}
        for file, number in wanted:
            if len(chosen) == _MOST_LINES:
                break
            if file and number in file.text:
                chosen[file, number] = None
        for file, number in sorted(chosen, key=lambda line: line[1]):
            gap = number - 1 - next(reversed(file.rows), 0)
            file.rows[number] = Row(number, gap, (file, number) in marks)


def _cited(findings: Sequence[Finding]) -> Iterator[Finding | Frame | Occurrence | Turn]:
    yield from findings
    for finding in findings:
        yield from finding.stack
        yield from finding.sequence
        yield from finding.path


def _near(number: int, reach: int = _CONTEXT) -> range:
    return range(number - reach, number + reach + 1)


def _condition(place: Place, program: Program | None) -> str:
    if program and (branch := program.branches.get(place.number)):
        return branch.condition
    return f"the {'true' if place.side else 'false'} side at column {place.column}"


def _lexer(name: str) -> str | None:
    return _LEXERS.get(os.path.splitext(name)[1])


def _colour(file: File) -> None:
    """A comment that opens in a line which is left out loses only its colour."""
    lexer = get_lexer_by_name(_lexer(file.name) or "text", stripnl=False)
    lines = (shortened(file.text[number].expandtabs(4), _LONGEST_LINE) for number in file.rows)
    tokens = (
        (next((plain for kind, plain in _TOKENS.items() if token in kind), Text), value)
        for token, value in lexer.get_tokens("".join(f"{printable(line)}\n" for line in lines))
    )
    html = format_tokens(tokens, HtmlFormatter(nowrap=True))
    for row, line in zip(file.rows.values(), html.split("\n"), strict=False):
        row.code = Markup(line)
