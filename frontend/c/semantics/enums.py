"""Gives an enum and its constants the types that gcc picks for them."""

from __future__ import annotations

from dataclasses import replace

from merger.frontend.c.semantics import declarators, expressions, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.types import Integer, Type
from merger.frontend.c.syntax.nodes import ast


def enum_type(scope: Scope, node: ast.Enum) -> Type:
    fixed = _fixed_type(scope, node)
    if node.values is None:
        if fixed and node.name:
            scope.tags.setdefault(node.name, fixed)
        return scope.find_tag(node.name) or types.UNSIGNED
    earlier = scope.tags.get(node.name)
    if scope.unit.target.c23 and isinstance(earlier, Integer) and earlier.enumerators:
        scope.unit.doubtful = True  # gcc checks that the definitions agree
        return earlier
    numbers = _declare_constants(scope, node, fixed)
    values = [int(number.value) for number in numbers]
    type_ = fixed or _chosen_type(scope, node, min(values), max(values))
    wide = [number for number in numbers if number.type is not types.INT]
    # Since gcc 13, one constant that is no int gives all of them the type of the enum.
    for number in numbers if wide and scope.unit.target.gcc >= 13 else wide:
        number.type = type_
    names = (item.name for item in node.values.enumerators)
    type_ = replace(type_, enumerators=tuple(zip(names, values, strict=True)))
    if node.name:
        scope.tags[node.name] = type_
    return type_


def _fixed_type(scope: Scope, node: ast.Enum) -> Integer | None:
    if node.underlying_type is None:
        return None
    type_ = types.unqualified(declarators.declared_type(scope, node.underlying_type, node.coord))
    if not isinstance(type_, Integer):
        raise node.coord.error(f"an enum cannot have the type {types.describe(type_)}")
    return type_


def _declare_constants(scope: Scope, node: ast.Enum, fixed: Integer | None) -> list[tree.Number]:
    numbers = []
    value = -1
    for item in node.values.enumerators:
        value = expressions.integer_constant(scope, item.value) if item.value else value + 1
        if item.name in scope.names:
            raise item.coord.error(f"'{item.name}' is declared twice")
        fitting = (t for t in (types.INT, types.UNSIGNED, types.LONG) if t.wrap(value) == value)
        numbers.append(tree.Number(fixed or next(fitting, types.SIZE), item.coord, value))
        scope.names[item.name] = numbers[-1]
    return numbers


def _chosen_type(scope: Scope, node: ast.Enum, low: int, high: int) -> Integer:
    attributes = {attribute.name: attribute for attribute in node.attributes}
    for size in (1, 2, 4, 8) if "packed" in attributes or scope.unit.target.short_enums else (4, 8):
        type_ = types.INTEGERS[size, low < 0]
        if (type_.wrap(low), type_.wrap(high)) == (low, high):
            break
    if "mode" in attributes:
        resized = declarators.with_mode(type_, attributes["mode"])
        return resized if isinstance(resized, Integer) else type_
    return type_
