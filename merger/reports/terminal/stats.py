"""The lines that `--stats` adds to a check's summary."""

from __future__ import annotations

from merger.checking.stats import PHASES, Stats
from merger.reports.terminal.layout import Line, field


def stats_lines(stats: Stats) -> list[Line]:
    total, work = sum(stats.seconds.values()), stats.work
    phases = [
        f"{spent:6.2f} s {spent / total:4.0%}  {PHASES[phase]}"
        for phase, spent in stats.seconds.items()
    ]
    solver = [
        f"queries {work.solver_queries:,}, cache hits {work.cache_hits:,}, "
        f"calls {work.solver_calls:,} (hit rate {work.cache_hit_rate:.0%})",
        f"answers to calls: {work.satisfiable:,} sat, {work.unsatisfiable:,} unsat, "
        f"{work.unknown:,} unknown",
    ]
    sizes = f"{work.mean_conjuncts:,.1f} conjuncts to a path, {work.most_conjuncts:,} at most"
    return [
        *field("spent", phases),
        *field("runs", [f"{work.runs:,}, of which {work.divergences:,} diverged"]),
        *field("conditions", [sizes]),
        *field("solver", solver),
        *field("memory", [f"{stats.peak_bytes >> 20:,} MiB at the peak, in merger's own process"]),
    ]
