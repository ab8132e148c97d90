"""One check, from source files to a report."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from debugger.c.session import Session
from debugger.gdb import DebuggerError, Gdb
from debugger.tools import working_folder
from frontend.c.analysis.cfg import members
from merger import kinds
from merger.c.program import build_program, scratch_folder
from merger.c.target import CTarget
from merger.engine.search import Search
from merger.engine.solver import OutOfTime
from merger.engine.terms import forget_unused
from merger.options import Options
from merger.report import Branches, Paths, Progress, Report, Seconds

Source = str | os.PathLike[str]
OnProgress = Callable[[Progress], None]

_PROGRESS_SECONDS = 0.05
_DEEPEST_TERM = 1_000_000
_DEFAULTS = Options()


def check(
    paths: Sequence[Source], options: Options = _DEFAULTS, *, progress: OnProgress | None = None
) -> Report:
    """Searches the C program made of `paths` for bugs.

    Raises InputError if the check cannot start. The time limit and Ctrl-C end it early, with the
    results so far. Call it from one thread at a time.
    """
    try:
        return explore(paths, options, progress).report
    finally:
        forget_unused()


@dataclass(frozen=True)
class Explored:
    report: Report
    target: CTarget
    search: Search


def explore(
    paths: Sequence[Source], options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored:
    started = time.monotonic()
    checks = kinds.selected(options.checks)
    files = [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
    with (
        _deep_recursion(),
        scratch_folder() as scratch,
        closing(Gdb(working_folder(scratch))) as gdb,
    ):
        built = build_program(files, options, scratch)
        session = Session(gdb, built.lowered, built.plan.sites)
        with closing(session.journal):
            target = CTarget(built, session, checks, options.stdin_bytes)
            on_tick = _throttled(progress, target, started)
            search = Search(
                target, options.coverage, started + options.time_limit, on_tick, keep_tree
            )
            ready = time.monotonic()
            stopped = _run(search)
            searching = time.monotonic() - ready

    reasons = search.incomplete_because()
    match stopped:
        case OutOfTime():
            reasons.insert(0, f"the time limit of {options.time_limit:g} s was reached")
        case KeyboardInterrupt():
            reasons.insert(0, "the search was interrupted")
        case DebuggerError():
            reasons.insert(0, f"the search ended early: {stopped}")
    places = {
        (f.file, f.line, f.kind): f
        for f in sorted(target.findings.values(), key=lambda f: f.confirmed)
    }
    findings = [places[place] for place in sorted(places)]
    unconfirmed = tuple(finding for finding in findings if not finding.confirmed)
    reasons += [f"{f.file}:{f.line}: a candidate ({f.kind}) did not replay" for f in unconfirmed]
    report = Report(
        findings=tuple(finding for finding in findings if finding.confirmed),
        unconfirmed=unconfirmed,
        incomplete_because=tuple(reasons),
        coverage=options.coverage,
        checks=checks,
        bounds={
            "stdin_bytes": options.stdin_bytes,
            "arg_count": 0,
            "arg_bytes": 16,
            "max_length": 16,
        },
        paths=_paths(search),
        branches=_branches(search, target),
        seconds=Seconds(
            total=time.monotonic() - started,
            build=ready - started,
            explore=searching - target.confirm_seconds,
            solver=search.solver.seconds,
            confirm=target.confirm_seconds,
        ),
        timed_out=isinstance(stopped, OutOfTime),
        interrupted=isinstance(stopped, KeyboardInterrupt),
    )
    return Explored(report, target, search)


def _run(search: Search) -> BaseException | None:
    """What ended the search early, if anything did."""
    try:
        search.run()
    except (OutOfTime, KeyboardInterrupt, DebuggerError) as stop:
        return stop.with_traceback(None)
    return None


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Terms are as deep as a path is long. Python's own calls take no room on the C stack."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _DEEPEST_TERM))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _paths(search: Search) -> Paths:
    return Paths(search.paths["completed"], search.paths["merged"], search.paths["cut"])


def _branches(search: Search, target: CTarget) -> Branches:
    goals = target.plan.goals
    taken = frozenset(members((search.closed & goals.branches) // goals.of_side(0)))
    return Branches(len(taken), goals.branch_count, taken)


def _throttled(
    progress: OnProgress | None, target: CTarget, started: float
) -> Callable[[Search], None]:
    due = started

    def on_tick(search: Search) -> None:
        nonlocal due
        if progress and (now := time.monotonic()) >= due:
            due = now + _PROGRESS_SECONDS
            found = sum(finding.confirmed for finding in target.findings.values())
            paths, branches = _paths(search), _branches(search, target)
            progress(
                Progress(paths=paths, branches=branches, findings=found, seconds=now - started)
            )

    return on_tick
