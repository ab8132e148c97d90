"""Finds out what a test can rely on, by making each call again under other circumstances.

Each repeat has a new interpreter, with another hash seed, other addresses, another folder and
another time zone. The clock and chance cannot be varied far enough, so their use is watched for.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from merger.checking.options import Options
from merger.checking.python.session import open_session
from merger.debugger.limits import Overtime, alarm
from merger.debugger.python.session import ChildLost
from merger.findings.finding import Call
from merger.frontend.source import InputError

_REPEATS, _REPEATS_WITH_SETS = 2, 12
"""A set of two strings keeps its order under every other seed."""
_CALL_SECONDS = 5.0
_UNSTEADY = "it consults the clock, chance or its surroundings"
_UNTRIED = "merger could not repeat it under other circumstances in time"


def repeatable(
    target: str, options: Options, calls: Sequence[Call], deadline: float
) -> dict[Call, str]:
    """The calls that end the same way each time, without `returned` where only its type is the
    same. Each has the reason why its test may fail all the same, or else an empty text."""
    kept, unsteady, repeats = {call: call for call in calls}, set[Call](), _REPEATS
    untried = set(calls)
    with suppress(Overtime, InputError, ChildLost, KeyboardInterrupt), alarm(deadline):
        for number in count(1):
            with open_session(target, options, variation=number) as (session, _):
                session.wait_until_ready(math.inf)
                if number == 1 and (
                    any(_has_sets(Path(file).read_bytes()) for file in session.files)
                    or any(_has_sets(call.code) for call in calls)
                ):
                    repeats = _REPEATS_WITH_SETS
                for call in [call for call in kept if call not in unsteady]:
                    outcome = session.run_alone("vary", (call.file, call.code), _CALL_SECONDS)
                    if outcome[0] == "unsteady":
                        unsteady.add(call)
                        kept[call] = replace(call, returned=None)
                    elif agreed := _agreed(kept[call], outcome):
                        kept[call] = agreed
                    else:
                        del kept[call]
                    if number == repeats:
                        untried.discard(call)
            if number == repeats:
                break
    return {
        agreed: _UNSTEADY if call in unsteady else _UNTRIED * (call in untried)
        for call, agreed in kept.items()
    }


def _agreed(call: Call, outcome: tuple[object, ...]) -> Call | None:
    match outcome:
        case "returned", returned, call.returned_type if call.raised is None:
            return call if returned == call.returned else replace(call, returned=None)
        case "raised", call.raised, *_:
            return call
    return None


def _has_sets(source: str | bytes) -> bool:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the target's interpreter may be a newer one
        return True
    for node in ast.walk(tree):
        match node:
            case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset"):
                return True
            case ast.BinOp(ast.Call(ast.Attribute(attr="keys" | "items"))):
                return True
    return False
