"""Makers for an `Annotated` type, whose values meet the constraints of annotated-types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from merger.debugger.python.contracts import constraints
from merger.debugger.python.inputs import library_types
from merger.debugger.python.inputs.input_shapes import Scope, Shape, evaluated
from merger.debugger.python.inputs.making import Making
from merger.debugger.python.prelude import instances, value_makers
from merger.debugger.python.tracer import primitives


def shape_of(shapes: Making, inner: Any, metadata: Sequence[Any], scope: Scope) -> Shape:
    """A least length counts even if it is above the limit."""
    stated = [*constraints.of(metadata)]
    known = [each for each in stated if each[0] != constraints.UNKNOWN]
    bounds = dict(known)
    limit = max([shapes.limit, *(least for name, least in known if name == "min_length")])
    if evaluated(inner, scope) in (str, bytes):  # a container's limit is also that of its items
        limit = min(limit, bounds.get("max_length", limit))
    with shapes.up_to(limit):
        shape = shapes.of(inner, scope)
    lows = [bounds[n] + (n == "gt") for n in ("gt", "ge") if type(bounds.get(n)) is int]
    highs = [bounds[n] - (n == "lt") for n in ("lt", "le") if type(bounds.get(n)) is int]
    if lows and highs and max(lows) <= min(highs) and shape.make is primitives.draw_int:
        shape = library_types.between(max(lows), min(highs))
    if known:
        tests = [value_makers.constraint(*each) for each in known]
        shape = shape._replace(make=value_makers.constrained(shape.make, tests), eager=True)
    if len(known) < len(stated) and shapes.unknown_constraints is not None:
        shapes.unknown_constraints += stated
    elif len(known) < len(stated):
        condition = f"{scope.subject} need not meet all its constraints"
        shape = shape._replace(make=instances.unusual(condition, "", shape.make))
    return shape
