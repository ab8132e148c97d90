"""Asks the machine's C library about concrete text, where only it knows the exact answer."""

from __future__ import annotations

import ctypes
import errno
from functools import cache
from typing import NamedTuple


class Scanned(NamedTuple):
    """`result` is what scanf returns."""

    result: int
    value: int
    used: int
    met_end: bool
    out_of_range: bool


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL("libc.so.6", use_errno=True)
    libc.fmemopen.restype = ctypes.c_void_p
    return libc


def scan(text: bytes, conversion: str) -> Scanned:
    """One conversion of a number, whose bits are the value."""
    libc, target = _libc(), ctypes.create_string_buffer(16)
    stream = ctypes.c_void_p(libc.fmemopen(text, ctypes.c_size_t(len(text)), b"r"))
    ctypes.set_errno(0)
    result = libc["__isoc99_fscanf"](stream, conversion.encode(), target)
    out_of_range = ctypes.get_errno() == errno.ERANGE
    met_end, used = bool(libc.feof(stream)), libc.ftell(stream)
    libc.fclose(stream)
    return Scanned(result, int.from_bytes(target.raw, "little"), used, met_end, out_of_range)


def print_real(conversion: str, bits: int, size: int) -> str:
    """One conversion of a double or a long double."""
    kind = ctypes.c_double if size == 8 else ctypes.c_longdouble
    value = kind.from_buffer_copy(bits.to_bytes(size, "little"))
    length = _libc().snprintf(None, ctypes.c_size_t(0), conversion.encode(), value)
    text = ctypes.create_string_buffer(length + 1)
    _libc().snprintf(text, ctypes.c_size_t(len(text)), conversion.encode(), value)
    return text.value.decode()
