"""One check of a C program, from its source files to a report."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from merger.c.building.program import Built, build_program, load_search
from merger.c.building.suppressions import ignoring, suppress
from merger.checking.c.deadline import building
from merger.checking.c.seeds import read_seeds
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import Check, Explored, OnProgress, deep_recursion
from merger.debugger.gdb import DebuggerError, Gdb
from merger.debugger.tools import scratch_folder, working_folder
from merger.findings import kinds

if TYPE_CHECKING:
    from merger.c.target import CTarget

_MAY_STOP_SHORT = "read", "__merger_checked_write"
_ONE_SHORT_COUNT = "at most one read or write has a short count or EAGAIN"


def explore(
    files: Sequence[str], options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[CTarget]:
    check = Check(options, progress, keep_tree, ignoring())
    checks = kinds.selected(options.checks)
    with (
        deep_recursion(),
        scratch_folder() as scratch,
        closing(Gdb(working_folder(scratch), options.memory_limit, options.allow_effects)) as gdb,
    ):
        with building(check, options):
            texts = read_seeds(options.seeds, options.stdin_bytes)
            built = build_program(files, options, scratch, meanwhile=load_search)

        from merger.c.target import CTarget
        from merger.debugger.c.session import Session

        session = Session(gdb, built.lowered, built.plan.sites)
        with closing(session.journal), ExitStack() as stack:
            make, crew = CTarget, None
            if check.needs_crew and built.sources:
                from merger.checking.parallel.c import CProject, SharedC
                from merger.checking.parallel.crew import crew_for

                project = CProject(replace(built.sources, skipped=None))
                make, crew = SharedC, stack.enter_context(crew_for(project, options, scratch))
            target = make(built, session, options)
            seeds = [target.seed(text) for text in texts]
            search = check.search(target, seeds=seeds, failures=(DebuggerError,), crew=crew)
    report = _report(check, checks, options, built, search.closed)
    return Explored(replace(report, inputs=tuple(target.tests)), target, search)


def _report(
    check: Check, checks: tuple[str, ...], options: Options, built: Built, closed: int
) -> Report:
    from merger.c.building.lowering import command_line_for
    from merger.checking.c import hidden

    command_line, signature = command_line_for(built.harness, options), built.harness.signature
    bounds = {
        "stdin_bytes": options.stdin_bytes,
        "arg_count": command_line.count,
        "arg_bytes": command_line.size,
        "max_length": options.max_length,
    }
    gaps = [*built.gaps, *command_line.gaps, *hidden.behind_unlisted(built.plan, closed)]
    report = suppress(check.report(checks, bounds, gaps))
    gaps = [*hidden.behind_suppressed(built.plan, closed, report.suppressed)]
    if any(item.library and item.name in _MAY_STOP_SHORT for item in built.plan.program.functions):
        report = replace(report, assumptions=(_ONE_SHORT_COUNT,))
    if signature:
        bounds = bounds | {"max_depth": options.max_depth}
        assumptions = *signature.assumptions, *report.assumptions
        report = replace(report, bounds=bounds, assumptions=assumptions)
        gaps += signature.gaps
    return replace(report, incomplete_because=(*report.incomplete_because, *gaps))
