"""The search of one entry of a Python target."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from merger.checking.options import Options
from merger.checking.python.exchange import Exchange, campaign_for
from merger.checking.running import RESULTS_GRACE, Check
from merger.debugger.limits import alarm
from merger.debugger.python.session import ChildLost, Entry, Session
from merger.findings.finding import Call
from merger.python.target import PythonTarget

if TYPE_CHECKING:
    from merger.checking.parallel.pool import ExecutorPool
    from merger.engine.search import Search

_SHARE_FOR_SEARCH = 0.9
"""Of the time, when the explored inputs are to be run again afterwards."""


class EntryRefused(Exception):
    """The entry cannot be called. The message says why."""


@dataclass(frozen=True)
class Searched:
    target: PythonTarget
    search: Search
    calls: tuple[Call, ...]


def search_entry(
    check: Check,
    session: Session,
    entry: Entry,
    options: Options,
    make: Callable[[Session, Entry], PythonTarget],
    *,
    name: str,
    seconds: float,
    pool: ExecutorPool | None = None,
    number: int = 0,
) -> Searched:
    """Adds to `check` what `seconds` of search find. `name` is empty for a check's only entry.

    Raises `Overtime` if the time limit comes before the entry's inputs are known.
    """
    with alarm(check.deadline + RESULTS_GRACE):
        is_native = options.runs_natively and not options.script and not check.keep_tree
        campaign = campaign_for(session, entry, options) if is_native else None
        refusal = session.prepare(entry)
        subject, exchange = make(session, entry), None
        if campaign:
            exchange = Exchange(subject, campaign, seconds, check.deadline, bool(name))
            if exchange.goes_first:  # before the clock of so short a share starts
                campaign.start(check.tick)
        if refusal and not (campaign and campaign.start(check.tick)):
            raise EntryRefused(refusal)
    now, subject.refusal = time.monotonic(), refusal or ""
    searching = _SHARE_FOR_SEARCH if options.keep_calls or options.keep_lines else 1
    until = now + seconds * searching if name or searching < 1 else math.inf
    run = partial(
        check.search, subject, name=name, until=until, failures=(ChildLost,), companion=exchange
    )
    search = run(pool=None if refusal else pool, number=number)
    if not check.interrupted and subject.turn_to_histories(search.incomplete_because()):
        run()
    for gap in session.gaps:
        check.add_reason(gap)
    if exchange:
        check.add_native(exchange.campaign.report(check.started))
        check.timed_out |= exchange.could_find_more and not (check.interrupted or check.stopped)
        if not check.timed_out:
            exchange.campaign.forget()
    calls: list[Call] = []
    if options.keep_calls:
        with suppress(ChildLost), check.gathering("the calls for tests"):
            calls += subject.calls(now if check.interrupted else now + seconds)
    return Searched(subject, search, tuple(calls))
