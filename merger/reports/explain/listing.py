"""The source, with breakpoint locations in the gutter and merge formulas at the side."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set

from rich.cells import cell_len

from merger.findings.safe import printable, shortened
from merger.reports.explain.description import ROLES, Line, Role
from merger.reports.explain.snapshot import Record, preorder
from merger.reports.explain.wording import Wording, Written, first_few, glossary
from merger.reports.terminal.excerpt import source_lines

_MOST_FORMULAS = 4
_WIDEST_COLUMN = 48
_LONGEST_LINE = 160
_LEGEND = (
    "i d c a: a breakpoint location, for an input, a decision, a check or an assignment",
    "C: path ⇒ F?: a path that enters this branch, on condition C, is pruned if it implies F",
)


def listing(root: Record, wording: Wording) -> str:
    program, notes = wording.program, _notes(root, wording)
    spans: dict[str, list[range]] = defaultdict(list)
    for function in program.functions:
        spans[function.file].append(function.lines)
    marked: dict[str, set[int]] = defaultdict(set)
    for file, number in (*program.breakpoints, *notes):
        marked[file].add(number)

    rows = []
    for file in {**spans, **marked}:
        source = {number: text.expandtabs(4) for number, text in source_lines(file).items()}
        # `#line` can claim any number, so a span may reach far beyond the file.
        within = (range(span.start, min(span.stop, len(source) + 1)) for span in spans[file])
        numbers = sorted(marked[file].union(*within))
        rows += [printable(file), *_rows(file, source, numbers, program.breakpoints, notes), ""]
    used = "\n".join(note for beside in notes.values() for note in beside)
    return "\n".join([*rows, *_LEGEND, *glossary(program, used), ""])


def _rows(
    file: str,
    source: Mapping[int, str],
    numbers: Sequence[int],
    breakpoints: Mapping[Line, Set[Role]],
    notes: Mapping[Line, Sequence[str]],
) -> Iterator[str]:
    texts = {n: shortened(printable(source.get(n, "")), _LONGEST_LINE) for n in numbers}
    widths = (cell_len(text) for text in texts.values())
    column = 2 + max((width for width in widths if width <= _WIDEST_COLUMN), default=0)
    digits = len(str(max(numbers, default=0)))
    for index, (number, text) in enumerate(texts.items()):
        if index and number - 1 not in texts:
            yield ""
        roles = breakpoints.get((file, number), frozenset())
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
        title = "BUG" if finding.confirmed else "UNCONFIRMED"
        notes[finding.file, finding.line].append(f"{title}: {finding.kind}")
    for location, branch in program.branches.items():
        if location in owners:
            notes[branch.begins] += _at_branch(branch.condition, owners[location], pruned[location])
    unlisted = (program.branch(fork) for fork in merged if fork.location not in program.branches)
    for branch, count in Counter(unlisted).items():
        notes[branch.begins].append(f"{branch.condition}: {_pruned(count)}")
    return notes


def _pruned(count: int) -> str:
    return f"pruned {count} path{'s' * (count > 1)}"


def _at_branch(condition: str, formulas: list[tuple[Written, Hashable]], pruned: int) -> list[str]:
    """Formulas that differ only in what is retired count as one."""
    keys: dict[str, set[Hashable]] = defaultdict(set)
    retired: dict[str, dict[str, None]] = defaultdict(dict)
    for written, key in formulas:
        keys[written.test].add(key)
        retired[written.test].update(dict.fromkeys(written.retired))
    rows: list[str] = []
    for test in sorted(keys, key=lambda test: (-len(keys[test]), len(test)))[:_MOST_FORMULAS]:
        counted = test + f" ({len(keys[test])} keys)" * (len(keys[test]) > 1)
        rows.append(f"  or {counted}" if rows else f"{condition}: {counted}")
        rows += [f"    {note}" for note in first_few(list(retired[test]))]
    if len(keys) > _MOST_FORMULAS:
        rows.append(f"  or … {len(keys) - _MOST_FORMULAS} more")
    if pruned:
        rows.append(f"  {_pruned(pruned)}")
    return rows
