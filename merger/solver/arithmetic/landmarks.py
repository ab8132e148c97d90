"""What z3 can be told of a monotonic operation without its circuit: where it passes some numbers.

A numeral grows with its key. The size of a root, or of a product or quotient with a constant,
grows or shrinks with the size of the other operand. So a comparison of the result with a constant
is a comparison of the operand with another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from merger.solver import tuning
from merger.solver.arithmetic.circuits import magnitude_of
from merger.terms import operators as op
from merger.terms.ieee import FORMATS, OPERATIONS, Number, first_key, is_finite
from merger.terms.term import BOOL, Term, constant, signed


@dataclass(frozen=True)
class Stage:
    """An operation, with the plain terms that stand for its result and its operands."""

    term: Term
    result: Term
    args: Sequence[Term]

    @property
    def is_monotonic(self) -> bool:
        if self.term.op not in ("float_mul", "float_div"):
            return self.term.op in ("float_numeral", "float_sqrt")
        fixed = [FORMATS[arg.sort].number(arg.low) for arg in self.args if arg.is_constant]
        return any(x and is_finite(x) for x in fixed)

    @property
    def operands(self) -> tuple[int | None, ...]:
        """None for the one that varies."""
        return tuple(arg.low if arg.is_constant else None for arg in self.args)

    def passes(self, magnitude: int) -> Iterator[Term]:
        """Which operands give a result smaller than `magnitude`, and which give a larger one."""
        term, form = self.term, FORMATS[self.term.sort]
        operand, size = self.args[self.operands.index(None)], magnitude_of(self.result)
        for each in magnitude, magnitude + 1:
            if not 0 < each <= form.infinity:
                continue
            below = op.ult(size, constant(each, size.sort))
            if term.op == "float_numeral":
                first = _first_key(term.sort, each, term.value, operand.sort)
                yield op.equal(below, op.ult(operand, constant(first, operand.sort)))
                continue
            shrinks = term.op == "float_div" and self.args[0].is_constant
            first = _first_operand(term.op, term.sort, self.operands, each, shrinks)
            early = op.ult(magnitude_of(operand), constant(first, size.sort))
            is_nan = op.ult(constant(form.infinity, size.sort), size)
            yield op.or_(is_nan, op.equal(below, op.not_(early) if shrinks else early))


@lru_cache(maxsize=4096)
def _first_key(bits: int, magnitude: int, radix: int, width: int) -> int:
    """The first key that rounds to at least `magnitude`."""
    form = FORMATS[bits]
    middle = (form.exactly(magnitude - 1) + form.exactly(magnitude)) / 2
    return first_key(middle, radix, width, beyond=bool(magnitude & 1))


def _image(name: str, bits: int, operands: Sequence[int | None], magnitude: int) -> int:
    form = FORMATS[bits]
    values = (form.join(False, magnitude) if each is None else each for each in operands)
    return form.magnitude(OPERATIONS[name](Term(name, bits, (), None), *values))


@lru_cache(maxsize=4096)
def _first_operand(
    name: str, bits: int, operands: tuple[int | None, ...], magnitude: int, shrinks: bool
) -> int:
    """The least size at which the result has reached `magnitude`, or has shrunk below it."""
    return first_where(
        lambda size: (_image(name, bits, operands, size) < magnitude) == shrinks,
        0,
        FORMATS[bits].infinity,
    )


def first_where(holds: Callable[[int], bool], low: int, high: int) -> int:
    """`high` if none before it holds. `bisect` does not take numbers this large."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return low


def numbers_compared(terms: Sequence[Term]) -> list[Number]:
    """The constants that numbers, or integers that were made from numbers, are compared with."""
    found: dict[Number, None] = {}
    for term in terms:
        if term.sort == BOOL and term.numeric:
            for arg in term.args:
                if arg.is_constant and term.op in OPERATIONS:
                    found[FORMATS[arg.sort].number(arg.low)] = None
                elif arg.is_constant and arg.sort > 1:
                    n = abs(signed(arg.low, arg.sort))
                    found |= dict.fromkeys([Fraction(n), Fraction(n + 1)])
    return list(found)[-tuning.MOST_LANDMARKS :]


def landmarks(stages: Sequence[Stage], numbers: Sequence[Number]) -> Iterator[Term]:
    """Where each stage passes `numbers`, and the results that those give as its operand."""
    for stage in stages:
        if not stage.is_monotonic:
            continue
        term, form = stage.term, FORMATS[stage.term.sort]
        magnitudes = [form.magnitude(form.nearest(x)) for x in numbers]
        if term.op != "float_numeral":
            magnitudes += [_image(term.op, term.sort, stage.operands, m) for m in magnitudes]
        for magnitude in dict.fromkeys([0, form.infinity, *magnitudes]):
            yield from stage.passes(magnitude)
