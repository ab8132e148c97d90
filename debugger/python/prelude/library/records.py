"""`struct`, for integers, bytes and truth values. Floats run for real."""

from __future__ import annotations

import re
import struct
import sys
from typing import Any

from merger.debugger.python.prelude.common import as_index, as_size, models, replaces
from merger.debugger.python.tracer.primitives import computed, decline

_FIELD = re.compile(r"\s*([0-9]*)(\S)")
_MOST_FIELDS = 256


def _layout(format: str | bytes) -> list[Any]:
    """The size and the byte order, then each field's code, offset and width. It is empty if the
    format is wrong, or has a code that is not modelled."""
    text = format.decode("latin-1") if isinstance(format, bytes) else format
    try:
        size = struct.calcsize(format)
    except (struct.error, ValueError):
        return []
    done = mode = text[:1] if text[:1] in "@=<>!" else ""
    layout: list[Any] = [size, {"<": "little", ">": "big", "!": "big"}.get(done, sys.byteorder)]
    for digits, code in _FIELD.findall(text[len(done) :]):
        count, width = int(digits or 1), struct.calcsize(mode + code)
        if code not in "xcs?bBhHiIlLqQ" or (code not in "xs" and count > _MOST_FIELDS):
            return []
        done += digits + code
        start = struct.calcsize(done) - count * width
        if code == "s":
            layout += code, start, count
        elif code != "x":
            layout += [part for at in range(count) for part in (code, start + at * width, width)]
    return layout


def _layout_of(format: Any) -> Any:
    if type(format) not in (str, bytes) or not (layout := computed(_layout, format)):
        decline()
    return layout


def _buffer(data: Any) -> bytes:
    if type(data) not in (bytes, bytearray):
        raise TypeError
    return bytes(data)


def _fields(layout: list[Any], data: bytes) -> tuple[Any, ...]:
    values: list[Any] = []
    for at in range(2, len(layout), 3):
        code, start = layout[at], layout[at + 1]
        piece = data[start : start + layout[at + 2]]
        if code in "cs":
            values.append(piece)
        else:
            number = int.from_bytes(piece, layout[1], signed=code.islower())
            values.append(number != 0 if code == "?" else number)
    return tuple(values)


@models(struct.unpack)
def _unpack(format: Any, buffer: Any, /) -> Any:
    layout = _layout_of(format)
    if len(data := _buffer(buffer)) != layout[0]:
        raise struct.error
    return _fields(layout, data)


@models(struct.unpack_from)
def _unpack_from(format: Any, /, buffer: Any, offset: Any = 0) -> Any:
    layout, data, offset = _layout_of(format), _buffer(buffer), as_size(offset)
    if (offset < 0) & (offset + layout[0] > 0):
        raise struct.error
    offset += len(data) * (offset < 0)
    if (offset < 0) | (offset + layout[0] > len(data)):
        raise struct.error
    return _fields(layout, data[offset:])


def _packed(code: str, width: int, order: Any, value: Any) -> Any:
    if code == "?":
        return bytes((bool(value),))
    if code in "cs":
        if code == "c" and type(value) is bytearray:
            decline()
        if type(value) not in (bytes, bytearray) or (code == "c" and len(value) != 1):
            raise struct.error
        return bytes(value)[:width].ljust(width, b"\0")
    least = -(1 << 8 * width - 1) if code.islower() else 0
    if not isinstance(value, int) or (value < least) | (value >= least + (1 << 8 * width)):
        raise struct.error
    return as_index(value).to_bytes(width, order, signed=code.islower())


@models(struct.pack)
def _pack(format: Any, /, *values: Any) -> Any:
    layout, result = _layout_of(format), b""
    if 3 * len(values) != len(layout) - 2:
        raise struct.error
    for index, value in enumerate(values):
        code, start, width = layout[2 + 3 * index : 5 + 3 * index]
        result = result.ljust(start, b"\0") + _packed(code, width, layout[1], value)
    return result.ljust(layout[0], b"\0")


models(struct.calcsize)(lambda format, /: _layout_of(format)[0])
replaces(struct.Struct.pack)(lambda self, /, *values: struct.pack(self.format, *values))
replaces(struct.Struct.unpack)(lambda self, buffer, /: struct.unpack(self.format, buffer))
replaces(struct.Struct.unpack_from)(
    lambda self, /, buffer, offset=0: struct.unpack_from(self.format, buffer, offset)
)
