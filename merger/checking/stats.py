"""Where a check's time goes, from samples of the main thread's stack.

Nothing in the engine is timed, so a check without `--stats` pays nothing. Work that overlaps, such
as gcc beside the front end, counts only for as long as the main thread waits for it.
"""

from __future__ import annotations

import resource
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from types import FrameType
from typing import Any

from merger.checking.work import Work

PHASES = {
    "imports": "imports",
    "front_end": "front end",
    "gcc": "gcc",
    "target": "target runs and gdb",
    "native": "native runs",
    "interpretation": "interpretation",
    "solver": "solver",
    "merging": "interpolation and merge tests",
    "joining": "building joined formulas",
    "confirmation": "confirmation",
    "other": "other",
}
"""By name in the JSON report."""

# By module or package. The innermost frame that is listed decides, so a helper, such as the
# rewriting of terms, counts for its caller.
BUILDING = {
    "merger.frontend": "front_end",
    "merger.debugger.c.printing.printer": "front_end",
    "merger.frontend.c.syntax.preprocess": "gcc",
    "merger.debugger.c.build": "gcc",
    "merger.debugger.c.native": "gcc",
    "merger.debugger.c.unmodified.objects": "gcc",
    "merger.debugger.c.unmodified.original": "gcc",
    "concurrent.futures": "gcc",
    "merger.debugger.gdb": "target",
    "merger.debugger.c.session": "target",
    "merger.debugger.python": "target",
    "merger.solver.backend": "solver",
}
SEARCHING = {
    "merger.debugger": "target",
    "merger.debugger.c.native": "native",
    "merger.c.native.campaign": "native",
    "merger.debugger.c.records": "interpretation",
    "merger.c": "interpretation",
    "merger.python": "interpretation",
    "merger.engine.trace": "interpretation",
    "merger.solver.solver": "solver",
    "merger.engine.queries": "solver",
    "merger.solver.backend": "solver",
    "merger.solver.large": "solver",
    "merger.engine.joining": "joining",
    "merger.c.joining": "joining",
    "merger.python.joining": "joining",
    "merger.engine.merging": "merging",
    "merger.engine.parallel.formulas": "merging",
    "merger.engine.search": "other",
}
_SEARCH = "merger.engine.search", "merger.engine.joining.turns", "merger.checking.c.exchange"
SAMPLES: ContextVar[dict[str, float] | None] = ContextVar("samples", default=None)
"""The seconds so far, while they are sampled. A selector moves its waiting to executors' phases."""

_LEAST_INTERVAL = 0.002
_INTERVAL_PER_FRAME = 0.0001
"""A deep stack is slow to walk, and is sampled less often."""


@dataclass(frozen=True)
class Stats:
    seconds: Mapping[str, float]
    """By phase. They add up to the time of the check."""
    work: Work
    peak_bytes: int
    """Resident in merger's own process, which holds z3 but not gcc, gdb or the target."""

    def to_json(self) -> dict[str, Any]:
        seconds = {phase: round(spent, 3) for phase, spent in self.seconds.items()}
        return {
            "seconds": seconds,
            **asdict(self.work),
            "cache_hit_rate": round(self.work.cache_hit_rate, 4),
            "mean_conjuncts": round(self.work.mean_conjuncts, 2),
            "peak_bytes": self.peak_bytes,
        }


def stats_of(seconds: Mapping[str, float], work: Work) -> Stats:
    return Stats(seconds, work, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10)


def phase_of(stack: Sequence[tuple[str, str]]) -> str:
    """`stack` has each frame's module and function, from the innermost."""
    modules = dict.fromkeys(module for module, _ in stack)
    if any(module.startswith("importlib._bootstrap") for module in modules):
        return "imports"
    searching = not modules.keys().isdisjoint(_SEARCH)
    if searching and any(function.startswith("confirm") for _, function in stack):
        return "confirmation"
    phases = SEARCHING if searching else BUILDING
    for module in modules:
        while module:
            if module in phases:
                return phases[module]
            module = module.rpartition(".")[0]
    return "other"


@contextmanager
def sampled() -> Iterator[Mapping[str, float]]:
    """Gives the seconds by phase, which are whole when the block ends. For the main thread."""
    seconds, last = dict.fromkeys(PHASES, 0.0), time.monotonic()

    def sample(number: int, frame: FrameType | None) -> None:
        # A signal waits for a call into z3 to return, so a sample stands for all the time
        # since the one before.
        nonlocal last
        now, stack = time.monotonic(), []
        while frame:
            stack.append((frame.f_globals.get("__name__", ""), frame.f_code.co_name))
            frame = frame.f_back
        seconds[phase_of(stack)] += now - last
        last = now
        interval = max(_LEAST_INTERVAL, _INTERVAL_PER_FRAME * len(stack))
        signal.setitimer(signal.ITIMER_REAL, interval)

    handler, token = signal.signal(signal.SIGALRM, sample), SAMPLES.set(seconds)
    timer = signal.setitimer(signal.ITIMER_REAL, _LEAST_INTERVAL)
    try:
        yield seconds
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)  # or a last sample would set the timer again
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
        SAMPLES.reset(token)
        seconds["other"] += time.monotonic() - last
