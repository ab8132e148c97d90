"""One check of a C program, from its source files to a report."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from merger.c.building.program import under_gdb
from merger.c.building.settings import Settings
from merger.c.building.suppressions import ignoring
from merger.c.native.campaign import Campaign
from merger.checking.c.seeds import aims_of, read_seeds
from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import Check, Explored, OnProgress, Unsearched
from merger.debugger.c.confinement import why_not_run
from merger.debugger.gdb import DebuggerError
from merger.debugger.limits import Overtime, alarm
from merger.debugger.tools import scratch_folder
from merger.findings.finding import replay_seconds
from merger.findings.native import Native

if TYPE_CHECKING:
    from merger.c.building.lowering import Built
    from merger.c.target import CTarget

_BUILD_GRACE = 1.0
"""In seconds. A build that is nearly done may finish, so that the report can count its branches."""
_BOUNDS = "stdin_bytes", "arg_count", "arg_bytes", "max_length"
_MAY_STOP_SHORT = "read", "__merger_checked_write"
_ONE_SHORT_COUNT = "at most one read or write has a short count or EAGAIN"
_UNSET_IS_INPUT = "unset memory and the results of undefined functions are inputs"


def explore(
    files: Sequence[str], options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[CTarget]:
    check, settings = Check(options, progress, keep_tree, ignoring()), options.subset(Settings)
    bounds = {name: getattr(options, name) for name in _BOUNDS}
    if reason := why_not_run(options.libraries, options.allow_effects):
        raise Unsearched(check.report(settings.kinds, bounds, [reason]))
    with deep_recursion(), scratch_folder() as scratch, ExitStack() as stack:
        campaign = None
        try:
            with alarm(check.deadline + _BUILD_GRACE):
                texts = read_seeds(options.seeds, options.stdin_bytes)
                if options.runs_natively and not keep_tree:
                    campaign = Campaign(settings, aims_of(options), scratch)
                    stack.callback(campaign.close)
                built, session = stack.enter_context(under_gdb(files, settings, scratch, campaign))
        except (Overtime, KeyboardInterrupt) as ending:
            check.timed_out = isinstance(ending, Overtime)
            check.interrupted = not check.timed_out
            if check.interrupted and not (campaign and campaign.fast):
                raise
            limit = f"the time limit of {options.time_limit:g} s was reached"
            reason = f"{limit if check.timed_out else 'the check was interrupted'} while building"
            native = _conclude(check, campaign, settings)
            report = _without_ignored(check.report(settings.kinds, bounds, [reason]))
            raise Unsearched(replace(report, native=native)) from None

        from merger.c.target import CTarget
        from merger.checking.c.exchange import Exchange, begins_natively

        make, pool, jobs = CTarget, None, options.jobs
        if campaign and begins_natively(campaign, built.plan) and not options.scheduler:
            jobs = max(1, jobs // 2)  # each of the search's executors builds the program again
        if check.is_parallel and (jobs > 1 or options.scheduler):
            from merger.checking.c.shared import CProject, SharedC
            from merger.checking.parallel.pool import executor_pool

            make, project = SharedC, CProject(built.sources)
            pool = stack.enter_context(executor_pool(project, replace(options, jobs=jobs), scratch))
        target = make(built, session, options.keep_lines)
        exchange = Exchange(campaign, target, options.jobs - jobs) if campaign else None
        seeds = [target.seed(text) for text in texts]
        search = check.search(
            target, seeds=seeds, failures=(DebuggerError,), pool=pool, companion=exchange
        )
        native = _conclude(check, campaign, settings, bool(exchange and exchange.has_enough))
        if exchange and exchange.knows_reach:
            with check.gathering("what was not reached"):
                native = _with_obstacles(native, target, search.goals.closed)
    report = _report(check, bounds, built, search.goals.closed)
    if options.uninitialized == "input":
        report = replace(report, assumptions=(*report.assumptions, _UNSET_IS_INPUT))
    return Explored(replace(report, inputs=tuple(target.tests), native=native), target, search)


def _conclude(
    check: Check, campaign: Campaign | None, settings: Settings, has_enough: bool = False
) -> Native:
    """A crash that there was no time to confirm in the usual way has AddressSanitizer's word."""
    if not campaign:
        return Native()
    campaign.stop()
    with check.gathering("the crashes of native runs") if campaign.lost else nullcontext():
        for entry in campaign.lost:
            finding = campaign.finding_on(entry, settings.limits(replay_seconds(0)))
            if finding and finding.kind in settings.kinds and not has_enough:
                check.add(finding)
    return campaign.summary()


def _with_obstacles(native: Native, target: CTarget, closed: int) -> Native:
    from merger.c.native.obstacles import Reach

    reach = Reach(target.plan, target.branch_numbers(closed))
    return replace(native, unreached=reach.unreached(), obstacles=reach.obstacles())


def _report(check: Check, bounds: dict[str, int], built: Built, closed: int) -> Report:
    from merger.checking.c import hidden

    plan, command_line, signature = built.plan, built.command_line, built.harness.signature
    bounds = bounds | {"arg_count": command_line.count, "arg_bytes": command_line.size}
    gaps = [*built.gaps, *command_line.gaps, *hidden.behind_unlisted(plan, closed)]
    report = _without_ignored(check.report(built.settings.kinds, bounds, gaps))
    gaps = [*hidden.behind_suppressed(plan, closed, report.suppressed)]
    if any(item.library and item.name in _MAY_STOP_SHORT for item in plan.program.functions):
        report = replace(report, assumptions=(_ONE_SHORT_COUNT,))
    if built.harness.is_fuzzer and report.complete and (kept := hidden.kept_globals(plan)):
        once = f"the harness is called once, although it keeps state in {', '.join(kept)}"
        report = replace(report, assumptions=(*report.assumptions, once))
    if signature:
        bounds = bounds | {"max_depth": built.settings.max_depth}
        assumptions = *signature.assumptions, *report.assumptions
        report = replace(report, bounds=bounds, assumptions=assumptions)
        gaps += signature.gaps
    return replace(report, incomplete_because=(*report.incomplete_because, *gaps))


def _without_ignored(report: Report) -> Report:
    ignored = tuple(filter(ignoring(), (*report.findings, *report.unconfirmed, *report.unproved)))
    doubts = tuple(f"{item.file}:{item.line}: a candidate ({item.kind})" for item in ignored)
    return replace(
        report,
        findings=tuple(item for item in report.findings if item not in ignored),
        unconfirmed=tuple(item for item in report.unconfirmed if item not in ignored),
        unproved=tuple(item for item in report.unproved if item not in ignored),
        suppressed=ignored,
        incomplete_because=tuple(r for r in report.incomplete_because if not r.startswith(doubts)),
    )
