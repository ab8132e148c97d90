"""What the native runs of a check came to. They never count towards `clean`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from merger.findings.finding import Frame


@dataclass(frozen=True)
class Obstacle:
    """A condition that always came out as `words` say. `behind` counts the branches to which its
    other side is the only way."""

    file: str
    line: int
    function: str
    words: str
    behind: int


@dataclass(frozen=True, kw_only=True)
class Native:
    runs: int = 0
    seconds: float = 0.0
    """Of a processor, over all jobs."""
    first_run: float | None = None
    """The seconds from the start of the check."""
    longest: int = 0
    """The most bytes of stdin that one run was given."""
    corpus: Mapping[bytes, int] = field(default_factory=dict, repr=False)
    """Each stdin that was kept, with the time of day at which it was found, in nanoseconds."""
    notes: tuple[str, ...] = ()
    unreached: tuple[Frame, ...] = ()
    """This and the next are empty if the search left native runs nothing to find."""
    obstacles: tuple[Obstacle, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "seconds": round(self.seconds, 3),
            "first_run": self.first_run and round(self.first_run, 3),
            "longest": self.longest,
            "corpus": len(self.corpus),
            "notes": list(self.notes),
            "unreached": list(map(asdict, self.unreached)),
            "obstacles": list(map(asdict, self.obstacles)),
        }
