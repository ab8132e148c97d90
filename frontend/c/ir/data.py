"""Types, the shapes of objects, and the values that need no address."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from math import gcd
from typing import Literal, dataclass_transform

_SCALARS: dict[tuple[str, int, bool], Scalar] = {}


@dataclass(frozen=True, slots=True, eq=False)
class Scalar:
    """A machine type. `_Bool` is an unsigned byte that lowering keeps at 0 or 1.

    Every pass compares types at every step, so equal ones are one object.
    """

    kind: Literal["int", "float", "pointer"]
    size: int
    signed: bool = False

    def __new__(cls, kind: str, size: int, signed: bool = False) -> Scalar:
        return _SCALARS.setdefault((kind, size, signed), object.__new__(cls))

    def __reduce__(self) -> tuple[object, ...]:
        return Scalar, (self.kind, self.size, self.signed)

    @property
    def bits(self) -> int:
        return 8 * self.size


BYTE = Scalar("int", 1)
INT = Scalar("int", 4, signed=True)
LONG = Scalar("int", 8, signed=True)
SIZE = Scalar("int", 8)
POINTER = Scalar("pointer", 8)

FARTHEST = 1 << 47
"""No object is as large, nor is a process's address space any larger."""
SATURATED = 1 << 62
MOST_ALIGNED = 16
"""Each object is taken to begin at a multiple of this."""
WINDOW_BITS = 28


@dataclass(frozen=True, slots=True)
class Array:
    """`count` is None where only the run knows it."""

    element: Shape
    count: int | None

    @property
    def size(self) -> int:
        return self.element.size * (self.count or 0)


@dataclass(frozen=True, slots=True)
class Member:
    """`name` is empty for an anonymous struct."""

    name: str
    offset: int
    shape: Shape


@dataclass(frozen=True, slots=True)
class Record:
    """A struct or union. `members` are sorted and disjoint: it omits bit-fields, and is empty
    for a union."""

    members: tuple[Member, ...]
    size: int


Shape = Scalar | Array | Record
"""How the program declared an object. Shapes name its parts; they never restrict an access."""


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Entity:
    """Each subclass is a dataclass that compares by identity, so it can key an analysis."""

    def __init_subclass__(cls) -> None:
        dataclass(eq=False)(cls)


class Variable(Entity):
    """A temporary has no declaration; its `name` is then the source text that it stands for."""

    name: str
    type: Scalar
    temporary: bool = False


@dataclass(frozen=True, slots=True)
class Constant:
    """An integer lies in its type's range. A float is its bytes, read as an unsigned integer."""

    value: int
    type: Scalar

    def __reduce__(self) -> tuple[object, ...]:
        return Constant, (self.value, self.type)


@dataclass(frozen=True, slots=True)
class Alignment:
    """An address leaves `remainder` when it is divided by `modulus`, a power of two."""

    modulus: int = 1
    remainder: int = 0

    def __reduce__(self) -> tuple[object, ...]:
        return Alignment, (self.modulus, self.remainder)

    def moved(self, distance: int) -> Alignment:
        return _alignment(self.modulus, (self.remainder + distance) % self.modulus)

    def indexed(self, index: object, scale: int) -> Alignment:
        if isinstance(index, Constant):
            return self.moved(index.value * scale)
        return self.joined(self.moved(scale))

    def joined(self, other: Alignment) -> Alignment:
        """What holds if either does."""
        modulus = gcd(self.modulus, other.modulus, self.remainder - other.remainder)
        return _alignment(modulus, self.remainder % modulus)


_alignment = cache(Alignment)
