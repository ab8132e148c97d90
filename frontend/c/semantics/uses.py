"""What a program does with its names, as its typed trees show before anything is lowered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import cast

from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.unit import Unit


def bodies(units: Sequence[Unit]) -> dict[tree.Static, tree.Body]:
    """The functions that the user's own files define."""
    symbols = (symbol for unit in units for symbol in list(unit.linked.values()))
    return {s: s.definition for s in symbols if isinstance(s.definition, tree.Body)}


def parts(whole: object) -> Iterator[object]:
    """Every statement, initialiser and expression in a list of them or in one of them."""
    pending = [whole]
    while pending:
        if isinstance(part := pending.pop(), tree.Expression):
            yield part
            for name in _inner_names(cast(type, type(part))):
                pending.append(getattr(part, name))
        elif isinstance(part, list):
            pending += part
        elif isinstance(part, tuple) and type(part).__module__ == tree.__name__:
            yield part
            pending += part


@cache
def _inner_names(kind: type[tree.Expression]) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in ("type", "span")]


def bare(expression: tree.Expression) -> tree.Expression:
    """Without its conversions."""
    while isinstance(expression, tree.Convert):
        expression = expression.operand
    return expression


def number_of(expression: tree.Expression) -> int | None:
    value = getattr(bare(expression), "value", None)
    return value if isinstance(value, int) else None


def callee_of(call: tree.Call) -> tree.Static | None:
    match bare(call.callee):
        case tree.AddressOf(operand=tree.Name(symbol=tree.Static() as symbol)):
            return symbol if isinstance(symbol.type, types.Function) else None
    return None


def name_of(part: object) -> str:
    """That of the function, if `part` is a direct call."""
    return getattr(callee_of(part), "name", "") if isinstance(part, tree.Call) else ""


def identity(symbol: tree.Local | tree.Static) -> object:
    """Equal for the declarations that several files have of one thing."""
    return symbol.name if isinstance(symbol, tree.Static) and not symbol.internal else symbol


def reached(entry: tree.Body, units: Sequence[Unit]) -> list[object]:
    """The parts of `entry`, and of each function that it or an object that it names can lead to."""
    symbols = (symbol for unit in units for symbol in unit.linked.values())
    exported = {identity(symbol): symbol for symbol in symbols if symbol.definition is not None}
    found, seen = list(parts(entry.statements)), set[object]()
    for part in found:
        if isinstance(part, tree.Name) and isinstance(part.symbol, tree.Static):
            symbol = exported.get(identity(part.symbol), part.symbol)
            if symbol not in seen and symbol.definition is not entry:
                seen.add(symbol)
                found += parts(getattr(symbol.definition, "statements", symbol.definition))
    return found
