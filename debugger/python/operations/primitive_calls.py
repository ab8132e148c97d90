"""What the tracer does for each of the operations that only the prelude has."""

from __future__ import annotations

from functools import partial
from typing import Any

from merger.debugger.python.operations import (
    attributes,
    containers,
    functions,
    iteration,
    native,
    operators,
)
from merger.debugger.python.operations.calls import Call, Handler
from merger.debugger.python.operations.containers import on_container
from merger.debugger.python.prelude import ambient
from merger.debugger.python.tracer import following, journal, outputs, primitives, storage
from merger.debugger.python.tracer.journal import perform

_COUNT_FOR_EACH_PART = 8
"""How a part of an input weighs against a round of a loop, when the search deepens."""
_COUNT_FOR_SELDOM = 12 * _COUNT_FOR_EACH_PART
_grown = 0


def _advance(call: Call) -> Any:
    generator, name = call.args[:2]
    if not functions.can_resume(generator):
        return native.run(call, generator, call.real)
    sends = name in ("send", "asend")
    journal.pin(call[1] if sends else call[1:], exactly=True)
    return functions.resume(call[::2] if sends else call[0], call.run)


def _in_event_loop(call: Call) -> None:
    """The loop reads the environment as it starts, which is no input of the target's."""

    def main() -> Any:
        following.swap_again()
        return call.args[0]()

    following.restore_code()
    try:
        native.run(call.on(), next, lambda: primitives.in_event_loop(main))
    finally:
        following.swap_again()


def _assembled(call: Call) -> Any:
    journal.pin(call[0])
    return perform(call[1:], "assemble", Call(call[1:], call.args[0]).real, tuple(call.names))


def _field(call: Call) -> Any:
    instance, name, getter = call.args
    journal.pin(call[0])
    return attributes.load(call, [instance], name, partial(getter, instance))


def _note(call: Call) -> None:
    journal.pin(call[0])
    for index, name in enumerate(call.names, 1):
        attributes.put(call[index], call.args[0], name)
    call.give_none()


def _shadow(call: Call) -> None:
    journal.pin(call[0])
    attributes.put(call[1], call.args[0], "shadow", call.run)
    call.give_none()


def _computed(call: Call) -> Any:
    journal.pin(call[0])
    return on_container(call[1:], "pure", call.args[0], (call.args[0].__name__, ()))


def _unknown_text(call: Call) -> Any:
    journal.pin(call[0])
    return native.text(call[1:], call.args[0])


def _stored(how: str, detail: Any = None) -> Handler:
    """For an operation of `storage` that goes by position in a sequence, and by key in a dict."""

    def handler(call: Call) -> Any:
        is_keyed = how.endswith("item") and issubclass(type(call.args[0]), dict)
        return on_container(call, f"{how}_by_key" if is_keyed else how, call.real, detail)

    return handler


def _draw(call: Call) -> Any:
    global _grown
    detail = call.function.__name__, call.next_call(), _grown * _COUNT_FOR_EACH_PART
    result = perform(call, "draw", call.real, detail)
    _grown += call.function is primitives.grows and result
    return result


def _assume(call: Call) -> None:
    test = operators.testable(call[0])
    journal.emit(test, "assume", call.frame.is_own(), journal.operands(test))
    if not test.args[0]:
        journal.finish("ended")
    call.give_none()


def _seldom(call: Call) -> None:
    journal.emit(call, "checkpoint", _COUNT_FOR_SELDOM)
    call.give_none()


def _leave_out(call: Call) -> None:
    journal.gap(call, call.args[0])
    call.give_none()


def _untraced(call: Call) -> None:
    call.run()
    call.give_none()


def _natively(call: Call) -> Any:
    journal.pin(call[0])
    return Call(call[1:], call.args[0]).natively()


def _repeatably(call: Call) -> Any:
    native.hand_over(call, "random", may_call=False)
    return perform(call.on(), "native", partial(call.args[0], *call.args[1:]), outputs.state())


def _settled(call: Call) -> Any:
    if type(call.args[0]) is int:
        return operators.pure(call, "settled", int)
    journal.pin(call)
    return journal.copy(call)


HANDLERS: dict[Any, Handler] = {
    "assume": _assume,
    ambient.repeatably: _repeatably,
    **dict.fromkeys((primitives.draw_int, primitives.draw_bool, primitives.draw_float), _draw),
    **dict.fromkeys((primitives.draw_text, primitives.grows), _draw),
    primitives.leave_out: _leave_out,
    primitives.untraced: _untraced,
    primitives.natively: _natively,
    primitives.settled: _settled,
    primitives.spans: lambda call: operators.pure(call, "spans", call.real),
    primitives.members: lambda call: on_container(call, "members", containers.by_arrival, False),
    primitives.as_stored: lambda call: on_container(call, "members", list, True),
    primitives.note_keys: lambda call: on_container(call, "iterator", call.real),
    primitives.check_keys: lambda call: perform(call, "check_keys", call.real),
    primitives.joined_somehow: lambda call: native.text(call, call.real),
    primitives.identical: lambda call: perform(call, "same", call.real, True),
    primitives.seldom: _seldom,
    primitives.decline: Call.run,
    primitives.computed: _computed,
    primitives.unknown_text: _unknown_text,
    primitives.assembled: _assembled,
    primitives.field: _field,
    primitives.note: _note,
    primitives.shadow: _shadow,
    primitives.advance: _advance,
    primitives.in_event_loop: _in_event_loop,
    storage.size: _stored("length"),
    storage.has: _stored("has"),
    storage.fetch: _stored("getitem"),
    storage.put: _stored("setitem"),
    storage.remove: _stored("delitem", "statement"),
    storage.append: _stored("append"),
    storage.clear: _stored("clear"),
    storage.copied: _stored("concatenate"),
    storage.refill: _stored("refill"),
    storage.walk: lambda call: iteration.over_items(call, call.real),
}
