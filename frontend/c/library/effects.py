"""What a function outside the program does, as far as the static passes need to know."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

Role = Literal["model", "source", "pure", "inert", "blocked", "unknown"]


class Use(IntEnum):
    """Ways to use stdin that do not mix."""

    BYTES = 1
    WIDE = 2
    RAW = 3
    CLOSED = 4


@dataclass(frozen=True, kw_only=True)
class Effects:
    """Numbers are positions of arguments.

    role
        `model`: the engine has a summary. `source`: the result is an input. `pure`: the result
        depends on the scalar arguments alone. `inert`: the arguments do not matter to the rest of
        the run. `blocked`: never run, since its arguments would come from a solver.
    wrapped
        The runtime has a `m_lib_NAME` that checks the arguments, or stands in for the function.
    """

    role: Role = "model"
    arity: int = 0
    wrapped: bool = True
    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    copies_pointers: bool = False
    points_into: int | None = None
    format: int | None = None
    scans: bool = False
    """The pointers after `format` are written through, and not read."""
    unpacked: bool = False
    """The arguments after `format` come from a va_list. No integer among them bounds a read."""
    stream: int | None = None
    allocates: Literal["heap", "stack"] | None = None
    zeroes: bool = False
    """What it allocates begins as zeros."""
    read_only: bool = False
    """What it allocates is filled by the call, and must not be written afterwards."""
    frees: bool = False
    reads_stdin: bool = False
    use: Use | None = None
    pushes_back: bool = False
    """It may push a byte back on stdin. A program with no such call needs no cells for that."""
    raises: str | None = None
    """The kind of fault that every call is."""
    faults: tuple[str, ...] = ()
    """Kinds that a call can have, beside those of its reads and writes."""
    takes_input: bool = False
    """The model draws input other than from stdin."""
    stateful: bool = False
    """The model reads or assigns cells of its own, so every call is traced."""
    drops: bool = False
    """A call may drop its run, which the search must learn of even from concrete arguments."""
    exits: bool = False
    finds_leaks: bool = False
    source_bits: int | None = None
    """How many low bits of a source's result can be set, if not all."""

    @property
    def always_traced(self) -> bool:
        takes_input = self.reads_stdin or self.takes_input or self.role == "source"
        return takes_input or self.stateful or self.drops


INERT = Effects(role="inert", wrapped=False)
PURE = Effects(role="pure", wrapped=False)
SOURCE = Effects(role="source", wrapped=False)
UNKNOWN = Effects(role="unknown", wrapped=False)
