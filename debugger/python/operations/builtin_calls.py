"""The builtins, methods and primitives that go straight to a model, if their arguments allow."""

from __future__ import annotations

import builtins
import operator
import os
import sys
import traceback
import typing
import warnings
from collections.abc import Callable
from functools import partial
from types import GeneratorType
from typing import Any

from merger.debugger.python.operations import attributes, functions, iteration, native, operators
from merger.debugger.python.operations.attributes import MISSING, special
from merger.debugger.python.operations.calls import DECLINED, Call, Handler
from merger.debugger.python.operations.operators import CONTAINERS, on_container
from merger.debugger.python.prelude import ambient
from merger.debugger.python.tracer import frames, journal, outputs, primitives
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.keys import are_simple
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind

_COUNT_FOR_EACH_PART = 8
"""How a part of an input weighs against a round of a loop, when the search deepens."""
_WARN_PARAMETERS = ("message", "category", "stacklevel", "source")
_grown = 0


def _taking(least: int, most: int, handler: Handler) -> Handler:
    return lambda call: (
        handler(call) if least <= len(call.args) <= most and not call.names else DECLINED
    )


def _inspect(call: Call) -> Any:
    return perform(call, "inspect", call.real)


def _type(call: Call) -> Any:
    """A stand-in of the prelude's passes for the real thing."""
    claimed = vars(kind := type(call.args[0])).get("__class__")
    is_stand_in = type(claimed) is type and frames.replacements.get(claimed) is kind
    return perform(call, "inspect", (lambda _: claimed) if is_stand_in else type)


def _by_method(dunder: str, otherwise: Handler = lambda call: DECLINED) -> Handler:
    def handler(call: Call) -> Any:
        method = special(call, dunder)
        return operators.by_special(call, dunder, method) if method else otherwise(call)

    return _taking(1, 1 + (dunder in ("__format__", "__round__")), handler)


def _length(call: Call) -> Any:
    is_container = builtin_kind(call.args[0]) in CONTAINERS
    return on_container(call, "length", len) if is_container else DECLINED


def _as_text(call: Call) -> Any:
    if all(type(value) in PRIMITIVE for value in call.args):
        return DECLINED
    journal.pin(call[1:], exactly=True)
    return native.text(call, call.real)


def _hash(call: Call) -> Any:
    """It can differ from one process to the next, which matters only if the program looks at it."""
    if type(call.args[0]) in (list, dict, set):
        return _inspect(call)
    return operators.pure(call, "hash", hash) if _is_int(*call.args) else native.text(call, hash)


def _path(call: Call) -> Any:
    return journal.copy(call) if type(call.args[0]) in (str, bytes) else DECLINED


def _next(call: Call) -> Any:
    if len(call.args) == 1:
        return iteration.advance(call)
    result = iteration.or_missing(call[0])
    return journal.copy(call[1]) if result is MISSING else result


def _send(call: Call) -> Any:
    is_followed = functions.is_followed_generator(call.args[0])
    return functions.resume(call, GeneratorType.send) if is_followed else DECLINED


def _range(call: Call) -> Any:
    return perform(call, "range", range) if all(map(_is_int, call.args)) else DECLINED


def _slice(call: Call) -> Any:
    ends = call.constants(None) + call if len(call.args) == 1 else call
    return operators.build((ends + call.constants(None))[:3], "slice")


def _container(*copies: type) -> Handler:
    def handler(call: Call) -> Any:
        if not call.args:
            return perform(call, "build", call.real)
        is_copy = builtin_kind(call.args[0]) in copies
        return on_container(call, "concatenate", call.real) if is_copy else DECLINED

    return _taking(0, 1, handler)


def _method(how: str, least: int, most: int, fits: Callable[[Any], bool] | None = None) -> Handler:
    def handler(call: Call) -> Any:
        is_exact = type(call.args[0]) is call.function.__objclass__
        if not is_exact or (fits and not all(map(fits, call.args[1:2]))):
            return DECLINED
        return on_container(call, how, call.real)

    return _taking(least, most, handler)


def _is_int(value: Any) -> bool:
    return type(value) in (int, bool)


def _get(call: Call) -> Any:
    if type(name := call.args[1]) is not str:
        return DECLINED
    journal.pin(call[1], exactly=True)
    getter = attributes.get if call.function in (getattr, hasattr) else attributes.generic_get
    try:
        value = getter(call[0], name)
    except AttributeError:
        if call.function is not hasattr and len(call.args) < 3:
            raise
        return journal.copy(call.constants(False) if call.function is hasattr else call[2])
    return journal.copy(call.constants(True)) if call.function is hasattr else value


def _set(call: Call) -> Any:
    if type(name := call.args[1]) is not str:
        return DECLINED
    journal.pin(call[1], exactly=True)
    attributes.change(call[::2], name, generic=call.function not in (setattr, delattr))
    return call.give_none()


