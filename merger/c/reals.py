"""C's floating-point operators and conversions, as gcc compiles them for x86-64."""

from __future__ import annotations

from fractions import Fraction

from merger.c.arithmetic import as_int, concretely
from merger.c.step import CStep
from merger.c.values import Value
from merger.engine.cells import Preference
from merger.frontend.c import ir
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.ieee import FORMATS
from merger.terms.term import Term, constant

_OPERATORS = {"+": floats.add, "-": floats.sub, "*": floats.mul, "/": floats.div}


def width(bits: int) -> int:
    """How many of a floating type's bits hold its value. The rest of a long double is padding."""
    return min(bits, 80)


def operand(step: CStep, index: int) -> Term:
    term = step.number(index)
    return op.resize(term, width(term.sort))


def interpret(step: CStep) -> None:
    """A `Move`, `Unary`, `Binary` or `Compare` that computes with a float."""
    match step.site.step:
        case ir.Move(value=value, result=result) if value.type.kind != "float":
            n = step.number(0)
            n = n if value.type.signed else op.zext(n, n.sort + 1)
            deliver(step, floats.from_int(n, width(result.type.bits)))
        case ir.Move(result=result) if result.type.kind == "float":
            deliver(step, floats.convert(operand(step, 0), width(result.type.bits)))
        case ir.Move() as move:
            _truncate(step, move)
        case ir.Unary():
            deliver(step, floats.neg(operand(step, 0)))
        case ir.Binary(operator=operator) as binary:
            x, y, build = operand(step, 0), operand(step, 1), _OPERATORS[operator]
            if "float-division-by-zero" in step.run.plan.faults.of(binary):
                step.hazard("float-division-by-zero", floats.is_zero(y))
            # Of two NaNs the first is passed on, and gcc is free to swap these operands.
            swapped = [build(y, x)] if operator in "+*" else []
            deliver(step, build(x, y), *swapped)
        case ir.Compare(operator=operator):
            deliver(step, as_int(_compare(operator, operand(step, 0), operand(step, 1))))


def deliver(step: CStep, *results: Term) -> None:
    """Sets the first of `results` that the run agrees with. If none does, C leaves the result
    open, as for the payload of a NaN, and the run's is taken."""
    site = step.site
    if site.result is None or not (site.computes and site.varies):
        return
    if not step.has_run:
        return step.set_result(Value(op.resize(results[0], site.result.type.bits)))
    bits, seen = site.result.type.bits, step.seen_result()
    for result in results:
        result = op.resize(result, bits)
        if step.trace.value(result) == seen:
            return step.set_result(Value(result))
    _fix(step)


def _fix(step: CStep) -> None:
    operands = range(isinstance(step.site.step, ir.Call), len(step.site.operands))
    concretely(step, operands, "a floating-point operation had its operands fixed to one value")


def _compare(operator: str, x: Term, y: Term) -> Term:
    if operator in ("==", "!="):
        return floats.same(x, y) if operator == "==" else op.not_(floats.same(x, y))
    build = floats.at_most if "=" in operator else floats.less
    return build(x, y) if "<" in operator else build(y, x)


def _fits(x: Term, scalar: ir.Scalar) -> Term:
    """Whether the whole part of `x` is a value of an integer type."""
    end = 1 << scalar.bits - scalar.signed
    lowest = -end * scalar.signed
    before = floats.number(lowest - 1, x.sort)
    is_exact = FORMATS[x.sort].number(before.low) == lowest - 1
    above = floats.less(before, x) if is_exact else floats.at_most(floats.number(lowest, x.sort), x)
    return op.and_(above, floats.less(x, floats.number(end, x.sort)))


def _truncate(step: CStep, move: ir.Move) -> None:
    x, scalar = operand(step, 0), move.result.type
    for kind in step.run.plan.faults.of(move):
        step.hazard(kind, op.not_(_fits(x, scalar)))
    if scalar.bits > 64:  # libgcc does this, and its results out of range follow no rule
        if step.trace.choose(_fits(x, scalar)):
            return deliver(step, floats.to_int(x, scalar.bits + 1))
        return _fix(step)
    if scalar.bits == 64 and not scalar.signed:
        high = op.ite(_fits(x, scalar), op.extract(floats.to_int(x, 65), 0, 64), constant(0, 64))
        is_high = floats.at_most(floats.number(1 << 63, x.sort), x)
        return deliver(step, op.ite(is_high, high, floats.to_int(x, 64)))
    # The narrowest instruction whose signed result holds every value of the type.
    sizes = (16, 32, 64) if x.sort == 80 else (32, 64)
    deliver(
        step, floats.to_int(x, next(n for n in sizes if n >= scalar.bits + (not scalar.signed)))
    )


def preferences_for(value: Term) -> list[Preference]:
    """For a floating-point input: a number with few digits, and of a usual size."""
    x = op.resize(value, width(value.sort))
    form, size = FORMATS[x.sort], floats.absolute(x)

    def has_digits(count: int) -> Term:
        return op.not_(op.nonzero(op.extract(x, 0, form.precision - count)))

    def within(low: Fraction | int, high: int) -> Term:
        ends = (floats.number(end, x.sort) for end in (low, high))
        return op.and_(floats.at_most(next(ends), size), floats.at_most(size, next(ends)))

    usual = [op.not_(op.nonzero(x)), op.equal(x, floats.number(1, x.sort))]
    usual += within(Fraction(1, 8), 128), within(Fraction(1, 1024), 1 << 40)
    return [
        usual,
        [has_digits(count) for count in (1, 2, 5, 12, 20)],
        [op.not_(floats.is_negative(x))],
    ]
