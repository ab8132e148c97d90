"""What the user has chosen, as far as a Python target needs it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Each means what it does in `merger.Options`."""

    max_char: int
    max_int_bits: int
    coverage: str
    paper: bool
    spec: str | None
    keep_lines: bool
    report_raises: bool
