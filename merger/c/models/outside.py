"""The primitives of `library/source/outside.h`, by which a model asks the outside world."""

from __future__ import annotations

from merger.c.inputs import Drawn
from merger.c.models.call import Call, Model
from merger.c.models.sources import literal, seen_number
from merger.c.values import Value, word
from merger.engine.tree import Input, Preference
from merger.frontend.c import ir
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import Term, constant, symbol

_LONG = ir.Scalar("int", 8, True)


def _fresh(call: Call, bits: int) -> Term:
    return symbol((literal(call, 0), call.step.where, call.step.key), bits)


def _record(
    call: Call, fresh: Term, value: Term, preferences: list[Preference], seen: int
) -> Value:
    drawn = Drawn(literal(call, 0), fold(value), _LONG)
    call.step.trace.input(Input(call.step.key, [fresh], drawn, lambda: preferences), [seen])
    return Value(value)


def _answer(call: Call) -> Value:
    fresh, (least, most, usual) = _fresh(call, 64), map(call.number, (1, 2, 3))
    value = op.ite(op.and_(op.ule(least, fresh), op.ule(fresh, most)), fresh, usual)
    near = (op.ule(op.sub(value, least), word(distance)) for distance in (0, 1, 100, 30000))
    preference = [fold(condition) for condition in (op.equal(value, usual), *near)]
    return _record(call, fresh, value, [preference], seen_number(call.step))


def _one_of(call: Call) -> Value:
    fresh, usual = _fresh(call, 7), op.zext(call.number(3, 32), 64)
    bits = op.concat(call.number(2), call.number(1))
    is_member = op.nonzero(op.extract(op.lshr(bits, op.zext(fresh, 128)), 0, 1))
    value = op.ite(is_member, op.zext(fresh, 64), usual)
    return _record(call, fresh, value, [[fold(op.equal(value, usual))]], seen_number(call.step))


def _is_fixed(call: Call) -> Value:
    """Only the engine knows, so the run is told as if it were input."""
    fresh, is_fixed = _fresh(call, 1), call.step.settled(call.number(1)).is_constant
    _record(call, fresh, op.zext(fresh, 64), [], seen_number(call.step))
    call.step.trace.assume(op.equal(fresh, constant(is_fixed, 1)))
    return Value(word(is_fixed))


def _expect_signal(call: Call) -> None:
    number = call.step.fix(call.number(0, 32), "the number of a signal was fixed to one value")
    aliases = call.step.run.plan.aliases
    # A handler that raises its signal again must have got it from outside.
    handling = aliases.calls.reached_from(
        callee
        for step, site in call.step.run.plan.site_of.items()
        if site.function.library and site.function.name == "deliver" and isinstance(step, ir.Call)
        for callee in aliases.callees(step)
    )
    for step, site in call.step.run.plan.site_of.items():
        match step:
            case ir.Call(
                callee=ir.Address(symbol=ir.Function(name="raise", library=True)),
                arguments=[ir.Constant(value=raised)],
            ) if raised == number and site.function not in handling:
                return
    call.step.trace.gap("a signal's handler can run at any time, and was tried only during waits")


MODELS: dict[str, Model] = {
    "__merger_answer": _answer,
    "__merger_one_of": _one_of,
    "__merger_is_fixed": _is_fixed,
    "__merger_gap": lambda call: call.step.trace.gap(literal(call, 0)),
    "__merger_expect_signal": _expect_signal,
}
