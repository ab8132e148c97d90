"""`binascii`'s base 64 and hexadecimal. The rest of `base64` is in Python, and is followed."""

from __future__ import annotations

import binascii
import sys
from typing import Any

from merger.debugger.python.prelude.common import models
from merger.debugger.python.prelude.texts import HEX_DIGITS
from merger.debugger.python.tracer.primitives import decline

_DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_VALUES = bytes(_DIGITS.find(code) % 256 for code in range(256))
_NO_DIGIT, _PAD = 255, ord("=")

if base64 := sys.modules.get("base64"):  # it makes these tables on first use, at length
    base64.b32decode(base64.b32encode(b"a"))
    base64.b32hexdecode(base64.b32hexencode(b"a"))
    base64.b85decode(base64.b85encode(b"a"))


def _refuses(text: bytes) -> bool:
    try:
        return not binascii.a2b_base64(text, strict_mode=True)
    except binascii.Error:
        return True


_REFUSES_MORE_PADS = _refuses(b"AAAA=")


def _binary(data: Any) -> bytes:
    if type(data) not in (bytes, bytearray):
        raise TypeError
    return bytes(data)


def _ascii(data: Any) -> Any:
    if type(data) is not str:
        return _binary(data)
    if not data.isascii():
        raise ValueError
    return data.encode("ascii")


@models(binascii.b2a_base64)
def _encode(data: Any, /, *, newline: Any = True) -> bytes:
    data, result = _binary(data), b""
    if not isinstance(newline, int):
        decline()
    for start in range(0, len(data), 3):
        group = data[start : start + 3]
        a, b, c = group.ljust(3, b"\0")
        parts = a // 4, a % 4 * 16 + b // 16, b % 16 * 4 + c // 64, c % 64
        result += bytes([_DIGITS[part] for part in parts[: len(group) + 1]]).ljust(4, b"=")
    return result + b"\n" if newline else result


@models(binascii.a2b_base64)
def _decode(data: Any, /, *, strict_mode: Any = False) -> bytes:
    """Releases of CPython differ on what may follow a pad, so that is left to the real one."""
    data = _ascii(data)
    if not isinstance(strict_mode, int):
        decline()
    body = data.rstrip(b"=")
    pads = len(data) - len(body)
    if _PAD in body:
        if strict_mode:
            raise binascii.Error
        decline()
    values = body.translate(_VALUES)
    if _NO_DIGIT in values:
        if strict_mode:
            raise binascii.Error
        values = values.replace(bytes((_NO_DIGIT,)), b"")
    missing = -len(values) % 4
    if missing == 3 or pads < missing or (strict_mode and pads > missing and (missing or not body)):
        raise binascii.Error
    if strict_mode and pads > missing and _REFUSES_MORE_PADS:
        raise binascii.Error
    result: list[int] = []
    for start in range(0, len(values), 4):
        a, b, c, d = values[start : start + 4].ljust(4, b"\0")
        result += a % 64 * 4 + b % 64 // 16, b % 16 * 16 + c % 64 // 4, c % 4 * 64 + d % 64
    return bytes(result[: len(result) - missing])


@models(binascii.hexlify, binascii.b2a_hex)
def _to_hex(data: Any, *more: Any, **named: Any) -> bytes:
    if more or named:
        decline()
    return _binary(data).hex().encode("ascii")


@models(binascii.unhexlify, binascii.a2b_hex)
def _from_hex(data: Any, /) -> bytes:
    text = _ascii(data).decode("latin-1")
    if len(text) % 2 or sum([char not in HEX_DIGITS for char in text]):
        raise binascii.Error
    return bytes([int(text[at : at + 2], 16) for at in range(0, len(text), 2)])
