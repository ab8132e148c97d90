"""Text from sources, file names and inputs, in forms that cannot steer a terminal or a shell."""

from __future__ import annotations

import os
import shlex

_C_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": r"\\"}


def printable(text: str) -> str:
    """`text` with control, direction-changing and undecodable characters spelled out."""
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def printable_lines(text: str) -> str:
    """Like `printable`, but lines and indentation keep their shape."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def one_line(text: str) -> str:
    return printable(" ".join(filter(None, map(str.strip, text.split("\n")))))


def c_string(data: bytes) -> str:
    """A literal that a C compiler reads back as `data`."""
    # Octal, because a hexadecimal escape would swallow a digit that follows it.
    chars = (
        _C_ESCAPES.get(char, char if " " <= char <= "~" else f"\\{ord(char):03o}")
        for char in data.decode("latin-1")
    )
    return f'"{"".join(chars)}"'


def shell_word(word: str) -> str:
    """Printable text that a shell reads back as `word`."""
    if word.isprintable():
        return shlex.quote(word)
    chars = (
        char if " " <= char <= "~" and char not in "'\\!" else f"\\{ord(char):03o}"
        for char in os.fsencode(word).decode("latin-1")
    )
    return f"$'{''.join(chars)}'"


def _escaped(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # how Python carries a byte that it could not decode
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode()
