"""What verification harnesses and monitors call."""

from merger.c.models.call import Call, Model
from merger.engine import operators as op


def _assume(call: Call) -> None:
    call.step.trace.assume(op.nonzero(call.number(0, 32)))


def _guide(call: Call) -> None:
    """Only the order of the search depends on the distance, so it needs no guard."""
    trace = call.step.trace
    trace.guide(trace.value(call.number(0, 32)))


MODELS: dict[str, Model] = {"__VERIFIER_assume": _assume, "__merger_guide": _guide}
