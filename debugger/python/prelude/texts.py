"""The methods of texts that take more than numbers and texts, or that no term stands for."""

from __future__ import annotations

from typing import Any

from merger.debugger.python.prelude.common import models, replaces
from merger.debugger.python.tracer.primitives import decline

HEX_DIGITS = "0123456789abcdefABCDEF"


@replaces(str.translate)
def _translate(self: Any, table: Any, /) -> str:
    result = ""
    for char in self:
        if type(table) is dict:  # one decision, where a failed lookup would need a handler
            image = table[ord(char)] if ord(char) in table else char  # noqa: SIM401
        else:
            try:
                image = table[ord(char)]
            except LookupError:
                image = char
        if isinstance(image, int):
            if not 0 <= image <= 0x10FFFF:
                raise ValueError("character mapping must be in range(0x110000)")
            image = chr(image)
        if image is not None and not isinstance(image, str):
            raise TypeError("character mapping must return integer, None or str")
        result += image or ""
    return result


@models(bytes.fromhex)
def _from_hex(text: Any, /) -> Any:
    if type(text) is not str:
        decline()
    result, at = b"", 0
    while at < len(text):
        if text[at] in " \t\n\r\v\f":
            at += 1
            continue
        if at + 1 == len(text) or not (text[at] in HEX_DIGITS) & (text[at + 1] in HEX_DIGITS):
            raise ValueError
        result, at = result + bytes((int(text[at : at + 2], 16),)), at + 2
    return result
