"""Tells from an initialiser's `return` statements how it reports success."""

from __future__ import annotations

from collections.abc import Iterator

import networkx as nx

from merger.frontend.c.harness.callers.access import Accesses
from merger.frontend.c.harness.callers.functions import Function, Functions, assignments
from merger.frontend.c.harness.callers.members import pointee_key
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, number_of


def success_of(function: Function, index: int, accesses: Accesses) -> str | None:
    """A comparison such as `== 0` that the result then passes, or nothing if it cannot fail. None
    if the code does not show it. The object that it sets up is behind the parameter at `index`."""
    result, functions = function.body.result, accesses.functions
    if types.is_bool(result):
        return "!= 0"
    if not isinstance(result, types.Integer | types.Pointer):
        return ""
    constants, last = set(_constants(function, functions, set())), _last(function, index, accesses)
    if isinstance(result, types.Pointer):
        is_own = pointee_key(result) == pointee_key(function.body.parameters[index].type)
        is_message = result.target.const and 0 in constants
        return "== 0" if not is_own and (last == 0 or is_message) else "!= 0"  # as for an error
    if any(value < 0 for value in constants):
        if last == 0 and max(constants) > 0:
            return "== 0"
        return "> 0" if {0, 1} <= constants and last == 1 else ">= 0"
    match last:
        case int(value):
            return f"== {value}"
        case tree.Binary(operator="==", left=left, right=right) if number_of(right) == 0:
            return "== 0" if isinstance(bare(left).type, types.Pointer) else "!= 0"
        case tree.Binary(operator=operator) if operator in (*tree.COMPARISONS, "&&"):
            return "!= 0"
        case tree.Conditional(condition=test, then=then, otherwise=otherwise):
            is_null = getattr(test, "operator", "") == "=="
            tested = bare(getattr(test, "left", test))
            chosen = number_of(otherwise if is_null else then)
            if isinstance(tested.type, types.Pointer) and chosen is not None:
                return f"== {chosen}"
        case tree.Call() as call if callee := functions.called(call):
            own = function.body.parameters[index]
            passed = [getattr(bare(argument), "symbol", None) for argument in call.arguments]
            if own in passed[: len(callee.body.parameters)] and callee is not function:
                return success_of(callee, passed.index(own), accesses)
    if constants == {0}:  # the only constant is what an early exit returns, or a status starts as
        is_returned = any(number_of(value) == 0 for _, value in _returns(function))
        return "!= 0" if is_returned else "== 0"
    return "== 0" if constants - {1} else None


def _last(function: Function, index: int, accesses: Accesses) -> int | tree.Expression | None:
    """What it returns where it has done the most. A `goto` usually leads to the cleaning up."""
    statements, written = function.body.statements, accesses.of(function, index).written_before
    jumps = [n for n, each in enumerate(statements) if isinstance(each, tree.Goto) and each.written]
    straight = nx.descendants(nx.restricted_view(function.flow, [n for n in jumps if n], []), 0)
    ranked = [
        ((at in straight, len(written[at]), at), value)
        for at, value in _returns(function)
        if at in written and (number_of(value) or 0) >= 0
    ]
    if not ranked:
        return None
    value = bare(max(ranked, key=lambda pair: pair[0])[1])
    return value if (number := number_of(value)) is None else number


def _returns(function: Function) -> Iterator[tuple[int, tree.Expression]]:
    for at, statement in enumerate(function.body.statements):
        if isinstance(statement, tree.Return) and statement.value:
            yield at, statement.value


def _constants(function: Function, functions: Functions, seen: set[object]) -> Iterator[int]:
    """Those that it may return."""
    pending = [value for _, value in _returns(function)]
    while pending:
        match bare(pending.pop()):
            case tree.Number(value=int(value)):
                yield value
            case tree.Conditional(then=then, otherwise=otherwise):
                pending += then, otherwise
            case tree.Name(symbol=symbol) if symbol not in seen:
                seen.add(symbol)
                pending += (v for local, v in assignments(function.parts) if local is symbol)
            case tree.Call() as call if (callee := functions.called(call)) and callee not in seen:
                seen.add(callee)
                yield from _constants(callee, functions, seen)
