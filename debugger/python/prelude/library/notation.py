"""What `json` has in C. Its versions in Python are followed, but for where they differ."""

from __future__ import annotations

import _json
import math
import re
from json import JSONDecodeError, decoder, encoder, scanner
from typing import Any

from merger.debugger.python.prelude.common import replaces, twin_of
from merger.debugger.python.prelude.texts import HEX_DIGITS
from merger.debugger.python.tracer.primitives import natively, unknown_text

_ESCAPES = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_PLAIN = re.compile(r'[^"\\\x00-\x1f]*')
_scan = vars(_json.make_scanner)["__call__"]
_shipped: Any = vars(encoder)["_make_iterencode"]
_make_iterencode = twin_of(_shipped)


@replaces(_json.scanstring)
def _read_string(text: Any, start: Any, strict: Any = True, /) -> Any:
    """The version in Python takes more for a hexadecimal digit, and words its errors otherwise."""
    result, at = "", start
    while True:
        end = _PLAIN.match(text, at).end()  # type: ignore[union-attr]
        result, char, at = result + text[at:end], text[end : end + 1], end + 1
        if char == '"':
            return result, at
        if not char or (char == "\\" and at == len(text)):
            raise JSONDecodeError("Unterminated string starting at", text, start - 1)
        if char != "\\":
            if strict:
                raise JSONDecodeError("Invalid control character at", text, end)
            result += char
        elif text[at] in _ESCAPES:
            result, at = result + _ESCAPES[text[at]], at + 1
        elif text[at] != "u":
            raise JSONDecodeError("Invalid \\escape", text, end)
        else:
            digits = text[at + 1 : at + 5]
            if at + 5 >= len(text) or sum([each not in HEX_DIGITS for each in digits]):
                raise JSONDecodeError("Invalid \\uXXXX escape", text, at)
            if (code := int(digits, 16)) // 0x400 == 0xD800 // 0x400 and text[at + 5] == "\\":
                return natively(_json.scanstring, text, start, strict)  # it may begin a pair
            result, at = result + chr(code), at + 5


class _Settings:
    """Of a decoder, as its scanner in C has kept them."""

    def __init__(self, real: Any) -> None:
        self.parse_object, self.parse_array = decoder.JSONObject, decoder.JSONArray  # type: ignore[attr-defined]
        self.parse_string, self.strict = _read_string, real.strict
        self.memo: dict[str, str] = {}
        self.parse_float, self.parse_int = real.parse_float, real.parse_int
        self.parse_constant, self.object_hook = real.parse_constant, real.object_hook
        self.object_pairs_hook = real.object_pairs_hook


@replaces(_scan)
def _read_value(self: Any, string: Any, idx: Any) -> Any:
    """The scanner in Python may take the digits of other scripts."""
    if type(string) is not str or (
        not string.isascii() and sum([each.isdecimal() > each.isascii() for each in string])
    ):
        return natively(_scan, self, string, idx)
    return scanner.py_make_scanner(_Settings(self))(string, idx)  # type: ignore[attr-defined]


def _quoting(real: Any) -> None:
    @replaces(real)
    def quoted(text: Any, /) -> Any:
        if type(text) is not str:
            return natively(real, text)
        if text.isascii() & text.isprintable() & ('"' not in text) & ("\\" not in text):
            return f'"{text}"'
        return unknown_text(real, text)


_quoting(_json.encode_basestring_ascii)
_quoting(_json.encode_basestring)


@replaces(_shipped)
def _writer(*settings: Any) -> Any:
    """It finds cycles by `id`, in whose place the containers are numbered here."""
    met: list[Any] = []

    def number(value: Any) -> int:
        for index, each in enumerate(met):
            if each is value:
                return index
        met.append(value)
        return len(met) - 1

    return _make_iterencode(*settings, id=number)


@replaces(_json.make_encoder)
def _make_writer(markers: Any, default: Any, quote: Any, indent: Any, *more: Any) -> Any:
    *settings, allows_nan = more

    def write_float(value: float) -> str:
        if math.isfinite(value):
            return float.__repr__(value)
        if not allows_nan:
            raise ValueError("Out of range float values are not JSON compliant")
        return "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"

    write = _writer(markers, default, quote, indent, write_float, *settings, True)
    return lambda value, level: list(write(value, level))
