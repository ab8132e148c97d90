"""Lets an import go on that tries an effect, and can do without it.

The effect is still refused. The module may take that for the world's answer, so no entry is then
`clean`, and a failure in that module is in doubt.
"""

from __future__ import annotations

import sys
import traceback
from collections.abc import Collection, Iterable
from typing import NoReturn

from merger.debugger.python.surroundings.sandbox import Blocked

refused: dict[str, str] = {}
"""By the file whose import has tried it: an effect."""


class Denied(Blocked, PermissionError):
    pass


def deny(effect: str) -> NoReturn:
    """`platform` runs programs only to add detail to what it knows."""
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    if all(frame.f_globals.get("__name__") != "platform" for frame in frames):
        bodies = (frame.f_code for frame in frames if frame.f_code.co_name == "<module>")
        refused.setdefault(next(bodies).co_filename, effect)
    raise Denied(effect)


def doubt_about(files: Iterable[str]) -> str:
    """For a failure with these files on its stack."""
    effects = (refused[file] for file in files if file in refused)
    return next((f"{effect} was blocked when its module was imported" for effect in effects), "")


def gaps(followed: Collection[str]) -> list[str]:
    """Any other module's code runs for real, which is a gap of its own."""
    return [
        f"{file}: {effect} was blocked during import; --allow-effects permits it"
        for file, effect in refused.items()
        if file in followed
    ]
