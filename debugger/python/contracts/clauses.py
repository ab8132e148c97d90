"""Numbers the conditions of all contracts, and keeps what a report needs to know of each."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

from merger.debugger.python.prelude import contract_checks
from merger.debugger.python.prelude.contract_checks import Clause, Contract, Reader
from merger.debugger.python.tracer import library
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
_generated: list[str] = []


def clause(source: Any, place: Place | None, holds: Reader, fail: Reader) -> Clause:
    origins.append(Origin(place, source))
    return Clause(len(origins) - 1, holds, fail, isinstance(source, Text))


def key_of(function: Any) -> str:
    """It is the same for a function's lowered code."""
    code = getattr(function, "__code__", None)
    return key_of_code(code) if code else ""


def generated(source: str, module: ModuleType, *defaults: Any) -> Any:
    """The one function that `source` defines in the module's namespace, followed like a model.
    Code made for each signature takes a tenth of the steps of a general loop."""
    _generated.append(filename := f"<contract {len(_generated)}>")
    made: dict[str, Any] = {}
    exec(compile(source, filename, "exec", dont_inherit=True), vars(module), made)
    library.add_generated(module, filename, source)
    (function,) = made.values()
    function.__defaults__ = defaults or None
    return function


def by_name(test: Any, keys: Mapping[str, str]) -> Reader:
    """`keys` says which value each of its keywords gets."""
    given = ", ".join(f"{name}=values[{key!r}]" for name, key in keys.items())
    reader: Reader = generated(
        f"def read(values, test): return test({given})", contract_checks, test
    )
    return reader


def contract_for(function: Any) -> Contract:
    """One with no conditions yet."""
    listed = signature_of(function).parameters.values()
    plain = inspect.Signature([inspect.Parameter(each.name, each.kind) for each in listed])
    values = ", ".join(f"{each.name!r}: {each.name}" for each in listed)
    optional = [each for each in listed if each.default is not each.empty]
    defaults = (each.default for each in optional if each.kind is not each.KEYWORD_ONLY)
    bind = generated(f"def bind{plain}: return {{{values}}}", contract_checks, *defaults)
    bind.__kwdefaults__ = {p.name: p.default for p in optional if p.kind is p.KEYWORD_ONLY}
    return Contract(bind, key_of(function))


def for_invariants(table: dict[type, list[Clause]], checks_before: bool = False) -> Contract:
    contract = Contract(contract_checks.only_self, "")
    contract.invariants, contract.checks_before = table, checks_before
    return contract
