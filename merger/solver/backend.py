"""Asks z3, which is imported when the first query needs it."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import ArgumentError
from enum import Enum
from typing import TYPE_CHECKING

from merger.solver import tuning
from merger.terms.term import Term

if TYPE_CHECKING:
    from merger.solver.transcript import Transcript
    from merger.solver.translation import Context, Theory


class NoModel(Enum):
    UNSATISFIABLE = "unsat"
    UNKNOWN = "unknown"


Answer = dict[Term, int] | NoModel

_preloaded: list[Context] = []


def preload() -> None:
    """Imports z3 and makes the next backend's context, for a caller that has time to spare."""
    from merger.solver.translation import Context

    if not _preloaded:
        _preloaded.append(Context())


class Backend:
    def __init__(self, transcript: Transcript | None = None) -> None:
        self.transcript = transcript
        self._context: Context | None = None
        self.memory = 0
        """The MiB at which z3 gives up, or 0."""

    def check(
        self, constraints: Sequence[Term], effort: int, seconds: float, theory: Theory = "bits"
    ) -> Answer:
        """`effort` is in z3's resource units, which unlike time are the same on every run."""
        if self.transcript:
            self.transcript.add(constraints)
        # An interrupted query may leave its assertions behind, so its context is not kept.
        context, self._context = self._context, None
        try:
            # A new context frees every translated term at once.
            if context is None or len(context.known) > tuning.MOST_CACHED_TERMS:
                preload()
                context = _preloaded.pop()
            answer = context.check(constraints, max(effort, 1), seconds, theory, self.memory)
        except ArgumentError as error:
            # z3 converts arguments in Python code. If Ctrl-C or the time limit strikes there,
            # ctypes keeps only the name of the exception.
            for kind in *KeyboardInterrupt.__subclasses__(), *BaseException.__subclasses__():
                if kind is not Exception and kind.__name__ in str(error):
                    raise kind from None
            raise
        self._context = context
        return NoModel(answer) if isinstance(answer, str) else answer
