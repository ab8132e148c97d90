"""C's types, and their layout on an LP64 machine under the System V ABIs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, dataclass_transform


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Node:
    """Each subclass is a dataclass that compares by identity, since types and trees have cycles."""

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)


class Extent(NamedTuple):
    """What a walk through a type has to do."""

    depth: int = 1
    parts: int = 1


class Type(Node):
    """Types are never changed; compare them with `compatible`. `aligned` overrides alignment.
    With one thread, `atomic` matters only to `is_same`."""

    _: KW_ONLY
    const: bool = False
    volatile: bool = False
    atomic: bool = False
    aligned: int = 0

    @cached_property
    def _extent(self) -> Extent:
        """As far as it is named by a pointer or a function, which is not into a struct."""
        match self:
            case Pointer(target=inner) | Array(element=inner):
                return _around([inner._extent])
            case Function(result=result, parameters=parameters):
                return _around(item._extent for item in (result, *(parameters or ())))
        return Extent()


class Void(Type):
    pass


class Integer(Type):
    """An enum is the integer type that gcc picks for it, with its `enumerators`.

    gcc computes with a bit-field of 33 to 63 bits in a type of just that `width`.
    """

    name: str
    size: int
    signed: bool
    width: int | None = None
    enumerators: tuple[tuple[str, int], ...] = ()

    @property
    def bits(self) -> int:
        return self.width or 8 * self.size

    def wrap(self, value: int) -> int:
        return wrap(value, 8 * self.size, self.signed)


class Float(Type):
    """`digits` counts the bits of the significand. One such as `_Float32` has that `spelling`, and
    the name of the standard type that it behaves like."""

    name: str
    size: int
    digits: int
    spelling: str = ""

    @property
    def rank(self) -> tuple[int, int]:
        """Of two types with one format, C prefers `_FloatN`, and `_FloatNx` least."""
        return self.size, -1 if self.spelling.endswith("x") else bool(self.spelling)


class Pointer(Type):
    """`count` is the N of a parameter that was declared as `T a[N]`."""

    target: Type
    count: int | None = None
    restrict: bool = False


class NullPointer(Pointer):
    """The type of `nullptr`."""


class Array(Type):
    """A variable-length array has a `tree.Local` as `length`. With no count either, it is
    incomplete."""

    element: Type
    count: int | None
    length: Any = None


class Function(Type):
    """`parameters` is None without a prototype."""

    result: Type
    parameters: tuple[Type, ...] | None
    variadic: bool = False


class Opaque(Type):
    """A type that can be declared and measured, but whose values are not supported."""

    name: str
    size: int
    alignment: int


class Field(Node):
    """A bit-field has a `width`, and begins at `bit` (0 to 7) of the byte at `offset`."""

    name: str
    type: Type
    offset: int
    alignment: int
    bit: int = 0
    width: int | None = None


class Layout(Node):
    """`fields` leaves out unnamed bit-fields. An anonymous struct or union has an empty name."""

    fields: list[Field]
    size: int
    alignment: int

    @cached_property
    def extent(self) -> Extent:
        return _around(extent_of(member.type) for member in self.fields)


class Tag(Node):
    """The identity of a struct or union. `search` looks for its definition in system headers.

    A complex type is a struct with a `part` type, and the members `real` and `imag`. `structural`
    is C23's rule, by which two definitions with the same name and members are one type.
    """

    name: str
    union: bool
    search: Callable[[str], object] | None = None
    definition: Layout | None = None
    transparent: bool = False
    part: Float | None = None
    structural: bool = False

    def matches(self, other: Tag) -> bool:
        return self is other or (self.structural and self._outline() == other._outline())

    def _outline(self) -> object:
        if not self.name or not self.definition:
            return self
        fields = [(f.name, describe(f.type), f.offset, f.width) for f in self.definition.fields]
        return self.name, self.union, self.definition.size, fields


class Record(Type):
    tag: Tag

    @property
    def layout(self) -> Layout:
        assert self.tag.definition, "callers check that the type is complete"
        return self.tag.definition


VOID = Void()
BOOL = Integer("_Bool", 1, False)
SIGNED_CHAR = Integer("signed char", 1, True)
UNSIGNED_CHAR = Integer("unsigned char", 1, False)
SHORT = Integer("short", 2, True)
UNSIGNED_SHORT = Integer("unsigned short", 2, False)
INT = Integer("int", 4, True)
UNSIGNED = Integer("unsigned int", 4, False)
LONG = Integer("long", 8, True)
SIZE = Integer("unsigned long", 8, False)
LONG_LONG = Integer("long long", 8, True)
UNSIGNED_LONG_LONG = Integer("unsigned long long", 8, False)
FLOAT = Float("float", 4, 24)
DOUBLE = Float("double", 8, 53)
VOID_POINTER = Pointer(VOID)
NULL_POINTER = NullPointer(VOID)
INT128 = Integer("__int128", 16, True)
UNSIGNED_INT128 = Integer("unsigned __int128", 16, False)

_SIGNED = SIGNED_CHAR, SHORT, INT, LONG, INT128
_UNSIGNED = UNSIGNED_CHAR, UNSIGNED_SHORT, UNSIGNED, SIZE, UNSIGNED_INT128
INTEGERS = {(integer.size, integer.signed): integer for integer in _SIGNED + _UNSIGNED}


def wrap(value: int, bits: int, signed: bool) -> int:
    value &= (1 << bits) - 1
    return value - (1 << bits) if signed and value >> (bits - 1) else value


def is_bool(type_: Type) -> bool:
    return isinstance(type_, Integer) and type_.name == "_Bool"


def is_arithmetic(type_: Type) -> bool:
    return isinstance(type_, (Integer, Float))


def complex_of(part: Float) -> Record:
    return _complex(part.name, part.size, part.digits)


@cache
def _complex(name: str, size: int, digits: int) -> Record:
    part = Float(name, size, digits)
    fields = [Field("real", part, 0, size), Field("imag", part, size, size)]
    return Record(Tag(f"_Complex {name}", False, None, Layout(fields, 2 * size, size), part=part))


def part_of(type_: Type) -> Float | None:
    """None unless the type is complex."""
    return type_.tag.part if isinstance(type_, Record) else None


def is_scalar(type_: Type) -> bool:
    return isinstance(type_, (Integer, Float, Pointer))


def is_variable(type_: Type) -> bool:
    """Whether only the run knows the size."""
    return isinstance(type_, Array) and (type_.length is not None or is_variable(type_.element))


def is_complete(type_: Type) -> bool:
    match type_:
        case Record(tag=tag):
            if tag.definition is None and tag.search:
                tag.search(tag.name)
            return tag.definition is not None
        case Array():
            return type_.count is not None or type_.length is not None
    return not isinstance(type_, (Void, Function))


def size_of(type_: Type) -> int:
    """An array without a count takes no room. As in GNU C, void and functions take a byte."""
    match type_:
        case Integer() | Float() | Opaque():
            return type_.size
        case Pointer():
            return 8
        case Array():
            return size_of(type_.element) * (type_.count or 0)
        case Record():
            return type_.layout.size
    return 1


def alignment_of(type_: Type) -> int:
    if type_.aligned:
        return type_.aligned
    match type_:
        case Array():
            return alignment_of(type_.element)
        case Record():
            return type_.layout.alignment
        case Opaque():
            return type_.alignment
    return size_of(type_)


def extent_of(type_: Type) -> Extent:
    match type_:
        case Record(tag=Tag(definition=Layout() as layout)):
            return layout.extent
        case Array():
            return _around([extent_of(type_.element)])
    return type_._extent


def _around(inner: Iterable[Extent]) -> Extent:
    depths, parts = zip((0, 0), *inner, strict=True)
    return Extent(1 + max(depths), 1 + sum(parts))


def qualified(type_: Type, const: bool, volatile: bool) -> Type:
    """Adds qualifiers. An array has those of its elements."""
    if not const and not volatile:
        return type_
    if isinstance(type_, Array):
        type_ = replace(type_, element=qualified(type_.element, const, volatile))
    return replace(type_, const=type_.const or const, volatile=type_.volatile or volatile)


def array_of(element: Type, count: int | None, length: Any = None) -> Array:
    return Array(element, count, length, const=element.const, volatile=element.volatile)


def unqualified(type_: Type) -> Type:
    if isinstance(type_, Array):
        return array_of(unqualified(type_.element), type_.count, type_.length)
    if not (type_.const or type_.volatile or type_.atomic):
        return type_
    return replace(type_, const=False, volatile=False, atomic=False)


def compatible(left: Type, right: Type) -> bool:
    if left is right:
        return True
    if (left.const, left.volatile) != (right.const, right.volatile):
        return False
    match left, right:
        case (Integer(), Integer()) | (Float(), Float()) | (Opaque(), Opaque()):
            return describe(left) == describe(right)
        case Pointer(target=first), Pointer(target=second):
            return type(left) is type(right) and compatible(first, second)
        case Array(element=first, count=m), Array(element=second, count=n):
            return compatible(first, second) and (m == n or None in (m, n))
        case Record(tag=first_tag), Record(tag=second_tag):
            return first_tag.matches(second_tag)
        case Function() as f, Function() as g:
            if f.parameters is None or g.parameters is None:
                return compatible(f.result, g.result)
            return (
                compatible(f.result, g.result)
                and (len(f.parameters), f.variadic) == (len(g.parameters), g.variadic)
                and all(map(compatible, f.parameters, g.parameters))
            )
    return isinstance(left, Void) and isinstance(right, Void)


def alike(left: Type, right: Type) -> bool:
    """Compatible but for their own qualifiers."""
    return compatible(unqualified(left), unqualified(right))


def is_same(left: Type, right: Type) -> bool:
    """For `_Generic`, which also tells apart the types that only behave alike."""
    if not compatible(left, right) or left.atomic != right.atomic:
        return False
    match left, right:
        case Float(spelling=first), Float(spelling=second):
            return first == second
        case (Pointer(a), Pointer(b)) | (Array(a), Array(b)):
            return is_same(a, b)
        case Function() as f, Function() as g:
            parameters = map(is_same, f.parameters or (), g.parameters or ())
            return is_same(f.result, g.result) and all(parameters)
    return True


def describe(type_: Type) -> str:
    match type_:
        case Integer() | Float() | Opaque():
            return type_.name
        case Pointer():
            return f"pointer to {describe(type_.target)}"
        case Array():
            return f"array of {describe(type_.element)}"
        case Record(tag=tag) if tag.part:
            return tag.name
        case Record(tag=tag):
            return f"{'union' if tag.union else 'struct'} {tag.name}".strip()
    return "function" if isinstance(type_, Function) else "void"


def find_member(record: Record, name: str) -> list[Field]:
    """The way to a member, through anonymous structs and unions; empty if there is none."""
    for member in record.layout.fields:
        if member.name == name:
            return [member]
        anonymous = not member.name and isinstance(member.type, Record) and member.type
        if anonymous and (path := find_member(anonymous, name)):
            return [member, *path]
    return []


class Member(NamedTuple):
    """`aligned` is the alignment that the declaration asks for, or 0."""

    name: str
    type: Type
    width: int | None
    packed: bool
    aligned: int


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def lay_out(
    members: list[Member], *, union: bool, aligned: int, limit: int, padding_aligns: bool
) -> Layout:
    """`limit` comes from `#pragma pack`, or is 0. `padding_aligns` says whether an unnamed
    bit-field adds to the alignment of the whole, which it does not on x86-64."""
    fields = []
    alignment = max(aligned, 1)
    end = 0  # in bits, like `start`
    for member in members:
        natural = alignment_of(member.type)
        wanted = max(1 if member.packed else natural, member.aligned)
        if limit:
            wanted = min(wanted, limit)
        start = 0 if union else end
        bits = 8 * size_of(member.type)
        if member.width is None:
            start = round_up(start, 8 * wanted)
        elif member.width == 0:
            wanted = natural
            start, bits = round_up(start, 8 * natural), 0
        else:
            if member.aligned:
                start = round_up(start, 8 * min(member.aligned, limit or member.aligned))
            if limit:
                wanted = min(max(natural, member.aligned), limit)
            elif not member.packed and start % (8 * natural) + member.width > bits:
                start = round_up(start, 8 * natural)
            bits = member.width
        is_padding = member.width is not None and not member.name
        if not is_padding:
            offset, bit = divmod(start, 8)
            fields.append(Field(member.name, member.type, offset, wanted, bit, member.width))
        if not is_padding or padding_aligns:
            alignment = max(alignment, wanted)
        end = max(end, start + bits)
    return Layout(fields, round_up(end, 8 * alignment) // 8, alignment)
