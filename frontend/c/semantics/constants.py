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
from merger.frontend.c.syntax.tokens import Span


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


def zero(type_: Type, span: Span) -> Number:
    return Number(type_, span, 0.0 if isinstance(type_, Float) else 0)


def fold(node: Expression) -> Expression:
    """`node` as a number, if its operands are numbers and its value is defined."""
    value = _operate(node, lambda x: x.value if isinstance(x, Number) else None, strict=True)
    if value is None or isinstance(value, Location):
        return node
    return Number(node.type, node.span, value)


def _operate(
    node: Expression, value: Callable[[Expression], Value | None], *, strict: bool
) -> Value | None:
    """A conversion or an operator, given the `value` of each operand."""
    match node:
        case tree.Convert() if (operand := value(node.operand)) is not None:
            return _convert(operand, node.type)
        case tree.Unary() if isinstance(operand := value(node.operand), int | Real):
            if not isinstance(node.type, Integer):
                return -operand
            exact = -int(operand) if node.operator == "-" else ~int(operand)
            return _in_range(exact, node.type, strict)
        case tree.Binary(operator=name) if (left := value(node.left)) is not None:
            logical = name in ("&&", "||")
            if logical and bool(left) == (name == "||"):
                return int(bool(left))
            if (right := value(node.right)) is None:
                return None
            if logical:
                return int(bool(right))
            if isinstance(left, Location) or isinstance(right, Location):
                return _on_addresses(name, left, right)
            return _binary(node, left, right, strict)
    return None


def _convert(value: Value, type_: Type) -> Value | None:
    if types.is_bool(type_):
        return int(value != 0)
    if isinstance(value, Location):
        return value if types.size_of(type_) == 8 and not isinstance(type_, Float) else None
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


def _on_addresses(name: str, left: Value, right: Value) -> Value | None:
    if name in ("+", "-") and isinstance(right, int):
        return _moved(left, right if name == "+" else -right)
    if name == "+" and isinstance(left, int):
        return _moved(right, left)
    if name in ("==", "!=") and 0 in (left, right):
        return int(name == "!=")
    return _difference(left, right) if name == "-" else None


def _in_range(exact: int, type_: Integer, strict: bool) -> int | None:
    wrapped = type_.wrap(exact)
    return None if strict and type_.signed and wrapped != exact else wrapped


def _binary(node: tree.Binary, left: int | Real, right: int | Real, strict: bool) -> Value | None:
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
    if isinstance(node, Number):  # as most of a table is
        return node.value
    loaded: dict[Expression, Value | None] = {}  # each object of a chain may be read twice

    def value(node: Expression) -> Value | None:
        match node:
            case Number():
                return node.value
            case tree.AddressOf():
                return address(node.operand)
            case tree.Convert() | tree.Unary() | tree.Binary():
                return _operate(node, value, strict=False)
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
            case _ if initializer or _is_constexpr(node):
                return load(node)
        return None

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
                    same_type = types.alike(entry.value.type, node.type)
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
