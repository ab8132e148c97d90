"""Finds out what a test can rely on, by making each call again under other circumstances.

Each repeat has a new interpreter, with another hash seed, other addresses, another folder and
another time zone. The clock and chance cannot be varied far enough, so their use is watched for.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from merger.checking.options import Options
from merger.checking.python.session import open_session
from merger.checking.python.set_users import SetUsers
from merger.debugger.limits import Overtime
from merger.debugger.python.session import ChildLost, Session
from merger.findings.finding import UNTRIED, Call
from merger.frontend.source import InputError

_REPEATS, _REPEATS_WITH_SETS = 2, 12
"""A set of two strings keeps its order under every other seed."""
_CALL_SECONDS = 5.0
_UNSTEADY = "it consults the clock, chance or its surroundings"


def repeatable(
    target: str, options: Options, calls: Sequence[Call], deadline: float
) -> dict[Call, str]:
    """The calls that end the same way each time, without `returned` where only its type is the
    same. Each has the reason why its test may fail all the same, or else an empty text."""
    repeats = _Repeats(target, options, calls, deadline)
    with ThreadPoolExecutor(max(options.cores, options.jobs)) as pool:
        try:
            list(pool.map(repeats.make, range(1, _REPEATS + 1)))
            list(pool.map(repeats.make, range(_REPEATS + 1, _REPEATS_WITH_SETS + 1)))
        except KeyboardInterrupt:
            pass
        finally:
            repeats.deadline = 0
    return repeats.verdicts()


class _Repeats:
    def __init__(self, target: str, options: Options, calls: Sequence[Call], deadline: float):
        self._target, self._options, self.deadline = target, options, deadline
        self._kept, self._unsteady = {call: call for call in calls}, set[Call]()
        self._made, self._lock = Counter[Call](), Lock()
        self._needed: dict[Call, int] = {}

    def make(self, number: int) -> None:
        with self._lock:
            due = [call for call in self._kept if self._needed.get(call, _REPEATS) >= number]
        files = sorted({call.file for call in due if call not in self._unsteady})
        if not files or time.monotonic() > self.deadline:
            return
        with (
            suppress(Overtime, InputError, ChildLost),
            open_session(self._target, self._options, variation=number, only=files) as (session, _),
        ):
            session.poll = self._mind_the_time
            session.wait_until_ready(self.deadline)
            if number == 1:
                users = SetUsers(Path(file).read_bytes() for file in session.files)
                self._needed = {call: _REPEATS_WITH_SETS for call in due if call.code in users}
            for call in due:
                if call in self._kept and call not in self._unsteady:
                    self._repeat(session, call)

    def _mind_the_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise Overtime

    def _repeat(self, session: Session, call: Call) -> None:
        self._mind_the_time()
        outcome = session.run_alone("vary", (call.file, call.code), _CALL_SECONDS)
        with self._lock:
            self._made[call] += 1
            if call not in self._kept:
                return
            if outcome[0] == "unsteady":
                self._unsteady.add(call)
                self._kept[call] = replace(call, returned=None)
            elif agreed := _agreed(self._kept[call], outcome):
                self._kept[call] = agreed
            else:
                del self._kept[call]

    def verdicts(self) -> dict[Call, str]:
        """A call that is short of repeats for the sake of a set still has its type asserted."""
        verdicts = {}
        for call, agreed in self._kept.items():
            if call in self._unsteady:
                verdicts[agreed] = _UNSTEADY
            elif self._made[call] < _REPEATS:
                verdicts[agreed] = UNTRIED
            elif self._made[call] < self._needed.get(call, _REPEATS):
                verdicts[replace(agreed, returned=None)] = ""
            else:
                verdicts[agreed] = ""
        return verdicts


def _agreed(call: Call, outcome: tuple[object, ...]) -> Call | None:
    match outcome:
        case "returned", returned, call.returned_type if call.raised is None:
            return call if returned == call.returned else replace(call, returned=None)
        case "raised", call.raised, *_:
            return call
    return None
