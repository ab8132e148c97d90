"""Places in the user's source, and the error that names one."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Position:
    """A place in an original source file. `file` is spelled as the user or the `#include` did.

    `statement` is the first and last line of the full expression or declaration around the
    place. Compilers differ on which of those lines they blame.
    """

    file: str
    line: int
    column: int = 1
    statement: tuple[int, int] = field(default=(0, 0), compare=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def __reduce__(self) -> tuple[object, ...]:
        """Several times as fast as a dataclass's own way, and a program has one for each step."""
        return Position, (self.file, self.line, self.column, self.statement)


class InputError(Exception):
    """Something that the user gave, or that the machine lacks, keeps a check from starting."""

    def __init__(self, message: str, at: Position | None = None) -> None:
        super().__init__(f"{at}: {message}" if at else message)
