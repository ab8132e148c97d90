"""Calls each entry with the strategies of its ghostwritten test, under the probe.

The test itself would stop at its first exception. Where the ghostwriter leaves a strategy for the
user to fill in, `self` is built from the constructor's test, and any other parameter gets text,
numbers and lists.
"""

from __future__ import annotations

import ast
import inspect
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import count
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra import ghostwriter

from benchmarks.packages.probe import Clock, Probe, append, drained, in_a_fork, job, plain, resolved

ALLOWANCE = 1.5
"""It runs under coverage.py, which the others do not, and gets so many times their time."""
_GRACE, _RECORD_SECONDS = 2.0, 1.0
_ANYTHING = st.one_of(st.text(), st.integers(), st.floats(), st.lists(st.integers() | st.text()))


class _Enough(KeyboardInterrupt):
    """Hypothesis takes any other exception for a failure."""


def _parameters(function: Any) -> list[inspect.Parameter]:
    try:
        every = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [each for each in every if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _ghostwritten(function: Any) -> dict[str, Any]:
    """The strategies that its test has, by parameter."""
    strategies, space = {}, dict[str, Any]()
    with suppress(Exception):
        for node in ast.parse(ghostwriter.fuzz(function)).body:
            if not isinstance(node, ast.FunctionDef):
                with suppress(ImportError):
                    exec(ast.unparse(node), space)
                continue
            for keyword in getattr(node.decorator_list[0], "keywords", ()):
                with suppress(Exception):
                    if not (strategy := eval(ast.unparse(keyword.value), space)).is_empty:
                        strategies[keyword.arg] = strategy
    return strategies


def _arguments(function: Any, skip: int = 0) -> st.SearchStrategy[Any]:
    """Positional and named ones, but for the first `skip`."""
    written, given, named = _ghostwritten(function), [], {}
    for each in _parameters(function)[skip:]:
        fallback = _ANYTHING if each.default is each.empty else st.just(each.default)
        if each.kind is each.POSITIONAL_ONLY:
            given.append(written.get(each.name, fallback))
        else:
            named[each.name] = written.get(each.name, fallback)
    return st.tuples(st.tuples(*given), st.fixed_dictionaries(named))


def _run(asked: dict[str, Any], entry: list[str]) -> None:
    holder, member = resolved(*entry)
    function, owner = plain(holder, member), st.none()
    if isinstance(member, classmethod):
        function = member.__get__(None, holder)
    has_self = isinstance(holder, type) and not isinstance(
        member, classmethod | staticmethod | type
    )
    if has_self:
        owner = _arguments(holder)
    arguments = _arguments(function, has_self)
    probe, clock, due = Probe(asked["package"]), Clock(ALLOWANCE * asked["seconds"]), Clock(0)

    @settings(
        max_examples=10**9,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(owner, arguments)
    def test(made: Any, passed: Any) -> None:
        nonlocal due
        with probe.call(lambda: f"{made or ''} {passed}".strip()):
            first = [holder(*made[0], **made[1])] if has_self else []
            drained(function(*first, *passed[0], **passed[1]))
        if not due:  # a call that never returns must not cost it what came before
            append(asked["measures"], {"entry": entry, **probe.record()})
            due = Clock(_RECORD_SECONDS)
        if not clock:
            raise _Enough

    seeds = count(asked["seed"])
    with suppress(_Enough):
        while clock:
            with suppress(Exception):  # a constructor that a strategy calls may raise
                seed(next(seeds))(test)()
                break
    append(asked["measures"], {"entry": entry, **probe.record()})


def main() -> None:
    asked = job()
    warnings.simplefilter("ignore")
    _ghostwritten(ast.dump)  # these two load what it needs, outside any entry's time
    st.tuples(st.text(), st.from_type(int)).example()
    for entry in asked["entries"]:
        import_module(entry[0])
        in_a_fork(partial(_run, asked, entry), ALLOWANCE * asked["seconds"] + _GRACE)


if __name__ == "__main__":
    main()
