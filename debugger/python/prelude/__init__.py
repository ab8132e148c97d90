"""Builtins rewritten in plain Python, which the tracer follows like the target's own code.

Each keeps CPython's results, exception types, laziness and order of comparisons. It may hash a key
more often, it asks for no length hints, and a set that it makes may iterate in another order.

A replacement never hands its own case back to the builtin, except through `natively`. That is also
how a method treats an instance of a subclass, whose overrides the real method would not call.
"""

from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude import (
    ambient,
    formats,
    iterators,
    mappings,
    operators,
    ordering,
    patterns,
    ranges,
    reductions,
    sequences,
    sets,
)

REPLACEMENTS: dict[object, Callable[..., Any]] = {
    **formats.REPLACEMENTS,
    **iterators.REPLACEMENTS,
    **mappings.REPLACEMENTS,
    **operators.REPLACEMENTS,
    **ordering.REPLACEMENTS,
    **patterns.REPLACEMENTS,
    **ranges.REPLACEMENTS,
    **reductions.REPLACEMENTS,
    **sequences.REPLACEMENTS,
    **sets.REPLACEMENTS,
}
"""By the builtin, type or method descriptor that each stands in for."""

OPERATORS: dict[tuple[str, type], Callable[..., Any]] = {
    **ambient.OPERATORS,
    **formats.OPERATORS,
    **mappings.OPERATORS,
    **ranges.OPERATORS,
    **sequences.OPERATORS,
    **sets.OPERATORS,
}
"""By the name in the `operator` module and the exact type of the first operand."""
