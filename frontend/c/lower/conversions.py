"""Finds the arguments that a constant format of `printf` or `scanf` takes for strings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_PRINTED = re.compile(rb"%([^a-zA-Z%]*)([hlLqjzt]*)(.)", re.DOTALL)
_SCANNED = re.compile(rb"%(\*?)([\d$]*)([hlLqjztm]*)(\[\^?+\]?+[^]]*\]|.)", re.DOTALL)


class Scanned(NamedTuple):
    """`argument` counts from the one after the format. The call has filled it if it returns more
    than `earlier`."""

    argument: int
    earlier: int
    width: int | None


class Printed(NamedTuple):
    """`argument` counts from the one after the format. If the precision `is_passed`, it is the
    argument before."""

    argument: int
    precision: int | None
    is_passed: bool


def printed_strings(text: bytes) -> Iterator[Printed]:
    argument = 0
    for options, length, letter in _PRINTED.findall(text):
        if b"$" in options:
            return
        argument += options.count(b"*")
        if letter == b"s" and not length:
            _, point, precision = options.partition(b".")
            stated = int(precision or 0) if point and re.fullmatch(rb"\d{,9}", precision) else None
            if not point or stated is not None or precision == b"*":
                yield Printed(argument, stated, precision == b"*")
        argument += letter not in b"%m"


def scanned_strings(text: bytes) -> Iterator[Scanned]:
    argument = earlier = 0
    for skipped, width, length, letter in _SCANNED.findall(text):
        if b"$" in width:
            return
        if skipped or letter == b"%":
            continue
        if letter[:1] in b"s[" and not length:
            yield Scanned(argument, earlier, int(width) if width else None)
        argument, earlier = argument + 1, earlier + (letter != b"n")
