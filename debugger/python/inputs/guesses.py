"""What stands where an annotation would, for a value whose type is not declared."""

from __future__ import annotations

from typing import Any

from merger.debugger.python.tracer.doubts import Basis


class Guess:
    """`other` is what must do no harm if the guess is to be enough: `float` for a number, None if
    nothing else makes sense, and otherwise `object`. With `is_operated_on`, the code does more to
    the value than test its type and pass it on. With `is_stated`, its annotation allows
    any type."""

    def __init__(
        self,
        options: list[Any],
        other: type | None = object,
        basis: Basis = Basis.USE,
        is_operated_on: bool = False,
        is_stated: bool = False,
    ) -> None:
        self.options, self.other = options, other
        self.basis, self.is_operated_on, self.is_stated = basis, is_operated_on, is_stated


def blind() -> Guess:
    """For a part of a value, of which nothing is known."""
    return Guess([int], basis=Basis.NONE)


class Duck:
    """An object of no known class. `methods` has the result of each."""

    def __init__(self, fields: dict[str, Any], methods: dict[str, Any]) -> None:
        self.fields, self.methods = fields, methods


class Keyed:
    """A dict with the keys that the code spells out."""

    def __init__(self, required: dict[str, Any], optional: dict[str, Any]) -> None:
        self.required, self.optional = required, optional
