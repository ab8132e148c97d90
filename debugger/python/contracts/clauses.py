"""Numbers the conditions of all contracts, and keeps what a report needs to know of each."""

from __future__ import annotations

import ast
import inspect
from typing import Any, NamedTuple

from merger.debugger.python.prelude import contract_checks
from merger.debugger.python.prelude.contract_checks import Clause, Contract, Reader
from merger.debugger.python.tracer.reach import signature_of
from merger.debugger.python.tracer.recording import key_of_code

Place = tuple[str, str, int, int]
"""A function, a file, a line and a column."""


class Text(NamedTuple):
    """A condition that only merger tests. In `tree`, `olds` are the names of values that are
    taken before the call, and `space` has the names that are no parameters."""

    role: str
    tree: ast.expr
    olds: dict[str, ast.expr]
    parameters: set[str]
    """With the names of the result and of the old values."""
    space: dict[str, Any]
    message: str
    place: Place


class Origin(NamedTuple):
    place: Place | None
    """None if the fault is at the call, or where an undeclared exception was raised."""
    source: Any
    """A `Text`, or the library's own object for the condition."""


origins: list[Origin] = []


def clause(source: Any, place: Place | None, holds: Reader, fail: Reader) -> Clause:
    origins.append(Origin(place, source))
    return Clause(len(origins) - 1, contract_checks.truth(holds), fail, isinstance(source, Text))


def key_of(function: Any) -> str:
    """It is the same for a function's lowered code."""
    code = getattr(function, "__code__", None)
    return key_of_code(code) if code else ""


def contract_for(function: Any) -> Contract:
    """One with no conditions yet."""
    listed = signature_of(function).parameters.values()
    by_kind = {each.kind: each.name for each in listed}
    rest, more = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    bind = contract_checks.binder(
        tuple(each.name for each in listed if each.kind < rest),
        tuple(each.name for each in listed if each.kind not in (rest, more)),
        {each.name: each.default for each in listed if each.default is not each.empty},
        by_kind.get(rest, ""),
        by_kind.get(more, ""),
    )
    return Contract(bind, key_of(function))


def for_invariants(table: dict[type, list[Clause]], checks_before: bool = False) -> Contract:
    contract = Contract(contract_checks.only_self, "")
    contract.invariants, contract.checks_before = table, checks_before
    return contract
