"""One check of a Python function, module or package."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from merger.checking.options import Options
from merger.checking.running import (
    RESULTS_GRACE,
    Check,
    Explored,
    OnProgress,
    Unsearched,
    deep_recursion,
)
from merger.debugger.limits import Overtime, alarm
from merger.debugger.python.session import ChildLost, Session
from merger.debugger.tools import scratch_folder
from merger.findings.finding import Call, Finding, Frame
from merger.frontend import limits
from merger.frontend.source import InputError
from merger.python.target import PythonTarget, Settings, finding_of
from merger.solver.backend import preload

_SHARE_FOR_SEARCH = 0.9
"""Of the time, when the explored inputs are to be run again afterwards."""
_SHARE_FOR_TESTS, _MOST_FOR_TESTS = 0.1, 6.0
"""What is kept back, as a share and in seconds, to find out what tests can rely on."""
_BOUNDS = "max_length", "max_char", "max_int_bits", "arg_count"
_LEAST_SHARE = 0.25
"""In seconds. With less, no entry of a large package would come to anything."""


def _files(target: str) -> tuple[list[str], str | None]:
    """The source files that a target names, and its entry if it has one."""
    path, _, entry = (target, "", "") if os.path.exists(target) else target.rpartition(":")
    path = path or target
    if os.path.isdir(path):
        found = sorted(Path(path).rglob("*.py"))
        hidden = ("_", ".", "test", "setup.py", "conftest.py")
        files = [
            str(file)
            for file in found
            if not any(
                part.startswith(hidden) and part != "__init__.py"
                for part in file.relative_to(path).parts
            )
        ]
        if not files:
            raise InputError(f"{path} holds no public Python module")
        return files, None
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file")
    return [path], entry or None


@contextmanager
def open_session(
    target: str,
    options: Options,
    database: dict[str, object] | None = None,
    folder: Path | None = None,
    variation: int = 0,
) -> Iterator[tuple[Session, dict[str, str]]]:
    """`database` is for `entries.use_database`. Without a `folder` it gets a temporary one.
    With a `variation` it can only make calls again, under circumstances that the number picks."""
    files, entry = _files(target)
    for file in files:
        limits.check_file(file, limits.SOURCE)
    spelled = {os.path.abspath(file): file for file in files}
    settings = {
        **{
            name: getattr(options, name) for name in ("max_length", "arg_count", "follow", "script")
        },
        **{name: getattr(options, name) for name in ("report_raises", "allow_effects")},
        "step": options.stepping,
        "files": list(spelled),
        "entry": entry,
        "database": database,
        "vary": variation,
        "memory": options.memory_limit,
        "factories": dict(factory.split("=", 1) for factory in options.factories),
    }
    if options.spec:
        from merger.python.spec.source import settings_of

        settings["spec"] = settings_of(options.spec)
    with (
        nullcontext(folder) if folder else scratch_folder() as scratch,
        closing(Session(options.python, scratch, settings)) as session,
    ):
        yield session, spelled


def explore(
    target: str, options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[PythonTarget]:
    """Each entry gets an equal share of the time that is left, unless that is too little to use."""
    check = Check(options, progress, keep_tree)
    reasons, calls, last = [], list[Call](), None
    late = f"the time limit of {options.time_limit:g} s was reached"
    reserve = min(_SHARE_FOR_TESTS * options.time_limit, _MOST_FOR_TESTS) * options.keep_calls
    searching = _SHARE_FOR_SEARCH if options.keep_calls or options.keep_lines else 1
    bounds = {name: getattr(options, name) for name in _BOUNDS}
    with (
        deep_recursion(),
        scratch_folder() as scratch,
        open_session(target, options, folder=scratch) as (session, spelled),
        ExitStack() as stack,
    ):
        preload()
        try:
            with alarm(check.deadline + RESULTS_GRACE):
                entries = session.wait_until_ready(math.inf)
        except Overtime:
            check.timed_out = True
            report = check.report(("exceptions",), bounds, [f"{late} while importing the target"])
            raise Unsearched(report) from None
        make = partial(PythonTarget, settings=options.subset(Settings))
        pool = None
        if check.is_parallel:
            from merger.checking.parallel.pool import executor_pool
            from merger.checking.parallel.python import PythonProject, SharedPython, sources_of

            project = PythonProject.of(target, session, entries)
            make = partial(SharedPython, options=options, sources=sources_of(session, options))
            pool = stack.enter_context(executor_pool(project, options, scratch))
        for done, entry in enumerate(entries):
            if check.interrupted:
                break
            try:
                if done and time.monotonic() > check.deadline - reserve:
                    raise Overtime
                with alarm(check.deadline + RESULTS_GRACE):
                    refusal = session.prepare(entry)
            except Overtime:
                check.timed_out, left = True, len(entries) - done - 1
                reasons.append(f"{late} before {entry.name}{f' and {left} more' * bool(left)}")
                break
            if refusal:
                reasons.append(
                    f"{entry.name} was not checked: {refusal}" if entries[1:] else refusal
                )
                continue
            now = time.monotonic()
            share = max((check.deadline - reserve - now) / (len(entries) - done), _LEAST_SHARE)
            subject = make(session, entry, spelled=spelled)
            name = entry.name if len(entries) > 1 else ""
            until = now + share * searching if name or searching < 1 else math.inf
            search = check.search(
                subject, name=name, until=until, failures=(ChildLost,), pool=pool, number=done
            )
            last = subject, search
            if not check.interrupted and subject.turn_to_histories(search.incomplete_because()):
                check.search(subject, name=name, until=until, failures=(ChildLost,))
            if options.keep_calls:
                with suppress(ChildLost), check.gathering("the calls for tests"):
                    calls += subject.calls(now if check.interrupted else now + share)
        copied = session.copied
    calls = [replace(call, copied=copied) for call in calls]
    if last is None and check.timed_out:
        raise Unsearched(check.report(("exceptions",), bounds, reasons))
    if last is None:
        raise InputError(
            reasons[0] if reasons else f"{target} has no public function; is it a --script?"
        )
    return Explored(check.report(("exceptions",), bounds, reasons, calls), *last)


@dataclass(frozen=True)
class Replay:
    reproduced: bool
    detail: str
    output: str


def replay(target: str, options: Options, finding: Finding) -> Replay:
    seconds = min(options.time_limit, 600)
    database: dict[str, object] | None = None
    if "standins.database(" in (finding.input.code or ""):
        from merger.frontend.python.roles import address_variables

        database = {"roles": {}, "variables": address_variables(target.rpartition(":")[0])}
    with open_session(target, options, database) as (session, spelled):
        entries = session.wait_until_ready(time.monotonic() + seconds)
        result = Replay(False, "the target has no entry to replay it in", "")
        for entry in {entry.file: entry for entry in entries}.values():
            session.prepare(entry)
            code = finding.input.code or "pass"
            if finding.rule:
                from merger.python.spec import replay as python_replay

                at = Frame(finding.function, finding.file, finding.line)
                again = python_replay.attempt(
                    session, options.spec, finding.rule, at, code, seconds, spelled
                )
                if (result := Replay(again.confirmed, again.confirmation, "")).reproduced:
                    break
                continue
            outcome = session.run_alone("replay", code, seconds)
            again = finding_of(finding.kind, finding.file, finding.line, "", outcome, spelled)
            same = again.confirmed and again.line == finding.line
            detail = (
                again.confirmation
                if same or not again.confirmed
                else f"it is raised at line {again.line}"
            )
            result = Replay(same, detail, outcome[-1] if outcome[0] == "raised" else "")
            if same:
                break
    return result
