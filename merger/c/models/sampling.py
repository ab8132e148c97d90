"""Functions that can only be run, such as `cos`: the search tries them on a spread of arguments.

Each run holds the arguments to one value, which is a gap unless the path leaves no other. So this
only finds more, and proves nothing new.
"""

from __future__ import annotations

from bisect import bisect_right
from fractions import Fraction
from functools import cache
from math import pi

from merger.c import reals
from merger.c.arithmetic import concretely
from merger.c.step import CStep
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.ieee import FORMATS
from merger.terms.rewrite import fold
from merger.terms.term import Term, constant

_LANDMARKS = 0, 0.5, 1, pi / 2, 2, pi, 3 * pi / 2, 2 * pi, 10, 100, 1000, 1e10, 1e30
"""Where the functions of math.h turn, end or overflow, and some orders of magnitude."""
_NARROW_BITS = 10  # the numbers of a narrow range agree in so many
_MOST_SAMPLES = 64  # for one call in the program: a few more than one argument has ranges


def run_for_real(step: CStep, name: str) -> None:
    """Inputs that put a floating-point argument in another range get a run of their own."""
    operands, trace = range(1, len(step.site.operands)), step.trace
    arguments = [
        reals.operand(step, i) for i in operands if step.site.operands[i].type.kind == "float"
    ]
    varying = [x for x in arguments if not fold(x).is_constant]
    if varying and step.run.samples[step.site] < _MOST_SAMPLES:
        same = (op.equal(x, constant(trace.value(x), x.sort)) for x in varying)
        if not trace.proves(op.all_of(same)):
            step.run.samples[step.site] += 1
            trace.choose(op.all_of(_same_range(x, trace.value(x)) for x in varying))
    concretely(step, operands, f"the arguments of {name} were fixed to one value")


def _same_range(x: Term, bits: int) -> Term:
    """Floats of one sign are ordered as their bits are."""
    starts = _starts(x.sort)
    index = bisect_right(starts, bits)
    return op.between(x, starts[index - 1], starts[index] - 1)


@cache
def _starts(width: int) -> list[int]:
    """Each landmark begins a narrow range. A single value would be hard for the solver to hit."""
    marks = {floats.number(Fraction(mark), width).low for mark in _LANDMARKS}
    marks |= {mark + (1 << FORMATS[width].fraction - _NARROW_BITS) for mark in marks}
    return sorted({*marks, *(mark | 1 << width - 1 for mark in marks), 1 << width})
