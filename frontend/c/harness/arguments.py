"""Decides what each parameter of a function ranges over, and says so in words."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from merger.frontend.c.harness import lengths, shapes
from merger.frontend.c.harness.callers.functions import Function, compared_with
from merger.frontend.c.harness.callers.keeping import Library
from merger.frontend.c.harness.shapes import Group, Member, Shape
from merger.frontend.c.harness.usage import tested_for_null
from merger.frontend.c.semantics import types
from merger.frontend.c.semantics.types import Field, Type
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.semantics.uses import reached

_MOST_BLOCKS = 200
_MOST_VALUES = 20_000
"""Every run draws them all, so more would make each path slow."""
_MOST_LINKED_ITEMS = 3
"""Of an array whose elements hold pointers."""
_BACK_LINKS = ("prev", "previous", "parent")
_LARGEST_SIZE = 4096
"""A larger constant to which a size is compared is a limit, and no size that callers pass."""
_LONGEST_KEY = 64


class TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class _Place:
    """`path` has the structs behind the pointers that lead here, of which there are `copies`."""

    name: str = ""
    path: tuple[types.Tag, ...] = ()
    copies: int = 1
    is_parameter: bool = False


@dataclass
class Reader:
    """Of one call of `function`. Under the first rules it has no `library` to consult. If the call
    only `prepares` a state, it gets no null pointer and no large size."""

    function: Function
    units: Sequence[Unit]
    length: int
    depth: int
    library: Library | None
    prepares: bool = False

    def __post_init__(self) -> None:
        self._blocks = self._values = 0
        self.assumptions, self.gaps = list[str](), list[str]()
        self.assume, self.gap = self.assumptions.append, self.gaps.append
        self.body, self._parameter = self.function.body, ""
        self.fields = [Field(local.name, local.type, 0, 0) for local in self.body.parameters]
        self._tested = tested = tested_for_null(reached(self.body, self.units))
        tested.update(
            f for x, f in zip(self.body.parameters, self.fields, strict=True) if x in tested
        )
        if self.prepares:  # it may insist on a key of some length
            limits = (limit for index in range(len(self.fields)) for limit in self._limits(index))
            self._longest = max([self.length, *(n for n in limits if n <= _LONGEST_KEY)])
        else:
            self._longest = self.length
        self.invented: dict[str, types.Record] = {}
        """By parameter, a struct in it that was made up although the library keeps it."""

    def parameters(self, made: Mapping[int, Shape]) -> Group:
        """`made` has the parameters that are no inputs."""
        suffix = f" of {self.function.name}" * self.prepares
        places = [_Place(f"`{field.name}`{suffix}", is_parameter=True) for field in self.fields]
        members = {index: Member(self.fields[index], shape) for index, shape in made.items()}
        members |= self._passed_buffers(places, made)
        for index, field in enumerate(self.fields):
            if index not in members:
                self._parameter = field.name
                members[index] = Member(field, self._argument(index, places[index]))
        return self._with_alternatives(members, places)

    def left_to_callers(
        self, fields: Sequence[Field], never_set: Container[str], state: str
    ) -> Group:
        """Of the members of a state, the buffers and those that the library has `never_set`."""
        self._parameter = state
        places = [_Place(f"`{field.name}` in `{state}`") for field in fields]
        members = self._buffers([lengths.as_length(f) or f for f in fields], fields, places)
        # That one function tolerates a null buffer with a length does not make the others do so.
        self._tested -= {fields[index] for index in members}
        for index, field in enumerate(fields):
            if index not in members:
                is_drawn = field.name in never_set
                shape = self._field(field, places[index]) if is_drawn else shapes.UNSET
                members[index] = Member(field, shape)
        return self._with_alternatives(members, places)

    def _group(self, fields: Sequence[Field], place: _Place, owner: str) -> Group:
        """`owner` is the name of the struct."""
        places = [replace(place, name=f"`{f.name}` in {owner}", is_parameter=False) for f in fields]
        members = self._buffers(fields, fields, places)
        for index, field in enumerate(fields):
            if index not in members:
                members[index] = Member(field, self._field(field, places[index]))
        return self._with_alternatives(members, places)

    def _passed_buffers(self, places: Sequence[_Place], made: Container[int]) -> dict[int, Member]:
        """A parameter may point at a length or at a cursor, as those of iconv do. Each such is
        paired up as if the function got what it points at."""
        if not self.library:
            return self._buffers(self.fields, self.fields, places)
        fields, seen = self.fields, list(self.fields)
        accesses = [self.library.accesses.of(self.function, index) for index in range(len(fields))]
        for index, (field, access) in enumerate(zip(fields, accesses, strict=True)):
            if index in made or self._is_size_of_struct(index):
                seen[index] = replace(field, type=types.VOID)
            elif isinstance(field.type, types.Pointer) and access.needs and not access.is_indexed:
                inner = replace(field, type=field.type.target)
                if isinstance(inner.type, types.Pointer):
                    seen[index] = inner
                elif access.reads and not _is_bytes(inner.type):  # or else it is only a result
                    seen[index] = lengths.as_length(inner) or field
        for pointer, length in lengths.lengths_of(seen).items():
            access, is_cursor = accesses[pointer], seen[pointer] is not fields[pointer]
            if seen[length] is fields[length]:
                if is_cursor and not access.writes:
                    seen[pointer] = fields[pointer]
            elif not is_cursor:
                is_many = access.is_indexed or access.escapes or not access.needs | access.writes
                if not (is_many or _is_bytes(_element(fields[pointer].type))):
                    seen[pointer] = replace(fields[pointer], type=types.VOID)  # as in (&sum, &n)
                elif accesses[length].grows and lengths.extent_of(seen, length)[0] == length:
                    seen[length] = fields[length]  # it counts what was done, and is no limit
        return self._buffers(seen, fields, places)

    def _buffers(
        self, seen: Sequence[Field], fields: Sequence[Field], places: Sequence[_Place]
    ) -> dict[int, Member]:
        """With their lengths and ends. They are found among the `fields` as they are `seen`."""
        names = [
            "*" * (one.type is not field.type) + field.name
            for one, field in zip(seen, fields, strict=True)
        ]
        named = [replace(one, name=name) for one, name in zip(seen, names, strict=True)]
        places = [
            replace(place, name=place.name.replace(f"`{field.name}`", f"`{name}`", 1))
            for place, field, name in zip(places, fields, names, strict=True)
        ]
        members: dict[int, Member] = {}
        for pointer, length in lengths.lengths_of(seen).items():
            self._enter(fields[pointer], places[pointer])
            members |= self._buffer(
                named, pointer, *lengths.extent_of(seen, length), places[pointer]
            )
        for start in lengths.ranges_of(seen):
            if members.keys().isdisjoint((start, start + 1)) and not names[start + 1].startswith(
                "*"
            ):
                members[start] = Member(fields[start], self._range(named, start, places[start]))
                members[start + 1] = Member(fields[start + 1], shapes.Fixed("", "(its end)"))
        for index, member in members.items():
            shape = member.shape
            if isinstance(shape, shapes.Number | shapes.Buffer | shapes.Range):
                shape = replace(shape, indirect=names[index].startswith("*"))
            members[index] = replace(member, field=fields[index], shape=shape)
        return members

    def _limits(self, index: int) -> list[int]:
        """The constants to which a parameter that is a size is compared."""
        if not (self.library and lengths.is_size(self.fields[index])):
            return []
        return list(compared_with(self.library.functions, self.function, index))

    def _is_size_of_struct(self, index: int) -> bool:
        """As a library asks for, to see that its caller was compiled with the same header."""
        targets = (getattr(field.type, "target", None) for field in self.fields)
        records = (t for t in targets if isinstance(t, types.Record) and types.is_complete(t))
        is_named = self.fields[index].name.lower().endswith("size")
        sizes = {types.size_of(record) for record in records}
        return is_named and len(limits := set(self._limits(index))) == 1 and limits <= sizes

    def _enter(self, field: Field, place: _Place) -> None:
        if place.is_parameter:
            self._parameter = field.name

    def _argument(self, index: int, place: _Place) -> Shape:
        field = self.fields[index]
        if self.library and self.prepares:
            if isinstance(type_ := field.type, types.Integer) and lengths.is_size(field):
                limits = (limit + 1 for limit in self._limits(index) if limit <= _LARGEST_SIZE)
                most = max([self.length, *limits])
                most = min(most, _span(type_.bits, type_.signed)[1])
                self.assume(f"{place.name} is from 0 to {most}")
                return shapes.Number(type_, (0, most))
            is_optional = field in self._tested and isinstance(type_, types.Pointer)
            if is_optional and not types.is_complete(self.completed(_target(type_))):
                place = replace(place, is_parameter=False)  # so it is null, and a gap
        return self._field(field, place)

    def _with_alternatives(self, members: Mapping[int, Member], places: Sequence[_Place]) -> Group:
        listed = [members[index] for index in range(len(places))]
        for index, (member, place) in enumerate(zip(listed, places, strict=True)):
            others = self._alternatives(member, listed[:index] if place.is_parameter else (), place)
            listed[index] = replace(member, alternatives=() if self.prepares else tuple(others))
        return Group(tuple(listed))

    def _alternatives(
        self, member: Member, earlier: Sequence[Member], place: _Place
    ) -> Iterator[int | None]:
        is_block = isinstance(
            member.shape, shapes.Text | shapes.Buffer | shapes.Reference | shapes.Made
        )
        is_block |= getattr(member.shape, "indirect", False)
        if not (is_block and isinstance(member.field.type, types.Pointer)):
            return
        if member.field in self._tested and not getattr(member.shape, "optional", False):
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
        most = min(self._longest, *(_span(item.bits, item.signed)[1] for item in counters.values()))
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
        if self.library and self.library.struct(record).is_kept:
            self.invented.setdefault(self._parameter, record)
        return self._group(fields, place, name)

    def _pointer(self, pointer: types.Pointer, place: _Place) -> Shape:
        target = self.completed(pointer.target)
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

    def completed(self, type_: Type) -> Type:
        """A struct that is opaque here may be defined in another file."""
        if not isinstance(type_, types.Record) or types.is_complete(type_):
            return type_
        others = (unit.find_tag(type_.tag.name) for unit in self.units)
        return next((other for other in others if other and types.is_complete(other)), type_)

    def _reaches(self, type_: Type, tag: types.Tag, seen: set[types.Tag]) -> bool:
        for target in map(self.completed, _pointers_in(type_)):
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
            raise TooLargeError


def _may_be_one(a: Member, b: Member) -> bool:
    """Whether a caller may pass one object for both, and the function could write to it."""
    match a, b:
        case Member(shape=shapes.Made()), Member(shape=shapes.Made()):
            a, b = (replace(each, shape=shapes.Reference(shapes.NULL, 0)) for each in (a, b))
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


def _target(pointer: Type) -> Type:
    assert isinstance(pointer, types.Pointer)
    return pointer.target


def _element(pointer: Type) -> Type:
    return types.UNSIGNED_CHAR if isinstance(_target(pointer), types.Void) else _target(pointer)


def _is_bytes(type_: Type) -> bool:
    return isinstance(type_, types.Integer) and type_.size == 1 and not types.is_bool(type_)


def _is_char(type_: Type) -> bool:
    return isinstance(type_, types.Integer) and type_.name == "char"


def _span(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
