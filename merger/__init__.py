"""A bug finder for C and Python. These names are the whole public API; `check` is the way in.

Checked code imports `assume` from here, and may have a `frontend` package of its own. So this
module loads nothing until it is asked for.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Finding", "InputError", "Options", "Progress", "Report", "assume", "check"]

_HOMES = {
    "Finding": "merger.report",
    "InputError": "frontend.source",
    "Options": "merger.options",
    "Progress": "merger.report",
    "Report": "merger.report",
    "check": "merger.checking",
}

if TYPE_CHECKING:
    from frontend.source import InputError
    from merger.checking import check
    from merger.options import Options
    from merger.report import Finding, Progress, Report
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'merger' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def assume(condition: object) -> None:
    """States a precondition. A check leaves out the inputs for which it is false."""
    if not condition:
        raise AssertionError("an assumption does not hold")
