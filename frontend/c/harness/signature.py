"""Decides what each parameter of an entry function ranges over, and says so in words."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from merger.frontend.c.harness import lengths, shapes
from merger.frontend.c.harness.shapes import Group, Member, Shape, Signature
from merger.frontend.c.harness.usage import changeable_state, tested_for_null
from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.types import Field, Type
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import reached

_MOST_BLOCKS = 200
_MOST_VALUES = 20_000
"""Every run draws them all, so more would make each path slow."""
_MOST_LINKED_ITEMS = 3
"""Of an array whose elements hold pointers."""
_BACK_LINKS = ("prev", "previous", "parent")


class _TooLargeError(Exception):
    pass


def signature_of(body: tree.Body, units: Sequence[Unit], length: int, depth: int) -> Signature:
    """Linked structs get less than `depth` if they would have too many nodes."""
    fields = [Field(local.name, local.type, 0, 0) for local in body.parameters]
    tested = tested_for_null(own := reached(body, units))
    tested.update(field for x, field in zip(body.parameters, fields, strict=True) if x in tested)
    for tried in range(depth, 0, -1):
        reader = _Reader(body, units, length, tried, tested)
        try:
            parameters = reader.group(fields, _Place())
        except _TooLargeError:
            continue
        reader.assume("no string or array overlaps another argument")
        for name in changeable_state(own, units):
            reader.gap(f"`{name}` is tried only with its initial value; set it in a harness")
        if body.extra:
            reader.gap(f"{body.name} gets nothing for its `...`")
        assumptions, gaps = (tuple(dict.fromkeys(x)) for x in (reader.assumptions, reader.gaps))
        return Signature(body.name, parameters, assumptions, gaps)
    raise body.span.error(
        f"the arguments of '{body.name}' are too large to be inputs; "
        "lower --max-length, or call it from a harness"
    )


@dataclass(frozen=True)
class _Place:
    """`path` has the structs behind the pointers that lead here, of which there are `copies`."""

    name: str = ""
    path: tuple[types.Tag, ...] = ()
    copies: int = 1
    is_parameter: bool = False


@dataclass
class _Reader:
    """The code tests the pointers in `tested` for null."""

    body: tree.Body
    units: Sequence[Unit]
    length: int
    depth: int
    tested: Container[object]

    def __post_init__(self) -> None:
        self._blocks = self._values = 0
        self.assumptions, self.gaps = list[str](), list[str]()
        self.assume, self.gap = self.assumptions.append, self.gaps.append

    def group(self, fields: Sequence[Field], place: _Place, owner: str = "") -> Group:
        """`owner` is the name of the struct, and empty for parameters."""
        places = [
            replace(place, name=f"`{field.name}`{owner and f' in {owner}'}", is_parameter=not owner)
            for field in fields
        ]
        members: dict[int, Member] = {}
        for pointer, length in lengths.lengths_of(fields).items():
            capacity = lengths.capacity_of(fields, length)
            used = length
            if capacity is None and lengths.is_capacity(fields[length]):
                following = fields[length + 1 : length + 2]
                used += bool(following and lengths.counts_used(following[0]))
            capacity = length if capacity is None else capacity
            members |= self._buffer(fields, pointer, capacity, used, places[pointer])
        for start in lengths.ranges_of(fields):
            if members.keys().isdisjoint((start, start + 1)):
                members[start] = Member(fields[start], self._range(fields, start, places[start]))
                members[start + 1] = Member(fields[start + 1], shapes.Fixed("", "(its end)"))
        for index, field in enumerate(fields):
            if index not in members:
                members[index] = Member(field, self._field(field, places[index]))
        listed = [members[index] for index in range(len(fields))]
        for index, member in enumerate(listed):
            others = self._alternatives(member, listed[:index] if not owner else (), places[index])
            listed[index] = replace(member, alternatives=tuple(others))
        return Group(tuple(listed))

    def _alternatives(
        self, member: Member, earlier: Sequence[Member], place: _Place
    ) -> Iterator[int | None]:
        is_block = isinstance(member.shape, shapes.Text | shapes.Buffer | shapes.Reference)
        if not (is_block and isinstance(member.field.type, types.Pointer)):
            return
        if member.field in self.tested and not getattr(member.shape, "optional", False):
            self.assume(f"{place.name} may also be NULL")
            yield None
        for index, other in enumerate(earlier):
            if _may_be_one(member, other):
                self.assume(f"{place.name} may also equal `{other.field.name}`")
                yield index

    def _buffer(
        self, fields: Sequence[Field], pointer: int, capacity: int, used: int, place: _Place
    ) -> dict[int, Member]:
        element = _element(fields[pointer].type)
        if isinstance(element, types.Record):
            if self._is_too_deep(element, place):
                return {}
            place = replace(place, path=(*place.path, element.tag))
        counters = {index: cast(types.Integer, fields[index].type) for index in (used, capacity)}
        most = min(self.length, *(_span(item.bits, item.signed)[1] for item in counters.values()))
        items = self._items(element, most, place)
        self._spend(place, blocks=2)
        members = {
            index: Member(fields[index], shapes.Number(counter, (0, items.count)))
            for index, counter in counters.items()
        }
        if used != capacity:
            members[used] = replace(members[used], within=capacity)
            self.assume(f"`{fields[used].name}` is from 0 to `{fields[capacity].name}`")
        self.assume(
            f"{place.name} points to exactly `{fields[capacity].name}` elements, "
            f"from 0 to {items.count}"
        )
        return members | {pointer: Member(fields[pointer], shapes.Buffer(items, capacity))}

    def _range(self, fields: Sequence[Field], start: int, place: _Place) -> Shape:
        items = self._items(_element(fields[start].type), self.length, place)
        self._spend(place, blocks=2)
        self.assume(
            f"{place.name} points to from 0 to {items.count} elements, "
            f"and `{fields[start + 1].name}` just past them"
        )
        return shapes.Range(items)

    def _field(self, field: Field, place: _Place) -> Shape:
        match field.type:
            case types.Integer() as type_ if field.width:
                return shapes.Number(type_, _span(min(field.width, 64), type_.signed))
            case types.Pointer(target=types.Record(tag=tag)) if (
                field.name in _BACK_LINKS and place.path[-1:] == (tag,)
            ):
                self.assume(f"{place.name} points back, and is NULL in the first node")
                return shapes.Owner() if place.path[-2:] == (tag, tag) else shapes.NULL
        return self._shape(field.type, place)

    def _shape(self, type_: Type, place: _Place) -> Shape:
        self._spend(place, values=1)
        match type_:
            case types.Integer() | types.Float():
                if type_.size > 8:
                    self.gap(f"{place.name} takes only the values of a 64-bit type")
                if getattr(type_, "enumerators", ()):
                    self.assume("an enum has the value of one of its constants")
                return shapes.Number(type_)
            case types.Pointer():
                return self._pointer(type_, place)
            case types.Record():
                return self._record(type_, place)
            case types.Array(element=element, count=int(count)) if count:
                if _is_char(element):
                    return self._text(min(count - 1, self.length), place, inline=True)
                items = self._items(element, min(count, self.length), place)
                if items.count < count:
                    self.assume(f"{place.name} is zero after its first {items.count} elements")
                return items
            case types.Array():
                self.gap(f"{place.name} has no elements, since its length is unknown")
                return shapes.Fixed("", "{}")
        return self._unknown(place, types.describe(type_), shapes.Fixed("", "0"))

    def _text(self, most: int, place: _Place, inline: bool = False) -> Shape:
        self._spend(place, values=most, blocks=0 if inline else 2)
        self.assume(f"{place.name} is a string of up to {most} characters")
        return shapes.Text(most, inline)

    def _items(self, element: Type, count: int, place: _Place) -> shapes.Items:
        count = min(count, _MOST_LINKED_ITEMS) if _pointers_in(element) else count
        name = f"each element of {place.name}"
        inner = _Place(name, place.path, place.copies * max(count, 1))
        return shapes.Items(self._shape(element, inner), types.size_of(element), count)

    def _record(self, record: types.Record, place: _Place) -> Shape:
        fields = record.layout.fields
        name = types.describe(record) if record.tag.name else place.name
        if record.tag.union and len(fields) > 1:
            fields = [max(fields, key=lambda field: types.size_of(field.type))]
            if _pointers_in(record) or not types.is_arithmetic(fields[0].type):
                self.gap(f"{name} always holds its member `{fields[0].name}`")
        return self.group(fields, place, name)

    def _pointer(self, pointer: types.Pointer, place: _Place) -> Shape:
        target = self._completed(pointer.target)
        if isinstance(target, types.Record) and target.tag.name == "_IO_FILE":
            stream = "stdout" if re.match("`(out|log|err|dst|dest)", place.name) else "stdin"
            self.assume(f"{place.name} is {stream}")
            return shapes.Fixed(stream, stream)
        if not types.is_complete(target) or types.is_variable(target):
            return self._unknown(place, f"a {types.describe(pointer)}", shapes.NULL)
        size = types.size_of(target)
        if count := pointer.count:
            items = self._shape(types.array_of(target, count), place)
            return shapes.Reference(items, size * count)
        if _is_char(target):
            return self._text(self.length, place)
        self._spend(place, blocks=1)
        if _is_bytes(target):
            self.assume(f"{place.name} points to {self.length} bytes and a zero")
            return shapes.Reference(self._items(target, self.length, place), self.length + 1)
        inner = replace(place, name=f"the target of {place.name}", is_parameter=False)
        is_linked = False
        if isinstance(target, types.Record):
            if is_linked := self._reaches(target, target.tag, set()):
                self.assume(
                    f"a chain of {types.describe(target)} has at most {self.depth} nodes "
                    "(--max-depth), and no node is shared"
                )
            if self._is_too_deep(target, place):
                return shapes.NULL
            inner = replace(inner, path=(*place.path, target.tag))
        optional = is_linked and not place.is_parameter
        if not optional:
            self.assume(f"{place.name} points to one {types.describe(target)}")
        return shapes.Reference(self._shape(target, inner), size, optional)

    def _is_too_deep(self, record: types.Record, place: _Place) -> bool:
        return place.path.count(record.tag) >= self.depth

    def _unknown(self, place: _Place, what: str, instead: shapes.Fixed) -> Shape:
        if place.is_parameter:
            raise self.body.span.error(
                f"{place.name} of '{self.body.name}' cannot be an input: it is {what}, which "
                "merger cannot make up; call the function from a harness that passes one"
            )
        self.gap(f"{place.name} is always {instead.shown}, since it is {what}")
        return instead

    def _completed(self, type_: Type) -> Type:
        """A struct that is opaque here may be defined in another file."""
        if not isinstance(type_, types.Record) or types.is_complete(type_):
            return type_
        others = (unit.find_tag(type_.tag.name) for unit in self.units)
        return next((other for other in others if other and types.is_complete(other)), type_)

    def _reaches(self, type_: Type, tag: types.Tag, seen: set[types.Tag]) -> bool:
        for target in map(self._completed, _pointers_in(type_)):
            if isinstance(target, types.Record):
                if target.tag is tag:
                    return True
                if target.tag in seen:
                    continue
                seen.add(target.tag)
            if self._reaches(target, tag, seen):
                return True
        return False

    def _spend(self, place: _Place, values: int = 0, blocks: int = 0) -> None:
        self._values += values * place.copies
        self._blocks += blocks * place.copies
        if self._values > _MOST_VALUES or self._blocks > _MOST_BLOCKS:
            raise _TooLargeError


def _may_be_one(a: Member, b: Member) -> bool:
    """Whether a caller may pass one object for both, and the function could write to it."""
    match a, b:
        case (
            Member(Field(type=types.Pointer() as left), shapes.Reference(size=size)),
            Member(Field(type=types.Pointer() as right), shapes.Reference(size=other_size)),
        ) if size == other_size and not (left.count or right.count or _is_bytes(left.target)):
            is_alike = types.alike(left.target, right.target)
            is_read_only = left.target.const and right.target.const
            return is_alike and not (is_read_only or left.restrict or right.restrict)
    return False


def _pointers_in(type_: Type) -> list[Type]:
    """Their targets."""
    match type_:
        case types.Pointer():
            return [type_.target]
        case types.Array():
            return _pointers_in(type_.element)
        case types.Record() if types.is_complete(type_):
            return [target for field in type_.layout.fields for target in _pointers_in(field.type)]
    return []


def _element(pointer: Type) -> Type:
    assert isinstance(pointer, types.Pointer)
    return types.UNSIGNED_CHAR if isinstance(pointer.target, types.Void) else pointer.target


def _is_bytes(type_: Type) -> bool:
    return isinstance(type_, types.Integer) and type_.size == 1 and not types.is_bool(type_)


def _is_char(type_: Type) -> bool:
    return isinstance(type_, types.Integer) and type_.name == "char"


def _span(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