def _super(call: Call) -> Any:
    journal.pin(call)
    return perform(call, "make", super, (None, "__self__"))


def _initialise_exception(call: Call) -> Any:
    given = call[1:] + call.constants(MISSING)  # `__new__` may have had more
    for index in range(len(given.args)):
        attributes.put(given[index], call.args[0], f"argument {index}", lambda _: None)
    return perform(call.on(), "make", call.run, ())


def _make(call: Call) -> Any:
    journal.pin(call)
    return perform(call.on(), "make", call.run, ())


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


def _warn(call: Call) -> Any:
    """Filters, and the record of what has been shown, go by the place of a caller. The tracer's
    frames must not count towards it."""
    given = dict(zip((*_WARN_PARAMETERS[: call.positional], *call.names), call.args, strict=False))
    level = given.get("stacklevel", 1)
    if len(given) != len(call.args) or type(level) is not int:
        return DECLINED
    stack = [each for each, _ in traceback.walk_stack(sys._getframe())]
    callers = [each for each in stack if not each.f_code.co_filename.startswith(journal.TRACER)]
    blamed = callers[min(max(level, 1), len(callers)) - 1]

    def warn(*_: object) -> None:
        stack = [each for each, _ in traceback.walk_stack(sys._getframe())]
        warnings.warn(**{**given, "stacklevel": stack.index(blamed) + 1})

    place = f"{blamed.f_code.co_filename}:{blamed.f_lineno}"
    return native.run(call.constants(place) + call, call.function, warn)


HANDLERS: dict[Any, Handler] = {
    **dict.fromkeys((setattr, object.__setattr__), _taking(3, 3, _set)),
    **dict.fromkeys((delattr, object.__delattr__), _taking(2, 2, _set)),
    **dict.fromkeys((hasattr, object.__getattribute__), _taking(2, 2, _get)),
    **dict.fromkeys((object.__new__, object.__init__), _taking(1, 1, _make)),
    **{
        kind.__init__: _taking(1, 99, _initialise_exception)
        for kind in vars(builtins).values()
        if isinstance(kind, type) and issubclass(kind, BaseException)
    },
    **{each: _by_method(f"__{each.__name__}__") for each in (abs, int, float, round, reversed)},
    **{each: _by_method(f"__{each.__name__}__", _as_text) for each in (str, repr, format)},
    **{
        getattr(operator, name, divmod): _taking(2, 2, partial(operators.binary, name=name))
        for name in operators.BINARY
    },
    type: _taking(1, 1, _type),
    callable: _taking(1, 1, _inspect),
    **dict.fromkeys((list, tuple), _container(list, tuple)),
    **dict.fromkeys((set, frozenset), _container(set, frozenset)),
    **dict.fromkeys((list.clear, dict.clear, set.clear), _method("clear", 1, 1)),
    dict: _container(dict),
    getattr: _taking(2, 3, _get),
    super: _taking(2, 2, _super),
    len: _by_method("__len__", _length),
    hash: _by_method("__hash__", _hash),
    bool: _taking(1, 1, operators.truth_value),
    iter: _taking(1, 1, iteration.iterator),
    next: _taking(1, 2, _next),
    range: _taking(1, 3, _range),
    slice: _taking(1, 3, _slice),
    list.append: _method("append", 2, 2),
    list.insert: _method("insert", 3, 3, _is_int),
    list.pop: _method("delitem", 1, 2, _is_int),
    set.add: _method("add", 2, 2, are_simple),
    set.discard: _method("discard", 2, 2, are_simple),
    GeneratorType.send: _taking(2, 2, _send),
    GeneratorType.throw: _taking(1, 99, partial(functions.interrupt, name="throw")),
    GeneratorType.close: _taking(1, 99, partial(functions.interrupt, name="close")),
    typing.cast: _taking(2, 2, lambda call: journal.copy(call[1])),
    warnings.warn: _warn,
    os.fspath: _taking(1, 1, _path),
    "assume": _assume,
    ambient.repeatably: _repeatably,
    **dict.fromkeys((primitives.draw_int, primitives.draw_bool, primitives.draw_float), _draw),
    **dict.fromkeys((primitives.draw_text, primitives.grows), _draw),
    primitives.leave_out: _leave_out,
    primitives.untraced: _untraced,
    primitives.natively: _natively,
    primitives.new_lazy: _make,
    primitives.settled: _settled,
    primitives.spans: lambda call: operators.pure(call, "spans", call.real),
    primitives.members: lambda call: on_container(call, "members", operators.by_arrival, False),
    primitives.as_stored: lambda call: on_container(call, "members", list, True),
    primitives.note_keys: lambda call: on_container(call, "iterator", call.real),
    primitives.check_keys: lambda call: perform(call, "check_keys", call.real),
    primitives.joined_somehow: lambda call: native.text(call, call.real),
    primitives.identical: lambda call: perform(call, "same", call.real, True),
}
