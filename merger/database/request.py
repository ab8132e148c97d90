"""What `merger queries` is asked to do, beside the options that it shares with a check."""

from __future__ import annotations

from dataclasses import dataclass, field

from merger.frontend.source import InputError

EXTRA = "`merger queries` needs the extra merger[db]; in merger's checkout: pip install '.[db]'"


@dataclass(frozen=True, kw_only=True)
class Request:
    url: str = field(repr=False)
    table: str
    max_queries: int = 1000
    max_rows: int = 2000
    row: str | None = None
    where: str | None = None
    connection: str | None = None
    """These three name parameters of the function."""

    def __post_init__(self) -> None:
        for flag, count in ("--max-queries", self.max_queries), ("--max-rows", self.max_rows):
            if count < 1:
                raise InputError(f"{flag} must be at least 1, not {count}")
        if self.row and self.where:
            raise InputError("give --row or --where, not both")

    @property
    def roles(self) -> dict[str, str | None]:
        return {"row": self.row, "condition": self.where, "connection": self.connection}
