"""What a check is asked to do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from frontend.source import InputError

Coverage = Literal["branch", "error", "context", "path"]
COVERAGE_LEVELS: tuple[Coverage, ...] = get_args(Coverage)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of `merger check`; each field is the flag of the same name."""

    coverage: Coverage = "error"
    step: bool = False
    time_limit: float = 60.0
    """Seconds for the whole check, building included. May be infinite."""
    checks: tuple[str, ...] = ("default",)
    """Kinds of finding, `default` or `all`."""
    entry: str = "main"
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    input_functions: tuple[str, ...] = ()
    """More functions whose integer result is input."""
    no_input_functions: tuple[str, ...] = ()
    """Built-in sources of values, such as `rand`, that are to run for real."""
    stdin_bytes: int = 64

    def __post_init__(self) -> None:
        if self.coverage not in COVERAGE_LEVELS:
            levels = ", ".join(COVERAGE_LEVELS)
            raise InputError(f"unknown coverage level {self.coverage!r}; choose from {levels}")
        if not self.time_limit > 0:
            raise InputError("the time limit must be more than zero")
        if not 0 <= self.stdin_bytes <= MAX_STDIN_BYTES:
            raise InputError(f"the bound on stdin must be from 0 to {MAX_STDIN_BYTES} bytes")


MAX_STDIN_BYTES = 65536
