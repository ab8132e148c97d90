"""One check of a Python function, module or package."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.python.entry import EntryRefused, search_entry
from merger.checking.python.session import open_session
from merger.checking.running import (
    RESULTS_GRACE,
    Check,
    Explored,
    OnProgress,
    Unsearched,
)
from merger.debugger.limits import Overtime, alarm
from merger.debugger.tools import scratch_folder
from merger.findings.finding import Call
from merger.frontend.source import InputError
from merger.python.settings import Settings
from merger.python.target import PythonTarget
from merger.solver.backend import preload

_SHARE_FOR_TESTS, _MOST_FOR_TESTS = 0.1, 6.0
"""What is kept back, as a share and in seconds, to find out what tests can rely on."""
_BOUNDS = "max_length", "max_char", "max_int_bits", "arg_count"
_LEAST_SHARE = 0.25
"""In seconds. With less, no entry of a large package would come to anything."""


def explore(
    target: str, options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[PythonTarget]:
    """Each entry gets an equal share of the time that is left, unless that is too little to use."""
    check = Check(options, progress, keep_tree)
    reasons, calls, last = [], list[Call](), None
    late = f"the time limit of {options.time_limit:g} s was reached"
    reserve = min(_SHARE_FOR_TESTS * options.time_limit, _MOST_FOR_TESTS) * options.keep_calls
    report = partial(check.report, ("exceptions",), {n: getattr(options, n) for n in _BOUNDS})
    with (
        deep_recursion(),
        scratch_folder() as scratch,
        open_session(target, options, folder=scratch) as (session, user_paths),
        ExitStack() as stack,
    ):
        preload()
        try:
            with alarm(check.deadline + RESULTS_GRACE):
                entries = session.wait_until_ready(math.inf)
        except Overtime:
            check.timed_out = True
            raise Unsearched(report([f"{late} while importing the target"])) from None
        make: Callable[..., PythonTarget] = partial(
            PythonTarget, settings=options.subset(Settings), user_paths=user_paths
        )
        pool = None
        if check.is_parallel:
            from merger.checking.parallel.pool import executor_pool
            from merger.checking.python.shared import PythonProject, SharedPython, sources_of

            project = PythonProject.of(target, session, entries)
            make = partial(
                SharedPython,
                options=options,
                user_paths=user_paths,
                sources=sources_of(session, options),
            )
            pool = stack.enter_context(executor_pool(project, options, scratch))
        for done, entry in enumerate(entries):
            if check.interrupted:
                break
            name = entry.name if len(entries) > 1 else ""
            left = check.deadline - reserve - time.monotonic()
            share = max(left / (len(entries) - done), _LEAST_SHARE)
            try:
                if done and left < 0:
                    raise Overtime
                last = search_entry(
                    check,
                    session,
                    entry,
                    options,
                    make,
                    name=name,
                    seconds=share,
                    pool=pool,
                    number=done,
                )
            except Overtime:
                check.timed_out, more = True, len(entries) - done - 1
                reasons.append(f"{late} before {entry.name}{f' and {more} more' * bool(more)}")
                break
            except EntryRefused as refusal:
                reasons.append(f"{name} was not checked: {refusal}" if name else str(refusal))
                continue
            calls += last.calls
        copied = session.copied
    calls = [replace(call, copied=copied) for call in calls]
    if last is None and check.timed_out:
        raise Unsearched(report(reasons))
    if last is None:
        raise InputError(
            reasons[0] if reasons else f"{target} has no public function; is it a --script?"
        )
    return Explored(report(reasons, calls), last.target, last.search)
