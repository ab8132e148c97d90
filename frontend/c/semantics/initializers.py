"""Resolves braces and designators, and flattens an initialiser to entries sorted by offset.

That is also the order in which gcc evaluates them. It drops an entry that a later one overrides.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from merger.frontend import limits
from merger.frontend.c.semantics import constants, operators, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Entry, Expression
from merger.frontend.c.semantics.types import Array, Record, Type
from merger.frontend.c.syntax.nodes import Range, ast
from merger.frontend.c.syntax.tokens import Span

_Parts = dict[int, "Expression | _Parts"]
"""The initialisers of an aggregate, by the index of the element or field."""


class _Level(types.Node):
    """An aggregate that is being filled, and the index of its next part."""

    type: Array | Record
    parts: _Parts
    index: int = 0

    @property
    def full(self) -> bool:
        if isinstance(self.type, Record):
            return self.index >= len(self.type.layout.fields)
        return self.type.count is not None and self.index >= self.type.count

    @property
    def part_type(self) -> Type:
        if isinstance(self.type, Record):
            return self.type.layout.fields[self.index].type
        return self.type.element

    def put(self, part: Expression | _Parts) -> None:
        if isinstance(self.type, Record) and self.type.tag.union:
            self.parts.clear()
        self.parts[self.index] = part

    def step(self) -> None:
        self.index += 1
        if isinstance(self.type, Record) and self.type.tag.union:
            self.index = len(self.type.layout.fields)

    def descend(self, span: Span) -> _Level:
        type_ = self.part_type
        if not isinstance(type_, (Array, Record)):
            raise span.error(f"a value of type {types.describe(type_)} has no parts")
        parts = self.parts.get(self.index)
        if isinstance(parts, tree.String) and isinstance(type_, Array):
            parts = _characters(parts, type_)
        elif not isinstance(parts, dict):
            parts = {}
        self.put(parts)
        return _Level(type_, parts)


def flatten(scope: Scope, type_: Type, node: ast.Node | Expression) -> tuple[Type, list[Entry]]:
    """The entries, and `type_` with the count that they give to an array without one."""
    value = _checked(scope, node)
    span = value.span if isinstance(value, Expression) else value.coord
    if types.is_variable(type_):
        raise span.error("a variable-length array cannot have an initialiser")
    if not isinstance(type_, Array):
        operators.require_complete(type_, span)
    root = _initial(scope, type_, value)
    if isinstance(type_, Array) and type_.count is None:
        if isinstance(root, dict):
            type_ = replace(type_, count=max(root, default=-1) + 1)
        else:
            type_ = replace(type_, count=types.size_of(root.type) // types.size_of(type_.element))
    entries: list[Entry] = []
    _collect(type_, root, 0, None, entries)
    return type_, entries


def constant_entries(entries: list[Entry]) -> list[Entry]:
    """The entries of a static object: strings, and scalars that `constants` can evaluate."""
    result = []
    for entry in entries:
        match entry.value:
            case tree.Name(type=Record(), symbol=tree.Static(definition=list(inner))):
                result += [part._replace(offset=entry.offset + part.offset) for part in inner]
            case tree.Literal(initialize=tree.Initialize(entries=list(inner))):
                moved = [part._replace(offset=entry.offset + part.offset) for part in inner]
                result += constant_entries(moved)
            case tree.Convert(type=Record(), operand=operand):
                result += constant_entries([entry._replace(value=operand)])
            case tree.Pair(real=real, imag=imag):
                second = entry.offset + types.size_of(real.type)
                result += constant_entries([Entry(entry.offset, real), Entry(second, imag)])
            case value:
                is_plain = isinstance(value, tree.String | tree.Number)
                if not is_plain and constants.evaluate(value, initializer=True) is None:
                    raise value.span.error("this initialiser is not constant")
                result.append(entry)
    return result


def _checked(scope: Scope, node: ast.Node) -> Expression | ast.InitList:
    return node if isinstance(node, (ast.InitList, Expression)) else scope.check(node)


def _fills(type_: Type, value: Expression) -> bool:
    """Whether `value` initialises all of an aggregate, not just its first scalar."""
    match type_, value.type:
        case Array(element=types.Integer(size=size)), Array(element=unit):
            return isinstance(value, tree.String) and types.size_of(unit) == size
        case Record(tag=wanted), Record(tag=given):
            return wanted.matches(given)
    return False


def _initial(scope: Scope, type_: Type, value: Expression | ast.InitList) -> Expression | _Parts:
    """What `value` makes of a whole object of this type."""
    if not isinstance(value, Expression):
        return _braced(scope, type_, value)
    if isinstance(type_, Array) and _fills(type_, value):
        return value
    return operators.convert(value, type_, written=True)


def _characters(string: tree.String, type_: Array) -> _Parts:
    unit = type_.element
    assert isinstance(unit, types.Integer)
    data = string.data[: types.size_of(type_) or None]
    codes = (data[start : start + unit.size] for start in range(0, len(data), unit.size))
    return {
        index: tree.Number(unit, string.span, unit.wrap(int.from_bytes(code, "little")))
        for index, code in enumerate(codes)
    }


def _braced(scope: Scope, type_: Type, node: ast.InitList) -> Expression | _Parts:
    if not isinstance(type_, (Array, Record)) or types.part_of(type_):
        if not node.exprs:
            return operators.convert(constants.zero(types.INT, node.coord), type_)
        return _initial(scope, type_, _checked(scope, node.exprs[0]))
    levels = [_Level(type_, {})]
    for item in node.exprs:
        if isinstance(item, ast.NamedInitializer):
            del levels[1:]
            _designate(scope, levels, item.name, _checked(scope, item.expr))
            continue
        value = _checked(scope, item)
        is_string = isinstance(value, tree.String) and _fills(type_, value)
        if is_string and item is node.exprs[0]:
            return value
        _place(scope, levels, value)
    return levels[0].parts


def _place(scope: Scope, levels: list[_Level], value: Expression | ast.InitList) -> None:
    """Gives `value` to the next part. gcc ignores values for which there is no room."""
    while True:
        while levels[-1].full:
            if len(levels) == 1:
                return
            levels.pop()
            levels[-1].step()
        level = levels[-1]
        type_ = level.part_type
        is_aggregate = isinstance(type_, (Array, Record)) and not types.part_of(type_)
        if not (is_aggregate and isinstance(value, Expression)) or _fills(type_, value):
            level.put(_initial(scope, type_, value))
            return level.step()
        if isinstance(level.type, Array) and not _has_room(type_, value):
            return
        levels.append(level.descend(value.span))


def _has_room(type_: Type, value: Expression) -> bool:
    """A struct of unnamed bit-fields has a size, but no part that could take a value."""
    match type_:
        case Array() if not _fills(type_, value):
            return type_.count != 0 and _has_room(type_.element, value)
        case Record() if not _fills(type_, value):
            return any(_has_room(field.type, value) for field in type_.layout.fields)
    return True


def _designate(
    scope: Scope, levels: list[_Level], path: list[ast.Node], value: Expression | ast.InitList
) -> None:
    designator, span = path[0], path[0].coord
    level = levels[-1]
    if isinstance(designator, Range) and isinstance(level.type, Array):
        low, high = scope.integer_range(designator)
        if not 0 <= low <= high or (level.type.count is not None and high >= level.type.count):
            raise span.error("this index is outside the array")
        indices = range(low, high + 1)
    elif isinstance(designator, ast.ID) and isinstance(level.type, Record):
        fields = types.find_member(level.type, designator.name)
        if not fields:
            raise span.error(f"{types.describe(level.type)} has no member '{designator.name}'")
        index = level.type.layout.fields.index(fields[0])
        indices = range(index, index + 1)
        if len(fields) > 1:
            path = [designator, *path]  # it applies again, inside the anonymous member
    else:
        raise span.error(f"this designator does not fit {types.describe(level.type)}")
    depth = len(levels)
    is_scalar = isinstance(level.type, Array) and types.is_scalar(level.type.element)
    for index in indices:
        del levels[depth:]
        if index != indices.start and index != indices[-1] and is_scalar:
            level.parts[index] = level.parts[indices.start]
            continue
        level.index = index
        if path[1:]:
            levels.append(level.descend(span))
            _designate(scope, levels, path[1:], value)
        else:
            _place(scope, levels, value)
        if index == indices.start and (count := indices.stop - index) > 1:
            values = list(_values(level.parts.get(index, {})))
            if count * max(1, len(values)) > limits.RANGES.most:
                raise span.past(limits.RANGES)
            if any(map(tree.has_effects, values)):
                raise span.unsupported("a side effect in the value of a range designator")


def _values(part: Expression | _Parts) -> Iterator[Expression]:
    if isinstance(part, dict):
        for inner in part.values():
            yield from _values(inner)
    else:
        yield part


def _collect(
    type_: Type,
    part: Expression | _Parts,
    offset: int,
    bits: types.Field | None,
    entries: list[Entry],
) -> None:
    if isinstance(part, tree.String) and isinstance(type_, Array):
        size = len(part.data) if type_.count is None else min(len(part.data), types.size_of(type_))
        filled = Array(type_.element, size // types.size_of(type_.element))
        entries.append(Entry(offset, tree.String(filled, part.span, part.data[:size])))
    elif isinstance(part, Expression):
        entries.append(Entry(offset, part, bits))
    elif isinstance(type_, Array):
        size = types.size_of(type_.element)
        for index in sorted(part):
            _collect(type_.element, part[index], offset + index * size, None, entries)
    elif isinstance(type_, Record):
        for index in sorted(part):
            field = type_.layout.fields[index]
            inner = field if field.width is not None else None
            _collect(field.type, part[index], offset + field.offset, inner, entries)
