"""A bug finder for C. These names are the whole public API; `check` is the way in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from frontend.source import InputError
from merger.options import Options
from merger.report import Finding, Progress, Report

if TYPE_CHECKING:
    from merger.checking import check
else:

    def __getattr__(name: str) -> object:
        """Loads the engine, and z3 with it, only for those who use it."""
        if name != "check":
            raise AttributeError(f"module 'merger' has no attribute {name!r}")
        from merger.checking import check

        return check


__all__ = ["Finding", "InputError", "Options", "Progress", "Report", "check"]
