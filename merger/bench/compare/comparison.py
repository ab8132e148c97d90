"""What differs between the runs of a baseline and those of a candidate.

The attributes of all but `Side` and `Comparison` are the keys of the JSON form.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Literal

from merger.bench.compare import samples
from merger.bench.rows import Row, grouped

METRICS = "paths", "seconds", "explore_seconds", "branches_covered"

Status = Literal["lost", "gained", "rarer", "more frequent", "unchecked"]
Exclusion = Literal["only in the baseline", "only in the candidate", "error", "timeout"]


@dataclass(frozen=True)
class Side:
    """The runs of one batch at one level."""

    folder: str
    coverage: str
    rows: Sequence[Row]

    def __str__(self) -> str:
        return f"{self.folder}:{self.coverage}"


@dataclass(frozen=True)
class Share:
    """In how many of a case's runs something was found."""

    found: int
    runs: int


@dataclass(frozen=True)
class Change:
    status: Status
    case: str
    kind: str
    file: str
    line: int
    baseline: Share
    candidate: Share
    cause: str
    """What went wrong in a run of the side that has less of it, if anything did."""


class Measure:
    """The medians of one metric, and the baseline's over the candidate's."""

    def __init__(self, old: Sequence[float], new: Sequence[float]) -> None:
        self.baseline, self.candidate = median(old), median(new)
        self.ratio = self.baseline / self.candidate if self.candidate else None
        is_repeated = min(len(old), len(new)) > 1
        self.p = samples.p_value(old, new) if is_repeated and samples.can_test() else None
        self.a12 = samples.a12(old, new) if is_repeated else None
        self.effect = None if self.a12 is None else samples.effect(self.a12)

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < samples.ALPHA


class Pair:
    """One case on both sides. It has measures unless it is `excluded`."""

    def __init__(self, case: str, old: Sequence[Row], new: Sequence[Row]) -> None:
        self.case = case
        self.baseline_outcomes = Counter(row.outcome for row in old)
        self.candidate_outcomes = Counter(row.outcome for row in new)
        self.excluded = _exclusion(old, new)
        self.measures = {
            name: Measure([getattr(row, name) for row in old], [getattr(row, name) for row in new])
            for name in METRICS
            if not self.excluded
        }


class Total:
    """One metric over the cases that are not excluded. A zero has no part in a geometric mean."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        ratios = [each.ratio for each in measures if each.ratio]
        sizes = [each.a12 for each in measures if each.significant and each.a12 is not None]
        self.baseline = sum(each.baseline for each in measures)
        self.candidate = sum(each.candidate for each in measures)
        self.ratio = self.baseline / self.candidate if self.candidate else None
        self.geometric_mean = geometric_mean(ratios) if ratios else None
        self.cases_in_mean = len(ratios)
        self.tested = sum(each.p is not None for each in measures)
        self.candidate_lower = sum(size > 0.5 for size in sizes)
        self.candidate_higher = sum(size < 0.5 for size in sizes)


class Comparison:
    def __init__(self, baseline: Side, candidate: Side) -> None:
        old, new = grouped(baseline.rows, "case"), grouped(candidate.rows, "case")
        runs = {case: (old.get(case, []), new.get(case, [])) for case in old | new}
        changes = [each for case in runs for each in _changes(case, *runs[case])]
        self.baseline, self.candidate = baseline, candidate
        self.same_findings, self.changes = changes.count(None), list(filter(None, changes))
        self.pairs = [Pair(case, *runs[case]) for case in runs]
        self.measured = [pair for pair in self.pairs if pair.measures]
        self.excluded = Counter(pair.excluded for pair in self.pairs if pair.excluded)
        self.totals = {name: Total([p.measures[name] for p in self.measured]) for name in METRICS}
        sizes = {(len(old[pair.case]), len(new[pair.case])) for pair in self.measured}
        self.notes = samples.caveats([size for size in sizes if min(size) > 1])

    def count(self, status: Status) -> int:
        return sum(change.status == status for change in self.changes)


def _changes(case: str, old: Sequence[Row], new: Sequence[Row]) -> Iterator[Change | None]:
    """None for a finding that is as frequent as it was. A new case gains nothing."""
    before, after = (Counter(f for row in rows for f in set(row.findings)) for rows in (old, new))
    for key in sorted(before | after) if old else ():
        growth = after[key] * len(old) - before[key] * len(new)
        status: Status
        if not new:
            status = "unchecked"
        elif growth < 0:
            status = "rarer" if after[key] else "lost"
        elif growth > 0:
            status = "more frequent" if before[key] else "gained"
        else:
            yield None
            continue
        shares = Share(before[key], len(old)), Share(after[key], len(new))
        yield Change(status, case, *key, *shares, _cause(new if growth < 0 else old) if new else "")


def _cause(rows: Sequence[Row]) -> str:
    for row in rows:
        if row.outcome == "error":
            return f"error: {row.note}"
        if row.timed_out:
            return "time ran out"
    return "" if all(row.complete for row in rows) else "the search was incomplete"


def _exclusion(old: Sequence[Row], new: Sequence[Row]) -> Exclusion | None:
    """To drop only the repeats that were stopped would leave the lucky ones."""
    if not old or not new:
        return "only in the baseline" if old else "only in the candidate"
    if any(row.outcome == "error" for row in (*old, *new)):
        return "error"
    return None if all(row.measured for row in (*old, *new)) else "timeout"
