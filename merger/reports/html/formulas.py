"""The merge formulas that a page shows, by the branch that they belong to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from merger.engine.cells import Formula
from merger.reports.explain.description import Branch
from merger.reports.explain.snapshot import Snapshot
from merger.reports.explain.tree import Box
from merger.reports.explain.wording import Wording, Written, first_few

# Writing a formula takes time, and the page must be done soon after the time limit.
_MOST_BRANCHES, _MOST_PER_BRANCH = 1500, 3


class Searched(NamedTuple):
    name: str
    snapshot: Snapshot
    wording: Wording


@dataclass(eq=False)
class Entry:
    """Formulas that differ only in what is retired count as one."""

    id: str
    test: str
    reasons: dict[str, None] = field(default_factory=dict)
    pruned: int = 0
    is_cited: bool = False
    """Whether the tree leads to it."""

    @property
    def retired(self) -> list[str]:
        return first_few(list(self.reasons))


@dataclass(eq=False)
class Note:
    """`made` and `pruned` count all formulas of the branch, whether they are entries or not."""

    branch: Branch
    made: int = 0
    pruned: int = 0
    entries: dict[str, Entry] = field(default_factory=dict)

    @property
    def shown(self) -> list[Entry]:
        ranked = sorted(self.entries.values(), key=lambda entry: (-entry.pruned, len(entry.test)))
        return [
            each for rank, each in enumerate(ranked) if rank < _MOST_PER_BRANCH or each.is_cited
        ]


class Formulas:
    def __init__(self, searches: Sequence[Searched]) -> None:
        self.notes: dict[Hashable, Note] = {}
        """By location. Those that pruned least have no entries."""
        self.cited: dict[Box, tuple[Written, Entry | None]] = {}
        """For merged boxes and their owners. Code that is not shown has no entries."""
        self._numbers = count(1)
        samples: dict[Note, list[tuple[Wording, Formula, int]]] = defaultdict(list)
        for _, snapshot, wording in searches:
            for location, merges in snapshot.merges.items():
                if branch := wording.program.branches.get(location):
                    note = self.notes.setdefault(location, Note(branch))
                    note.made += merges.made
                    note.pruned += merges.pruned
                    samples[note] += [(wording, *each) for each in merges.formulas.items()]
        for note in sorted(samples, key=lambda note: -note.pruned)[:_MOST_BRANCHES]:
            for wording, formula, pruned in samples[note]:
                self._entry(note, wording.written(formula)).pruned += pruned

    def cite(self, merged: Box, written: Written) -> None:
        note = self.notes.get(merged.node.fork.location)
        if entry := self._entry(note, written) if note else None:
            entry.is_cited = True
        self.cited |= dict.fromkeys(filter(None, (merged, merged.owner)), (written, entry))

    def _entry(self, note: Note, written: Written) -> Entry:
        if written.test not in note.entries:
            note.entries[written.test] = Entry(f"m{next(self._numbers)}", written.test)
        note.entries[written.test].reasons.update(dict.fromkeys(written.retired))
        return note.entries[written.test]
