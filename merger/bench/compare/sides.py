"""Opens the batches that a command line names, and pairs their levels."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from merger.bench import store
from merger.bench.compare.comparison import METRICS, Side
from merger.bench.results.totals import BASELINE
from merger.bench.rows import grouped
from merger.checking.options import COVERAGE_LEVELS
from merger.frontend.source import InputError

_LARGEST = 1 << 63


def within(name: str, levels: Sequence[str]) -> list[tuple[Side, Side]]:
    """Each level of one batch against no merging, or without that against the first."""
    sides = list(_open(name, levels).values())
    if len(sides) < 2:
        raise InputError(
            f"{name} gives only {sides[0].coverage} coverage; name a second batch or level"
        )
    baseline = next((side for side in sides if side.coverage == BASELINE), sides[0])
    return [(baseline, side) for side in sides if side is not baseline]


def between(baseline: str, candidate: str, levels: Sequence[str]) -> list[tuple[Side, Side]]:
    """Level by level, unless each name gives just one."""
    old, new = _open(baseline, levels), _open(candidate, levels)
    if len(old) == len(new) == 1:
        return list(zip(old.values(), new.values(), strict=True))
    if pairs := [(old[level], new[level]) for level in old if level in new]:
        return pairs
    raise InputError(
        f"{baseline} has {', '.join(old)} and {candidate} has {', '.join(new)}; "
        "choose a level of each, as in DIR:LEVEL"
    )


def _open(name: str, levels: Sequence[str]) -> dict[str, Side]:
    """`name` is DIR or DIR:LEVEL. Without a level there and in `levels`, all are taken."""
    folder, colon, level = name.rpartition(":")
    if colon and not os.path.exists(name) and (level in COVERAGE_LEVELS or os.path.isdir(folder)):
        levels = [level]
    else:
        folder = name
    if not folder:
        raise InputError("the name of a batch's folder is empty")
    rows = store.read(Path(folder))
    for row in rows:
        if not all(0 <= getattr(row, metric) < _LARGEST for metric in METRICS):
            raise InputError(f"{folder}: the case {row.case} has a count or a time out of range")
    by_level = grouped(rows, "coverage")
    if not by_level:
        raise InputError(f"{folder} holds no results yet")
    if absent := [level for level in levels if level not in by_level]:
        raise InputError(f"{folder} has no level {absent[0]!r}; it has {', '.join(by_level)}")
    return {level: Side(folder, level, by_level[level]) for level in levels or by_level}
