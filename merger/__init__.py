"""A bug finder for C and Python. These names are the whole public API; `check` is the way in.

Checked code imports `assume` from here, so this module loads nothing until it is asked for.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Finding", "InputError", "Options", "Progress", "Report", "assume", "check"]

_HOMES = {
    "Finding": "merger.findings.finding",
    "InputError": "merger.frontend.source",
    "Options": "merger.checking.options",
    "Progress": "merger.checking.report",
    "Report": "merger.checking.report",
    "check": "merger.checking.api",
}

if TYPE_CHECKING:
    from merger.checking.api import check
    from merger.checking.options import Options
    from merger.checking.report import Progress, Report
    from merger.findings.finding import Finding
    from merger.frontend.source import InputError
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'merger' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def assume(condition: object) -> None:
    """States a precondition. A check leaves out the inputs for which it is false."""
    if not condition:
        raise AssertionError("an assumption does not hold")
