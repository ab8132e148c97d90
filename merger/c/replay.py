"""Runs the unmodified program on a witness, to confirm a candidate or to replay a finding."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from debugger.c.native import fault_on
from debugger.c.original import Symptom
from debugger.c.records import Fault
from debugger.tools import Patience, scratch_folder
from frontend.c import ir
from frontend.c.analysis.plan import Plan
from frontend.source import Position
from merger.c.inputs import given_of
from merger.c.messages import culprit, is_stack_overflow
from merger.c.program import Built, build_program
from merger.kinds import KINDS
from merger.options import Options
from merger.report import Finding, Witness

_UNSEEN = "by a concrete run of the lowered program; gcc's sanitizers do not see this fault"


@dataclass(frozen=True)
class Replay:
    """`fault` is the lowered program's account of it. `line` is where the sanitizer puts it."""

    reproduced: bool
    detail: str
    output: str
    fault: Fault | None
    line: int


def replay(paths: Sequence[str], options: Options, finding: Finding) -> Replay:
    with scratch_folder() as scratch:
        built = build_program(paths, options, scratch)
        at = Position(finding.file, finding.line)
        patience = Patience(min(options.time_limit, 600))
        return attempt(built, finding.kind, at, finding.input, patience)


def attempt(built: Built, kind: str, at: Position, witness: Witness, patience: Patience) -> Replay:
    given = given_of(witness)
    fault = fault_on(built.lowered, built.plan.sites, given, patience)
    site = culprit(fault) if fault and fault.kind == kind else None
    lines = _lines(site.step.at) if site and site.step.at.file == at.file else range(0)
    if at.line not in lines:
        fault, lines = None, range(at.line, at.line + 1)

    outcome = built.original.run(given, patience)
    symptom, output = outcome.symptom, outcome.output
    if symptom and kind in KINDS and re.search(KINDS[kind].symptom, symptom.text):
        # The stack runs out at any place; the recursion is further up.
        overflowed = fault and is_stack_overflow(fault)
        places = symptom.places if overflowed else symptom.places[:1]
        # A call of a null pointer leaves the sanitizer no stack to show.
        for file, line in places or ([(at.file, at.line)] if fault else []):
            if line in lines and _is_same(file, at.file):
                detail = f"on the unmodified program, {_told(symptom)}"
                return Replay(True, detail, output, fault, line)
    if fault and KINDS[kind].elusive and not (symptom and _in_unknown_call(symptom, built.plan)):
        again = fault_on(built.lowered, built.plan.sites, given, patience, 1)
        if again and (again.kind, again.stack) == (kind, fault.stack):
            return Replay(True, _UNSEEN, output, fault, at.line)
        return Replay(False, "it depends on memory that was never written", output, fault, at.line)
    detail = "the unmodified program does not fail there on this input"
    return Replay(
        False, f"{detail}; {_told(symptom)}" if symptom else detail, output, fault, at.line
    )


def _in_unknown_call(symptom: Symptom, plan: Plan) -> bool:
    """The lowered program does not check such a call, so it may have gone on with spoilt memory."""
    return any(
        line in _lines(step.at) and _is_same(file, step.at.file)
        for file, line in symptom.places[:1]
        for step in plan.site_of
        if isinstance(step, ir.Call) and (called := plan.library.called(step))
        if called[1].role == "unknown"
    )


def _is_same(file: str, other: str) -> bool:
    return os.path.realpath(file) == os.path.realpath(other)


def _lines(at: Position) -> range:
    first, last = at.statement
    return range(first, last + 1) if first <= at.line <= last else range(at.line, at.line + 1)


def _told(symptom: Symptom) -> str:
    return f"{symptom.tool} reports: {symptom.text}"
