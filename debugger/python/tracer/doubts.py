"""Knows when a run's failure may be the fault of its inputs, so that it is a gap and no finding.

A *supposed* input covers more than callers can pass, such as an object whose changeable fields
hold anything. If no run fails on those, none fails on the real ones. A *guessed* input is one that
a caller can pass, but perhaps of a type that the code was never meant for.
"""

from __future__ import annotations

import re
from types import NoneType

from merger.debugger.python.tracer import frames, journal

_BAD_CALL = re.compile(r"(positional|keyword|keyword-only) argument")

supposed: list[str] = []
"""Each reads on after "if"."""
_guessed: dict[type, str] = {}
_UNKNOWN_KEYWORD: type = type("keyword", (), {})


def restart() -> None:
    supposed.clear()
    _guessed.clear()


def suppose(condition: str) -> None:
    """No input that a caller could write is known to take this run's branches."""
    if not supposed:
        journal.covered.update(range(2 * len(frames.sites)))
    supposed.append(condition)


def guess(subject: str, value: object) -> None:
    _guessed.setdefault(type(value), subject)


def guess_keyword(subject: str) -> None:
    _guessed.setdefault(_UNKNOWN_KEYWORD, subject)


def doubt_about(error: BaseException | None) -> str:
    """Why the error that ended this run is no finding. Empty if it is one."""
    kind = type(error).__name__ if error else "an exception"
    if supposed:
        return f"{kind} is raised if {supposed[-1]}"
    if not _guessed or not isinstance(error, TypeError | AttributeError):
        return ""
    owner = type(getattr(error, "obj", 0))
    if "NoneType" in str(error):
        blamed = _guessed.get(NoneType)
    elif _BAD_CALL.search(str(error)):
        blamed = _guessed.get(_UNKNOWN_KEYWORD)
    elif owner.__module__ != "builtins":
        blamed = _guessed.get(owner)
    else:
        blamed = next(iter(_guessed.values()))
    return f"{kind} is raised with a guess at the type of {blamed}; annotate it" if blamed else ""
