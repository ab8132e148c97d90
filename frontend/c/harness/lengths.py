"""Guesses from names and types which integer is the length of which pointer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from merger.frontend.c.semantics import types
from merger.frontend.c.semantics.types import Field

_CAPACITY = "cap|capacity|alloc|allocated"
_LENGTH = f"len|length|size|sz|count|cnt|num|bytes|elems|elements|items|memb|used|{_CAPACITY}"
_REMAINING = re.compile("avail.*|.*(left|remaining|remain|avail|available|room|space)")
_POSITION = re.compile(r"[ijk]|.*(index|idx|pos|position|off|offset|start|key|value|seed|hash|id)")


def lengths_of(fields: Sequence[Field]) -> dict[int, int]:
    """For each index of a buffer, the index of its length. A length may serve several."""
    pointers = [index for index, field in enumerate(fields) if _target(field)]
    numbers = [index for index, field in enumerate(fields) if can_count(field)]
    found = {p: n for p in pointers for n in numbers if _names(fields[n].name, fields[p].name)}
    for number in (number for number in numbers if number not in found.values()):
        field, pointer = fields[number], number - 1
        if not (_is_length(field.name) or _is_size_type(field)):
            continue
        # As in (to, from, n).
        while pointer in pointers and pointer not in found and _may_be_many(fields[pointer]):
            if not _alike(fields[pointer], fields[number - 1]):
                break
            found[pointer] = number
            pointer -= 1
    for number in (number for number in numbers if number not in found.values()):
        # As in (n, items). After a number, a `char *` is more often a string.
        pointer = number + 1
        if pointer in pointers and pointer not in found and _is_length(fields[number].name):
            target = _target(fields[pointer])
            if _may_be_many(fields[pointer]) and getattr(target, "name", "") != "char":
                found[pointer] = number
    return found


def counters_of(fields: Sequence[Field]) -> set[str]:
    """The names of the numbers that say how large a buffer is, or how much of it is used."""
    pairs = (extent_of(fields, length) for length in lengths_of(fields).values())
    return {fields[index].name for pair in pairs for index in pair}


def extent_of(fields: Sequence[Field], length: int) -> tuple[int, int]:
    """The indices of a buffer's capacity and of how much it holds, which are often the same."""
    capacity = _capacity_of(fields, length)
    if capacity is not None:
        return capacity, length
    following = fields[length + 1 : length + 2]
    return length, length + bool(_is_capacity(fields[length]) and any(map(_counts_used, following)))


def as_length(field: Field) -> Field | None:
    """Under a name that the rules here know for a length, if its own says that it is one, or that
    it is what remains of a buffer."""
    if can_count(field) and _REMAINING.fullmatch(field.name.lower()):
        return replace(field, name=f"{field.name}_len")
    return field if _counts_used(field) else None


def is_size(field: Field) -> bool:
    return _counts_used(field) or (can_count(field) and _is_size_type(field))


def ranges_of(fields: Sequence[Field]) -> list[int]:
    """The indices of the pointers that are followed by their ends, as in (text, end)."""
    return [
        index
        for index, (first, second) in enumerate(pairwise(fields))
        if _alike(first, second) and not isinstance(_target(first), types.Record)
        if re.fullmatch("(.*_)?(end|last|limit|stop)", second.name.lower())
    ]


def _capacity_of(fields: Sequence[Field], length: int) -> int | None:
    """The neighbour of a length that says how much room there is, as in {data, used, capacity}."""
    for index in length + 1, length - 1:
        field = fields[index] if 0 <= index < len(fields) else None
        if field and can_count(field) and _is_capacity(field):
            return index
    return None


def _is_capacity(field: Field) -> bool:
    return bool(re.fullmatch(f"(.*_)?({_CAPACITY})", field.name.lower()))


def _counts_used(field: Field) -> bool:
    return can_count(field) and _is_length(field.name)


def _target(field: Field) -> types.Type | None:
    match field.type:
        case types.Pointer(target) if isinstance(target, types.Void) or types.is_complete(target):
            return target
    return None


def _alike(first: Field, second: Field) -> bool:
    one, other = _target(first), _target(second)
    return bool(one and other and types.describe(one) == types.describe(other))


def can_count(field: Field) -> bool:
    type_ = field.type
    if not isinstance(type_, types.Integer) or field.width:
        return False
    return type_.name not in ("_Bool", "char") and not type_.enumerators


def _is_length(name: str) -> bool:
    return bool(re.fullmatch(f"n|nb|cb|num.*|n_.*|.*({_LENGTH})\\d?", name.lower()))


def _is_size_type(field: Field) -> bool:
    is_size = types.describe(field.type) == types.SIZE.name
    return is_size and not _POSITION.fullmatch(field.name.lower())


def _names(number: str, pointer: str) -> bool:
    """As key_len and nkeys name key and keys."""
    number, stem = number.lower().replace("_", ""), re.escape(pointer.lower().replace("_", ""))
    pattern = f"{stem}({_LENGTH})|(n|{_LENGTH}){stem}"
    return (number, pointer) == ("argc", "argv") or bool(re.fullmatch(pattern, number))


def _may_be_many(field: Field) -> bool:
    """A pointer to a struct is one struct, unless its name says otherwise."""
    if not isinstance(_target(field), types.Record):
        return True
    return bool(re.fullmatch(r".+[^su]s|.*(arr|array|buf|data)", field.name.lower()))
