"""Runs a saved test, and finds where a debugger should stop for a saved test or finding."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext

from merger.c.building.lowering import Built
from merger.c.building.program import build_program
from merger.c.building.settings import Settings
from merger.c.confirming.replay import Replay, attempt, is_same_file
from merger.c.inputs import given_of
from merger.c.messages import culprit
from merger.debugger.c.alone import fault_on
from merger.debugger.c.build import build
from merger.debugger.c.confinement import why_not_run
from merger.debugger.c.given import Given
from merger.debugger.c.records import Fault
from merger.debugger.c.unmodified.interactive import Stop, debug
from merger.debugger.c.unmodified.line_table import address_of
from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.tools import RunLimits, require, scratch_folder
from merger.findings.finding import Finding, Witness
from merger.findings.kinds import KINDS, goal_kind
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import HARMLESS
from merger.frontend.c.analysis.plan import Plan, Site
from merger.frontend.source import InputError, Position

_COUNTER = """
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern unsigned char m_warned[];

void __merger_hit(void) {
    static long hits, file;
    if (m_warned[SITE]) /* the run goes on after a harmless fault */
        return;
    if (!hits++)
        file = syscall(SYS_openat, AT_FDCWD, "../hits", O_WRONLY);
    syscall(SYS_pwrite64, file, &hits, sizeof hits, 0);
}
"""
_REPLAY_SECONDS = 60.0
"""As long as a whole check takes by default."""
_AT_FIRST_HIT = ("memory-leak", "infinite-loop")
"""These show only long after their line has run."""
_PASSED_OVER = "misaligned-access", "float-cast-overflow", "invalid-array-length", "invalid-bool"
"""The sanitizer reports these, and lets the program go on."""


def run_saved(
    paths: Sequence[str],
    settings: Settings,
    saved: Finding | Witness,
    tell: Callable[[bool, str, str], object],
    under_gdb: bool,
) -> bool:
    """Whether the finding reproduces, or the test has a fault. Before gdb starts, `tell` gets
    that, the reason and the program's output."""
    if reason := why_not_run(settings.libraries, settings.allow_effects):
        raise InputError(reason)
    if under_gdb:
        require("gdb")
    with scratch_folder() as scratch:
        built = build_program(paths, settings, scratch, debuggable=under_gdb)
        limits = settings.limits(_REPLAY_SECONDS)
        if isinstance(saved, Finding):
            witness, at = saved.input, Position(saved.file, saved.line)
            run = attempt(built, goal_kind(saved.kind, saved.rule), at, witness, limits)
        else:
            witness, run = saved, _run_test(built, saved, limits)
        tell(run.reproduced, run.detail, run.output)
        if under_gdb:
            given, site = given_of(witness), run.fault and culprit(run.fault)
            stop = _stop(built, given, run.fault, site, limits) if run.fault and site else None
            function = site.function.name if site else getattr(saved, "function", "")
            function = function if run.reproduced else ""
            with nullcontext() if limits.allow_effects else closing(Supervisor(scratch)) as guard:
                debug(built.original.binary, given, function, stop, guard)
        return run.reproduced


def _run_test(built: Built, witness: Witness, limits: RunLimits) -> Replay:
    given, plan = given_of(witness), built.plan
    fault = fault_on(built.lowered, plan.sites, given, lambda f: f.kind in plan.checks, limits)
    if fault and (site := culprit(fault)):
        run = attempt(built, fault.kind, site.step.at, witness, limits)
        if run.reproduced:
            detail = f"{fault.kind} at {site.step.at.file}:{run.line}, {run.detail}"
            return Replay(True, detail, run.output, fault, run.line)
    outcome = built.original.run(given, limits)
    if outcome.symptoms:
        detail = f"{outcome.symptoms[-1].tool} reports: {outcome.symptoms[-1].text}"
        return Replay(True, detail, outcome.output, None, 0)
    detail = "no fault before it was stopped" if outcome.endless else "it ends without a fault"
    return Replay(False, detail, outcome.output, None, 0)


def _stop(built: Built, given: Given, fault: Fault, site: Site, limits: RunLimits) -> Stop | None:
    """None if a sanitizer stops the program there by itself."""
    at = site.step.at
    can_stop = fault.kind not in (*HARMLESS, *_AT_FIRST_HIT, *_PASSED_OVER)
    if can_stop and (pattern := KINDS[fault.kind].symptom):
        lines = range(min(at.statement[0] or at.line, at.line), max(at.statement[1], at.line) + 1)
        if any(
            line in lines and is_same_file(file, at.file)
            for symptom in built.original.run(given, limits).symptoms
            if re.search(pattern, symptom.text)
            for file, line in symptom.places
        ):
            return None
    if (address := address_of(built.original.binary, at)) is None:
        return None
    hit = 1 if fault.kind in _AT_FIRST_HIT else _hits(built, given, fault.kind, site, limits)
    return Stop(address, hit)


def _hits(built: Built, given: Given, kind: str, site: Site, limits: RunLimits) -> int:
    """How often the site runs, up to its first fault. This spoils `built.plan`."""
    plan, at, folder = built.plan, site.step.at, built.lowered.path.with_name("counting")
    counter = ir.External("__merger_hit", at)
    plan.program.externals.append(counter)
    for block in site.function.blocks:
        for index, step in enumerate([*block.instructions, block.terminator]):
            if step is site.step:
                block.instructions.insert(index, ir.Call(at, None, ir.Address(counter), ()))
    folder.mkdir()
    counting = Plan(plan.program, plan.library, False, plan.checks)
    number = next(n for n, other in enumerate(counting.sites) if other.step is site.step)
    (folder / "counter.c").write_text(f"#define SITE {number}{_COUNTER}")
    (folder / "hits").touch()
    lowered = build(counting, folder, libraries=["counter.c", *built.settings.link_flags()])

    def is_wanted(fault: Fault) -> bool:
        return fault.kind == kind and culprit(fault) is counting.sites[number]

    fault_on(lowered, counting.sites, given, is_wanted, limits)
    return max(1, int.from_bytes((folder / "hits").read_bytes(), "little"))
