"""Which language a target is in."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Literal

from merger.frontend.source import InputError

Language = Literal["C", "Python"]


def language_of(targets: Sequence[str]) -> Language:
    python = [target for target in targets if _is_python(target)]
    if not python:
        return "C"
    if other := [target for target in targets if target not in python]:
        raise InputError(f"{python[0]} is Python and {other[0]} is not; check them one by one")
    if len(python) > 1:
        raise InputError(
            "give one Python target at a time; a package's folder covers all of its modules"
        )
    return "Python"


def _is_python(target: str) -> bool:
    if os.path.isdir(target):
        try:
            return any(name.endswith(".py") for name in os.listdir(target))
        except OSError:
            return False
    return target.endswith(".py") or bool(
        re.search(r"\.py:[^/]*\Z", target) and not os.path.exists(target)
    )
