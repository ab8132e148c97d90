"""Divides an object into cells along the lines of its declared type."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from merger.frontend.c import ir


class Piece(NamedTuple):
    """`path` continues the object's name, as `[3].count` does."""

    start: int
    size: int
    path: str
    signed: bool = False


def member_array(shape: ir.Shape | None, start: int, size: int) -> tuple[str, ir.Array] | None:
    """The path to the member array or row that has just these bytes, and its shape."""
    match shape:
        case ir.Array(element=element) if element.size:
            index, within = divmod(start, element.size)
            if isinstance(element, ir.Array) and (within, element.size) == (0, size):
                return f"[{index}]", element
            if inner := member_array(element, within, size):
                return f"[{index}]{inner[0]}", inner[1]
        case ir.Record():
            for member in shape.members:
                path, within = f".{member.name}" if member.name else "", start - member.offset
                if isinstance(member.shape, ir.Array) and (within, member.shape.size) == (0, size):
                    return path, member.shape
                is_inside = 0 <= within < member.shape.size
                if is_inside and (inner := member_array(member.shape, within, size)):
                    return path + inner[0], inner[1]
    return None


def piece_at(shape: ir.Shape | None, offset: int) -> Piece:
    """The scalar that holds a byte. A byte that no scalar holds is a piece of its own."""
    start, path = 0, ""
    while True:
        within = offset - start
        match shape:
            case ir.Scalar() if within < shape.size:
                return Piece(start, shape.size, path, shape.signed)
            case ir.Array(element=element) if element.size:
                index = within // element.size
                start, path, shape = start + index * element.size, f"{path}[{index}]", element
                continue
            case ir.Record(members=members) if members:
                member = members[max(bisect_right(members, within, key=lambda m: m.offset) - 1, 0)]
                if 0 <= within - member.offset < member.shape.size:
                    start, shape = start + member.offset, member.shape
                    path += f".{member.name}" if member.name else ""
                    continue
        return Piece(offset, 1, f"{path}.byte[{within}]")
