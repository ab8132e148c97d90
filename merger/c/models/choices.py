"""Choices that add no path, for the library functions that are written in C."""

from merger.c.models.call import Call, Model
from merger.c.values import Value
from merger.terms import operators as op


def _choose(call: Call) -> Value:
    return Value(op.ite(op.nonzero(call.number(0, 32)), call.number(1), call.number(2)))


def _keep(call: Call) -> Value:
    return call.step.operand(1).when(op.nonzero(call.number(1, 32)))


MODELS: dict[str, Model] = {"__merger_choose": _choose, "__merger_keep": _keep}
