"""Places the members of a struct or union as gcc does under the System V ABIs."""

from __future__ import annotations

from typing import NamedTuple

from merger.frontend.c.semantics.types import Field, Layout, Type, alignment_of, size_of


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
