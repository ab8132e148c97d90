"""Computes constant expressions.

`fold` simplifies code that runs, and leaves an undefined operation in place for the checks to
find. `evaluate` serves where C demands a constant; like gcc, it wraps around.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from merger.frontend.c.semantics import floats, tree, types
from merger.frontend.c.semantics.floats import Real
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import Float, Integer, Type


class Location(NamedTuple):
    """An address that only the linker knows."""

    base: tree.Static | tree.String
    offset: int


Value = int | Real | Location

OPERATORS: dict[str, Callable[[Any, Any], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def fold(node: Expression) -> Expression:
    """`node` as a number, if its operands are numbers and its value is defined."""
    value: int | Real | None = None
    match node:
        case tree.Convert(operand=Number(value=operand)):
            value = _convert(operand, node.type)
        case tree.Unary(operand=Number(value=operand)):
            value = _unary(node, operand, strict=True)
        case tree.Binary(operator="&&" | "||", left=Number(value=left)):
            if bool(left) == (node.operator == "||"):
                value = int(bool(left))
            elif isinstance(node.right, Number):
                value = int(bool(node.right.value))
        case tree.Binary(left=Number(value=left), right=Number(value=right)):
            value = _binary(node, left, right, strict=True)
    return node if value is None else Number(node.type, node.span, value)


def _convert(value: int | Real, type_: Type) -> int | Real | None:
    if types.is_bool(type_):
        return int(value != 0)
    match type_:
        case Float():
            return floats.rounded(value, type_.digits)
        case Integer() if isinstance(value, int):
            return type_.wrap(value)
        case Integer() if value == 0 or not isinstance(value, float):
            return int(value) if type_.wrap(int(value)) == int(value) else None
        case types.Pointer():
            return types.SIZE.wrap(int(value))
    return None


def _unary(node: tree.Unary, value: int | Real, *, strict: bool) -> int | Real | None:
    if not isinstance(node.type, Integer):
        return -value
    return _in_range(-int(value) if node.operator == "-" else ~int(value), node.type, strict)


def _in_range(exact: int, type_: Integer, strict: bool) -> int | None:
    wrapped = type_.wrap(exact)
    return None if strict and type_.signed and wrapped != exact else wrapped


def _binary(
    node: tree.Binary, left: int | Real, right: int | Real, *, strict: bool
) -> int | Real | None:
    name, type_ = node.operator, node.type
    if name in tree.COMPARISONS:
        return int(OPERATORS[name](left, right))
    if isinstance(type_, Float):
        assert not isinstance(left, int) and not isinstance(right, int)
        result = floats.calculate(name, left, right, type_.digits)
        # The sign of a computed NaN is the processor's choice.
        is_nan = isinstance(result, float) and math.isnan(result)
        return None if strict and (is_nan or (name == "/" and right == 0)) else result
    assert isinstance(type_, Integer)
    if name in ("/", "%"):
        if right == 0 or _in_range(OPERATORS["/"](left, right), type_, strict) is None:
            return None
    elif name in ("<<", ">>"):
        if right < 0 or (strict and (right >= 8 * type_.size or (name == "<<" and left < 0))):
            return None
        right = min(right, 8 * type_.size)
    return _in_range(OPERATORS[name](left, right), type_, strict)


def evaluate(node: Expression, *, initializer: bool = False) -> Value | None:
    """None if `node` is not constant. An `initializer` may also read const objects."""
    loaded: dict[Expression, Value | None] = {}  # each object of a chain may be read twice

    def value(node: Expression) -> Value | None:
        match node:
            case Number():
                return node.value
            case tree.AddressOf():
                return address(node.operand)
            case tree.Convert():
                operand = value(node.operand)
                if isinstance(operand, Location):
                    if types.is_bool(node.type):
                        return 1
                    fits = types.size_of(node.type) == 8 and not isinstance(node.type, Float)
                    return operand if fits else None
                return None if operand is None else _convert(operand, node.type)
            case tree.Unary():
                operand = value(node.operand)
                if operand is None or isinstance(operand, Location):
                    return None
                return _unary(node, operand, strict=False)
            case tree.Binary():
                return binary(node)
            case tree.Advance():
                index = value(node.index)
                if isinstance(index, int):
                    return _moved(value(node.pointer), index * node.scale)
            case tree.Distance():
                return _difference(value(node.left), value(node.right))
            case tree.Conditional():
                condition = value(node.condition)
                if condition is not None:
                    return value(node.then if condition else node.otherwise)
            case tree.Name() | tree.Member() | tree.Dereference() if initializer or _is_constexpr(
                node
            ):
                return load(node)
        return None

    def binary(node: tree.Binary) -> Value | None:
        left = value(node.left)
        if left is None:
            return None
        logical = node.operator in ("&&", "||")
        if logical and bool(left) == (node.operator == "||"):
            return int(bool(left))
        right = value(node.right)
        if right is None:
            return None
        if logical:
            return int(bool(right))
        if not isinstance(left, Location) and not isinstance(right, Location):
            return _binary(node, left, right, strict=False)
        if node.operator in ("+", "-") and isinstance(right, int):
            return _moved(left, right if node.operator == "+" else -right)
        if node.operator == "+" and isinstance(left, int):
            return _moved(right, left)
        if node.operator in ("==", "!=") and 0 in (left, right):
            return int(node.operator == "!=")
        return _difference(left, right) if node.operator == "-" else None

    def address(node: Expression) -> Value | None:
        match node:
            case tree.Name(symbol=tree.Static() as symbol):
                return Location(symbol, 0)
            case tree.String():
                return Location(node, 0)
            case tree.Dereference():
                return value(node.pointer)
            case tree.Member():
                return _moved(address(node.record), node.field.offset)
        return None

    def load(node: Expression) -> Value | None:
        match address(node), node.type:
            case Location(tree.String(data=data), offset), Integer(size=size) as unit:
                if 0 <= offset <= len(data) - size:
                    return unit.wrap(int.from_bytes(data[offset : offset + size], "little"))
            case Location(tree.Static(definition=list(entries)) as symbol, offset), _:
                for entry in entries if symbol.type.const else ():
                    same_type = types.compatible(
                        types.unqualified(entry.value.type), types.unqualified(node.type)
                    )
                    if entry.offset == offset and same_type and not entry.bits:
                        if entry.value not in loaded:
                            loaded[entry.value] = value(entry.value)
                        return loaded[entry.value]
                if _is_constexpr(node) and all(e.offset != offset and not e.bits for e in entries):
                    return _convert(0, node.type)
        return None

    return value(node)


def _is_constexpr(node: Expression) -> bool:
    while isinstance(node, tree.Member):
        node = node.record
    symbol = node.symbol if isinstance(node, tree.Name) else None
    return isinstance(symbol, tree.Static) and "constexpr" in symbol.attributes


def _moved(pointer: Value | None, distance: int) -> Value | None:
    if isinstance(pointer, Location):
        return Location(pointer.base, types.LONG.wrap(pointer.offset + distance))
    return types.SIZE.wrap(pointer + distance) if isinstance(pointer, int) else None


def _difference(left: Value | None, right: Value | None) -> int | None:
    if isinstance(left, Location) and isinstance(right, Location) and left.base is right.base:
        return left.offset - right.offset
    if isinstance(left, int) and isinstance(right, int):
        return types.LONG.wrap(left - right)
    return None


def integer(node: Expression) -> int:
    value = evaluate(node) if isinstance(node.type, Integer) else None
    if not isinstance(value, int):
        raise node.span.error("an integer constant is needed here")
    return value
