"""Runs a saved finding's code on the unmodified module."""

from __future__ import annotations

import ast
import time
from contextlib import ExitStack

from merger.checking.options import Options
from merger.checking.python.session import imported
from merger.debugger.limits import Overtime
from merger.findings.finding import Finding, Frame
from merger.frontend.python.roles import address_variables
from merger.frontend.source import InputError
from merger.python.spec.replay import attempt
from merger.python.target import finding_of


def replay(target: str, options: Options, finding: Finding) -> tuple[bool, str, str]:
    """Whether the finding reproduces, the reason, and what the module printed."""
    seconds, code = options.time_limit, finding.input.code or "pass"
    at = Frame(finding.function, finding.file, finding.line)
    database: dict[str, object] | None = None
    if _opens_stand_in_database(code):
        database = {"roles": {}, "variables": address_variables(target.rpartition(":")[0])}
    result = False, "the target has no entry to replay it in", ""
    with ExitStack() as stack:
        try:
            importing = imported(target, options, time.monotonic() + seconds, database=database)
            found = stack.enter_context(importing)
        except Overtime:
            raise InputError("importing the target takes longer than the time limit") from None
        session, user_paths, entries = found.session, found.user_paths, found.entries
        for entry in {entry.file: entry for entry in entries}.values():
            session.prepare(entry)
            if finding.rule:
                again = attempt(session, options.spec, finding.rule, at, code, seconds, user_paths)
                result = again.confirmed, again.confirmation, ""
            else:
                outcome = session.run_alone("replay", code, seconds)
                again = finding_of(finding.kind, at.file, at.line, "", outcome, user_paths)
                output = outcome[-1] if outcome[0] == "raised" else ""
                result = again.confirmed, again.confirmation, output
                if again.confirmed and again.line != finding.line:
                    result = False, f"it is raised at line {again.line}", output
            if result[0]:
                break
    return result


def _opens_stand_in_database(code: str) -> bool:
    """Then the stand-ins must be in place before the module is imported, which may connect."""
    try:
        last = ast.parse(code).body[-1:]
    except (SyntaxError, RecursionError):  # running it will say what is wrong
        return False
    match last:
        case [ast.With([ast.withitem(ast.Call(function))])]:
            return ast.unparse(function) == "standins.database"
    return False
