"""What verification harnesses and monitors call."""

from merger.c.memory.objects import Place, begin_object
from merger.c.models.call import Call, Model
from merger.c.values import ZERO, Value, word
from merger.debugger.c.records import Pointer
from merger.terms import operators as op


def _assume(call: Call) -> None:
    call.step.trace.assume(op.nonzero(call.number(0, 32)), is_stated=True)


def _guide(call: Call) -> None:
    """Only the order of the search depends on the distance, so it needs no guard."""
    trace = call.step.trace
    trace.guide(trace.value(call.number(0, 32)))


def _fuzz_data(call: Call) -> None:
    step, text, size = call.step, call.place(0), call.number(1)
    data, seen = begin_object(step, call.objects, size), step.seen_result()
    assert isinstance(seen, Pointer)
    Place(step, 0, data, Value(ZERO, word(seen.name)), seen).copy_from(text, size)


MODELS: dict[str, Model] = {
    "__VERIFIER_assume": _assume,
    "__merger_guide": _guide,
    "__merger_fuzz_data": _fuzz_data,
}
