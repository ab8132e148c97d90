"""What harnesses, monitors and the functions that are written in C are made of."""

from __future__ import annotations

from dataclasses import replace

from merger.c.arithmetic import as_int
from merger.c.memory.contents import largest
from merger.c.memory.objects import Place
from merger.c.models.call import Call, Model
from merger.c.values import ZERO, Value, word
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import UNSET
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, Term

_SHORT_RANGES = 64, 256  # bounds worth a query each: a large buffer often holds only the input


def _choose(call: Call) -> Value:
    return Value(op.ite(op.nonzero(call.number(0, 32)), call.number(1), call.number(2)))


def _assume(call: Call) -> None:
    call.step.trace.assume(op.nonzero(call.number(0, 32)), call.step.site.watched[1])


def _guide(call: Call) -> None:
    """Only the order of the search depends on the distance, so it needs no guard."""
    trace = call.step.trace
    trace.guide(trace.value(call.number(0, 32)))


def check_set(place: Place, count: Term) -> None:
    """The bytes must exist and be initialised. It goes by offsets from the object's start, so that
    each byte is one cell."""
    step, count = place.step, place.step.settled(count)
    place.check(count)
    if place.object is None or not place.object.storage.bit & step.run.plan.unset.storages:
        return
    start, unset = step.settled(place.offset), FALSE
    first = fold(start).low
    step.trace.require(op.ule(word(first), start))
    end = min(largest(step, place.extent), largest(step, start) + largest(step, count))
    stop = op.add(start, count)
    for bound in _SHORT_RANGES:
        if bound < end and step.trace.proves(op.ule(stop, word(bound))):
            end = bound
    whole = replace(place, pointer=Value(ZERO, place.pointer.tag))
    for at in range(first, end):
        is_handed_over = op.and_(op.ule(start, word(at)), op.ult(word(at), stop))
        unset = op.or_(unset, op.and_(is_handed_over, whole.read(1, at).is_unset))
    step.hazard(UNSET, unset)


def _set_prefix(call: Call) -> Value:
    """The library passes only bytes that exist."""
    place, step, most = call.place(0), call.step, call.number(1)
    if place.object is None or not place.object.storage.bit & step.run.plan.unset.storages:
        return Value(most)
    count = most
    for at in reversed(range(min(largest(step, place.extent), largest(step, most)))):
        if (inside := op.and_(op.ult(word(at), most), place.holds(word(at + 1)))) is not FALSE:
            count = op.ite(op.and_(inside, place.read(1, at).is_unset), word(at), count)
    return Value(op.ite(step.is_blind, most, count))


def _parse_address(call: Call) -> None:
    step = call.step
    for letter in call.letters(0):
        if not step.fix(letter, "the text of a network address was fixed to one value"):
            break
    step.fix(call.number(1, 32), "the family of a network address was fixed to one value")
    step.copy_result()


def _expect_signal(call: Call) -> None:
    number = call.step.fix(call.number(0, 32), "the number of a signal was fixed to one value")
    plan = call.step.run.plan
    # A handler that raises its signal again must have got it from outside.
    delivering = (it for it in plan.sites if it.function.library and it.function.name == "deliver")
    handling = plan.aliases.entered_by(it.step for it in delivering if isinstance(it.step, ir.Call))
    for step, site in plan.site_of.items():
        match step:
            case ir.Call(
                callee=ir.Address(symbol=ir.Function(name="raise", library=True)),
                arguments=[ir.Constant(value=raised)],
            ) if raised == number and site.function not in handling:
                return
    call.step.trace.gap("a signal's handler can run at any time, and was tried only during waits")


MODELS: dict[str, Model] = {
    "__merger_choose": _choose,
    "__merger_keep": lambda call: call.step.operand(1).when(op.nonzero(call.number(1, 32))),
    "__merger_each_value": lambda call: Value(word(call.each_value(0))),
    "__VERIFIER_assume": _assume,
    "__merger_guide": _guide,
    "__merger_gap": lambda call: call.step.trace.gap(call.literal(0)),
    "__merger_beyond": lambda call: call.step.trace.abandon(call.literal(0)),
    "__merger_check_read": lambda call: call.place(0).check(call.number(1)),
    "__merger_check_set": lambda call: check_set(call.place(0), call.number(1)),
    "__merger_set_prefix": _set_prefix,
    "__merger_is_alive": lambda call: Value(as_int(op.not_(call.place(0).dead))),
    "__merger_parse_address": _parse_address,
    "__merger_expect_signal": _expect_signal,
}
