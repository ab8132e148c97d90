"""Writes the queries that reach a solver as SMT-LIB, one to a file."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from merger.terms.term import Term


class Transcript:
    """Files are numbered in order. One that is there already is never replaced."""

    def __init__(self, folder: str) -> None:
        self._folder, self._numbers = Path(folder), count(1)

    def add(self, constraints: Sequence[Term]) -> None:
        from merger.solver.translation import Context

        text = Context().as_smt_lib(constraints)
        for number in self._numbers:
            path = self._folder / f"query-{number:06}.smt2"
            with suppress(FileExistsError), path.open("x") as file:
                file.write(text)
                return
