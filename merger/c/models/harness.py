"""What verification harnesses call."""

from merger.c.models.call import Call, Model
from merger.engine import operators as op


def _assume(call: Call) -> None:
    call.step.trace.assume(op.nonzero(call.number(0, 32)))


MODELS: dict[str, Model] = {"__VERIFIER_assume": _assume}
