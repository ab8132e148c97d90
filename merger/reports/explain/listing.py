"""The source, with breakpoint locations in the gutter and merge formulas at the side."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

from rich.cells import cell_len

from merger.findings.safe import printable, shortened
from merger.reports.explain.description import ROLES, Line, Program
from merger.reports.explain.snapshot import Record, preorder
from merger.reports.explain.wording import Wording, Written, first_few, glossary
from merger.reports.terminal.excerpt import source_lines
from merger.reports.terminal.layout import counted

_MOST_FORMULAS, _WIDEST_COLUMN, _LONGEST_LINE = 4, 48, 160  # so that the source stays readable
_LEGEND = (
    "i d c a: a breakpoint location, for an input, a decision, a check or an assignment",
    "C: path ⇒ F?: a path that enters this branch, on condition C, is pruned if it implies F",
)
_JOINED = "joined: both sides of this decision are in one formula"


def listing(root: Record, wording: Wording, joined: Collection[Hashable]) -> str:
    program, notes = wording.program, _notes(root, wording)
    meeting = dict.fromkeys(
        program.branches[it].decision for it in joined if it in program.branches
    )
    for line in meeting:
        notes[line].append("joined")
    spans: dict[str, list[range]] = defaultdict(list)
    for function in program.functions:
        spans[function.file].append(function.lines)
    marked: dict[str, set[int]] = defaultdict(set)
    for file, number in (*program.breakpoints, *notes):
        marked[file].add(number)

    rows = []
    for file in {**spans, **marked}:
        source = source_lines(file)
        # `#line` can claim any number, so a span may reach far beyond the file.
        within = (range(span.start, min(span.stop, len(source) + 1)) for span in spans[file])
        texts = {n: source.get(n, "").expandtabs(4) for n in sorted(marked[file].union(*within))}
        rows += [printable(file), *_rows(file, texts, program, notes), ""]
    used = "\n".join(note for beside in notes.values() for note in beside)
    return "\n".join([*rows, *_LEGEND, *[_JOINED] * bool(meeting), *glossary(program, used), ""])


def _rows(
    file: str, source: Mapping[int, str], program: Program, notes: Mapping[Line, Sequence[str]]
) -> Iterator[str]:
    texts = {number: shortened(printable(text), _LONGEST_LINE) for number, text in source.items()}
    widths = (cell_len(text) for text in texts.values())
    column = 2 + max((width for width in widths if width <= _WIDEST_COLUMN), default=0)
    digits = len(str(max(texts, default=0)))
    for index, (number, text) in enumerate(texts.items()):
        if index and number - 1 not in texts:
            yield ""
        roles = program.breakpoints.get((file, number), frozenset())
        marks = "".join(role[0] if role in roles else " " for role in ROLES)
        gutter = f"{number:>{digits}} {marks}"
        beside = [printable(note) for note in notes.get((file, number), ())]
        if beside and cell_len(text) < column:
            text += " " * (column - cell_len(text)) + beside.pop(0)
        yield f"{gutter} | {text}".rstrip()
        for note in beside:
            yield f"{' ' * len(gutter)} | {' ' * column}{note}"


def _notes(root: Record, wording: Wording) -> dict[Line, list[str]]:
    program = wording.program
    owners: dict[Hashable, list[tuple[Written, Hashable]]] = defaultdict(list)
    merged = []
    for node in preorder(root):
        if node.formula:
            owners[node.fork.location].append((wording.written(node.formula), node.fork.key))
        if node.outcome == "merged" and node.paths and node.fork.location is not None:
            merged.append(node.fork)
    pruned = Counter(fork.location for fork in merged)

    notes: dict[Line, list[str]] = defaultdict(list)
    for finding in program.findings.values():
        title = "BUG" if finding.counts else "UNPROVED" if finding.confirmed else "UNCONFIRMED"
        notes[finding.file, finding.line].append(f"{title}: {finding.kind}")
    for location, branch in program.branches.items():
        if location in owners:
            notes[branch.begins] += _at_branch(branch.condition, owners[location], pruned[location])
    unlisted = (program.branch(fork) for fork in merged if fork.location not in program.branches)
    for branch, count in Counter(unlisted).items():
        notes[branch.begins].append(f"{branch.condition}: pruned {counted(count, 'path')}")
    return notes


def _at_branch(condition: str, formulas: list[tuple[Written, Hashable]], pruned: int) -> list[str]:
    """Formulas that differ only in what is retired count as one."""
    keys: dict[str, set[Hashable]] = defaultdict(set)
    retired: dict[str, dict[str, None]] = defaultdict(dict)
    for written, key in formulas:
        keys[written.test].add(key)
        retired[written.test].update(dict.fromkeys(written.retired))
    rows: list[str] = []
    for test in sorted(keys, key=lambda test: (-len(keys[test]), len(test)))[:_MOST_FORMULAS]:
        text = test + f" ({len(keys[test])} keys)" * (len(keys[test]) > 1)
        rows.append(f"  or {text}" if rows else f"{condition}: {text}")
        rows += [f"    {note}" for note in first_few(list(retired[test]))]
    if len(keys) > _MOST_FORMULAS:
        rows.append(f"  or … {len(keys) - _MOST_FORMULAS} more")
    if pruned:
        rows.append(f"  pruned {counted(pruned, 'path')}")
    return rows
