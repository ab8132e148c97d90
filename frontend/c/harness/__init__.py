"""The C that a program needs around it in order to run: a driver that calls its entry, and what
SV-COMP's and KLEE's harnesses expect of their tools.

The lowered and the unmodified program compile the same text. A plain `main` needs none. The names
here are wanted before the front end is loaded; `attaching` does the work.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from merger.frontend.entries import FUZZ_TARGET

if TYPE_CHECKING:
    from merger.frontend.c.harness.shapes import Signature

FILE = "<harness>"
"""The file of every position in a harness."""
INCLUDE = Path(__file__).with_name("include")
REPLACED = ("reach_error", "__VERIFIER_error")
"""A call of one of these is the fault, whatever the task makes them do."""
FAILURES = {
    **{name: f"{name} is called" for name in (*REPLACED, "klee_report_error")},
    **{name: f"the condition of {name} is false" for name in ("__VERIFIER_assert", "klee_assert")},
}
"""What a failed assertion in each of these functions means."""


@dataclass(frozen=True)
class Bounds:
    length: int
    depth: int


@dataclass(frozen=True)
class CommandLine:
    """`count` arguments are enough for `main`, as far as its text shows. One of `size` bytes
    overflows the buffers that they are copied to, but for those that `size_gaps` names."""

    count: int = 0
    gaps: tuple[str, ...] = ()
    size: int = 0
    size_gaps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Harness:
    entry: str
    text: str = ""
    """To be linked into the unmodified program."""
    signature: Signature | None = None
    """That of the entry function, if the driver makes up its arguments."""
    command_line: CommandLine = field(default=CommandLine(), compare=False)
    exposed: tuple[str, ...] = ()
    """The static functions that the driver calls, beside the entry."""

    @property
    def is_fuzzer(self) -> bool:
        return f" {FUZZ_TARGET}(" in self.text and not self.signature
