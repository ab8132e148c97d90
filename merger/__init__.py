"""A bug finder for C and Python. These names are the whole public API; `check` is the way in.

Checked code imports `assume` from here, so this module loads nothing until it is asked for.
"""

from typing import TYPE_CHECKING

__all__ = ["Finding", "InputError", "Options", "Progress", "Report", "assume", "check"]

if TYPE_CHECKING:
    from merger.checking.api import Finding, InputError, Options, Progress, Report, check
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'merger' has no attribute {name!r}")

        from merger.checking import api

        return getattr(api, name)


def assume(condition: object) -> None:
    """States a precondition. A check leaves out the inputs for which it is false."""
    if not condition:
        raise AssertionError("an assumption does not hold")
