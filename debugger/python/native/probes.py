"""What instrumented code calls: it counts branches, and on request logs operands."""

from __future__ import annotations

import builtins
import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

Place = tuple[str, int, int, int]
"""A decision's file, line and column, and how many earlier ones share those."""
OPERATORS: dict[str, Any] = {
    **{"Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le},
    **{"Gt": operator.gt, "GtE": operator.ge},
    **{"In": lambda a, b: a in b, "NotIn": lambda a, b: a not in b},
    **{"Is": operator.is_, "IsNot": operator.is_not},
}
_MOST_LOGGED = 6
"""For each site in one run."""

places: list[Place] = []
"""By probe. One in column 0 marks a function, a handler or a case, and is no decision."""
constants: dict[int, list[Any]] = {}
"""By the probe at a function's start: those in its code."""
hits: list[int] = []
"""Twice the probe, plus one where a condition holds."""
log: list[tuple[Any, ...]] | None = None
"""The operands of each comparison, and of the calls that take a text apart or look it up."""
_logged: Counter[int] = Counter()
_kept: Any = None


def start_log() -> list[tuple[Any, ...]]:
    global log
    _logged.clear()
    log = []
    return log


def _write(site: int, *operands: Any) -> None:
    _logged[site] += 1
    if log is not None and _logged[site] <= _MOST_LOGGED:
        log.append(operands)


def compare(site: int, name: str, left: Any, right: Any) -> Any:
    global _kept
    if log is not None:
        _write(site, left, right)
    result = OPERATORS[name](left, right)
    _kept = right
    return result


def note(site: int, value: Any) -> Any:
    if log is not None:
        _write(site, value)
    return value


def test(side: int, value: Any) -> bool:
    global _kept
    holds = bool(value)
    hits.append(side + holds)
    _kept = value
    return holds


def kept() -> Any:
    """The value that was tested last, or the right operand of the last comparison."""
    return _kept


def each(side: int, items: Iterable[Any]) -> Iterator[Any]:
    return chain(iter(items), _end(side))


def _end(side: int) -> Iterator[Any]:
    hits.append(side)
    yield from ()


def name_of(hook: str) -> str:
    return f"_merger_{hook}_"


def install() -> None:
    hooks = {hook.__name__: hook for hook in (compare, note, test, kept, each)}
    for name, hook in {**hooks, "hit": hits.append}.items():
        setattr(builtins, name_of(name), hook)
