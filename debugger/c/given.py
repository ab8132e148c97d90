"""The input of one run, as the lowered and the unmodified program both take it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Given:
    """`values` are what the sources return in turn, as unsigned words."""

    stdin: bytes = b""
    values: Sequence[int] = ()

    def write(self, folder: Path, name: str) -> None:
        """Leaves what a lowered program reads from files in `folder`, as `name.*`."""
        (folder / f"{name}.stdin").write_bytes(self.stdin)
