"""The merge formulas that a page shows, by the branch that they belong to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count

from merger.reports.explain.description import Branch
from merger.reports.explain.exploration import Wording, Written, first_few
from merger.reports.explain.sketch import Sketch

_MOST_BRANCHES = 1500
_MOST_PER_BRANCH = 3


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
    def __init__(self, searches: dict[Sketch, Wording]) -> None:
        self._notes: dict[Hashable, Note] = {}
        self._numbers = count(1)
        seen: dict[Hashable, list[Sketch]] = defaultdict(list)
        for sketch, wording in searches.items():
            for location, merges in sketch.merges.items():
                if branch := wording.program.branches.get(location):
                    note = self._notes.setdefault(location, Note(branch))
                    note.made += merges.made
                    note.pruned += merges.pruned
                    seen[location].append(sketch)
        for location in sorted(seen, key=lambda each: -self._notes[each].pruned)[:_MOST_BRANCHES]:
            for sketch in seen[location]:
                for formula, pruned in sketch.merges[location].formulas.items():
                    self._entry(location, searches[sketch].written(formula)).pruned += pruned

    def cite(self, location: Hashable, written: Written) -> Entry | None:
        """None if the branch lies in code that is not shown."""
        if location not in self._notes:
            return None
        entry = self._entry(location, written)
        entry.is_cited = True
        return entry

    def _entry(self, location: Hashable, written: Written) -> Entry:
        entries = self._notes[location].entries
        if written.test not in entries:
            entries[written.test] = Entry(f"m{next(self._numbers)}", written.test)
        entries[written.test].reasons.update(dict.fromkeys(written.retired))
        return entries[written.test]

    @property
    def notes(self) -> list[Note]:
        return [note for note in self._notes.values() if note.entries]

    @property
    def branches(self) -> int:
        """How many have formulas."""
        return len(self._notes)
