"""C's floating-point operators and conversions."""

from __future__ import annotations

from merger.c.arithmetic import concretely
from merger.c.step import CStep


def interpret(step: CStep) -> None:
    """A `Move`, `Unary`, `Binary` or `Compare` that computes with a float."""
    reason = "a floating-point operation had its operands fixed to one value"
    concretely(step, range(len(step.site.operands)), reason)
