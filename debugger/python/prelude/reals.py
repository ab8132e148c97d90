"""The parts of numbers, and what `math` can say in plain arithmetic."""

from __future__ import annotations

import math
from typing import Any

from merger.debugger.python.prelude.common import models, replaces
from merger.debugger.python.tracer.primitives import decline

replaces(vars(int)["numerator"], vars(int)["real"])(lambda self, /: int.__int__(self))
replaces(vars(int)["denominator"])(lambda self, /: 1)
replaces(vars(int)["imag"])(lambda self, /: 0)
replaces(vars(float)["real"])(lambda self, /: float.__float__(self))
replaces(vars(float)["imag"])(lambda self, /: 0.0)


def _real(value: Any) -> float:
    if not isinstance(value, (int, float)):
        decline()
    return float(value)


@models(math.isclose)
def _is_close(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Any:
    a, b, rel_tol, abs_tol = _real(a), _real(b), _real(rel_tol), _real(abs_tol)
    if (rel_tol < 0.0) | (abs_tol < 0.0):
        raise ValueError
    distance, is_finite = abs(b - a), math.isfinite(a) & math.isfinite(b)
    is_near = (distance <= abs(rel_tol * b)) | (distance <= abs(rel_tol * a))
    return (a == b) | (is_finite & (is_near | (distance <= abs_tol)))
