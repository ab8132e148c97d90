"""Calls whose result is an input."""

from __future__ import annotations

from frontend.c import ir
from frontend.c.library import Effects
from merger.c.inputs import draw_value
from merger.c.models.call import Call, Model
from merger.c.values import Value, word


def source(call: Call, external: ir.External, effects: Effects) -> Value:
    step, name, scalar = call.step, external.name, external.result or ir.INT
    out = call.place(0) if effects.writes else None
    if out and out.object:
        out.check(word(scalar.size), write=True)
    seen = step.seen_result()
    bits = min(effects.source_bits or scalar.bits, scalar.bits)
    value = Value(draw_value(step, name, scalar, bits, seen if isinstance(seen, int) else 0))
    if out:
        out.write(value)
    return value


MODELS: dict[str, Model] = {}
