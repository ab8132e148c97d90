"""What differs between the runs of a baseline and those of a candidate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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


@dataclass(frozen=True)
class Measure:
    """The medians of one metric, and the baseline's over the candidate's."""

    baseline: float
    candidate: float
    ratio: float | None
    p: float | None = None
    a12: float | None = None
    effect: str | None = None

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < samples.ALPHA


@dataclass(frozen=True)
class Pair:
    """One case on both sides. It has measures unless it is `excluded`."""

    case: str
    baseline_outcomes: Mapping[str, int]
    candidate_outcomes: Mapping[str, int]
    excluded: Exclusion | None
    measures: Mapping[str, Measure]


@dataclass(frozen=True)
class Total:
    """One metric over the cases that are not excluded."""

    baseline: float
    candidate: float
    ratio: float | None
    geometric_mean: float | None
    cases_in_mean: int
    """A zero has no part in a geometric mean."""
    tested: int
    candidate_lower: int
    candidate_higher: int


@dataclass(frozen=True)
class Comparison:
    baseline: Side
    candidate: Side
    same_findings: int
    changes: Sequence[Change]
    pairs: Sequence[Pair]
    totals: Mapping[str, Total]
    notes: Sequence[str]

    def count(self, status: Status) -> int:
        return sum(change.status == status for change in self.changes)

    @property
    def excluded(self) -> Counter[Exclusion]:
        return Counter(pair.excluded for pair in self.pairs if pair.excluded)


def compare(baseline: Side, candidate: Side) -> Comparison:
    old, new = (grouped(side.rows, "case") for side in (baseline, candidate))
    runs = {case: (old.get(case, []), new.get(case, [])) for case in old | new}
    testing = samples.can_test()
    changes = [each for case in runs for each in _changes(case, *runs[case])]
    pairs = [_pair(case, *runs[case], testing) for case in runs]
    notes = []
    sizes = {(len(runs[p.case][0]), len(runs[p.case][1])) for p in pairs if not p.excluded}
    repeated = [size for size in sizes if min(size) > 1]
    if repeated and not testing:
        notes.append(samples.INSTALL_HINT)
    elif any(samples.too_few(*size) for size in repeated):
        notes.append(f"too few repeats for an exact p below {samples.ALPHA}; it takes four a side")
    return Comparison(
        baseline,
        candidate,
        changes.count(None),
        list(filter(None, changes)),
        pairs,
        {name: _total([p.measures[name] for p in pairs if p.measures]) for name in METRICS},
        notes,
    )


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


def _pair(case: str, old: Sequence[Row], new: Sequence[Row], testing: bool) -> Pair:
    excluded = _exclusion(old, new)
    measures = {
        name: _measure([getattr(r, name) for r in old], [getattr(r, name) for r in new], testing)
        for name in METRICS
        if not excluded
    }
    before, after = (dict(Counter[str](row.outcome for row in rows)) for rows in (old, new))
    return Pair(case, before, after, excluded, measures)


def _exclusion(old: Sequence[Row], new: Sequence[Row]) -> Exclusion | None:
    """To drop only the repeats that were stopped would leave the lucky ones."""
    if not old or not new:
        return "only in the baseline" if old else "only in the candidate"
    if any(row.outcome == "error" for row in (*old, *new)):
        return "error"
    return None if all(row.measured for row in (*old, *new)) else "timeout"


def _measure(old: Sequence[float], new: Sequence[float], testing: bool) -> Measure:
    medians = median(old), median(new)
    if min(len(old), len(new)) < 2:
        return Measure(*medians, _ratio(*medians))
    p, a12 = samples.p_value(old, new) if testing else None, samples.a12(old, new)
    return Measure(*medians, _ratio(*medians), p, a12, samples.effect(a12))


def _ratio(old: float, new: float) -> float | None:
    return old / new if new else None


def _total(measures: Sequence[Measure]) -> Total:
    old, new = sum(m.baseline for m in measures), sum(m.candidate for m in measures)
    ratios = [m.ratio for m in measures if m.ratio]
    sizes = [m.a12 for m in measures if m.significant and m.a12 is not None]
    return Total(
        baseline=old,
        candidate=new,
        ratio=_ratio(old, new),
        geometric_mean=geometric_mean(ratios) if ratios else None,
        cases_in_mean=len(ratios),
        tested=sum(m.p is not None for m in measures),
        candidate_lower=sum(size > 0.5 for size in sizes),
        candidate_higher=sum(size < 0.5 for size in sizes),
    )
