"""What an input of some C type is made of.

A driver draws every value of a shape, in the order of its fields, whatever the earlier ones were.
So a witness can be read back by walking the same shape.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from merger.frontend.c.semantics import tree, types

BLANK = ord("a")
"""A character is its drawn value xor this, or 1 in place of 0. So an unconstrained one is
readable."""


@dataclass(frozen=True)
class Number:
    """`span` is its least and its greatest value, if they are not those of the type.

    Here and below, an argument that is `indirect` is a pointer to what the shape describes.
    """

    type: types.Integer | types.Float
    span: tuple[int, int] | None = None
    indirect: bool = False


@dataclass(frozen=True)
class Text:
    """A length and `most` characters. It is `inline` in an array, or else in a block of its own."""

    most: int
    inline: bool = False


@dataclass(frozen=True)
class Items:
    """An array whose first `count` elements, of `size` bytes each, are inputs. The rest is zero."""

    element: Shape
    size: int
    count: int


@dataclass(frozen=True)
class Buffer:
    """A pointer to as many of the items as the member at index `length` of its group says."""

    items: Items
    length: int
    indirect: bool = False


@dataclass(frozen=True)
class Range:
    """A pointer to a number of the items, drawn first. The next member points past the last."""

    items: Items
    indirect: bool = False


@dataclass(frozen=True)
class Reference:
    """A pointer to a block of `size` bytes. If it is `optional`, a choice is drawn first."""

    target: Shape
    size: int
    optional: bool = False


@dataclass(frozen=True)
class Fixed:
    """No input. `value` is a C expression to store, if any; `shown` is its name in a finding."""

    value: str
    shown: str


@dataclass(frozen=True)
class Owner:
    """A link back to the struct that points at this one."""


@dataclass(frozen=True)
class Made:
    """No input: a pointer to the signature's state of this name."""

    name: str
    indirect: bool = False


@dataclass(frozen=True)
class Member:
    """`within` is the index of a member of its group that it does not exceed.

    A pointer may be one of its `alternatives` instead: None for null, or the index of an earlier
    member. That choice is drawn after the whole group, as a position in them from 1.
    """

    field: types.Field
    shape: Shape
    within: int | None = None
    alternatives: tuple[int | None, ...] = ()


@dataclass(frozen=True)
class Group:
    """A struct's members, or a function's parameters."""

    members: tuple[Member, ...]

    @property
    def order(self) -> list[int]:
        """Numbers are drawn first, since some are the lengths of other members."""
        indices = range(len(self.members))
        return sorted(indices, key=lambda index: not isinstance(self.members[index].shape, Number))


Shape = Number | Text | Items | Buffer | Range | Reference | Fixed | Owner | Made | Group
NULL = Fixed("0", "NULL")
UNSET = Fixed("", "")


@dataclass(frozen=True)
class Call:
    """The run goes on only if the result passes the comparison `success`, such as `== 0`. With
    `gives`, the result is the state of that name, or points at it."""

    symbol: tree.Static
    body: tree.Body
    parameters: Group
    success: str = ""
    gives: str = ""


@dataclass(frozen=True)
class State:
    """A struct that the library sets up: in a block of `size` zeros, unless it allocates its own.

    One of the `makers` is called, then the members in `filled` are drawn, and then one of each
    list of `setters` is called. Where there are several, a position among them is drawn first.
    """

    name: str
    size: int
    makers: tuple[Call, ...]
    filled: Group
    setters: tuple[tuple[Call, ...], ...]


@dataclass(frozen=True)
class Signature:
    """`assumptions` bound the inputs. `gaps` name what should be an input and is not.

    After the `states` are made come up to `rounds` of the `earlier` calls, and then the `entry`.
    Before each, a position among the earlier ones is drawn, from 1; 0 goes on to the entry.
    """

    entry: Call
    assumptions: tuple[str, ...]
    gaps: tuple[str, ...]
    states: tuple[State, ...] = ()
    earlier: tuple[Call, ...] = ()
    rounds: int = 0
    doubts: Mapping[tuple[str, int], str] = dataclasses.field(default_factory=dict)
    """By file and line, why a fault there may not be one that a caller can cause."""

    @property
    def preparing(self) -> list[Call]:
        """Every call that may come before the last."""
        choices = (each for state in self.states for each in (state.makers, *state.setters))
        return [*(call for calls in choices for call in calls), *self.earlier]
