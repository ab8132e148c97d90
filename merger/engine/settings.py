"""What a user may choose about a search."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    coverage: str = "error"
    interpolation: str = "auto"
    strategy: str = "auto"
    random_seed: int = 0
    arrays: str = "auto"
    """The engine only passes it on to the target."""
    paper: bool = False
    """Whether to do without the short cuts that the paper lacks: loop subsumption, budgets for
    cores, pruning a branch that may be infeasible, and guessing at the answer to a query."""
    join: str = "never"
    emit_smt: str | None = None
    """The folder for the queries."""
    keep_tree: bool = False
