"""The builtins, methods and primitives that go straight to a model, if their arguments allow."""

from __future__ import annotations

import builtins
import os
import sys
import traceback
import typing
import warnings
from collections.abc import Callable
from typing import Any

from merger.debugger.python.operations import attributes, harmless, iteration, native
from merger.debugger.python.operations import operators as operations
from merger.debugger.python.operations.attributes import MISSING, special
from merger.debugger.python.operations.calls import DECLINED, Call, handlers
from merger.debugger.python.operations.operators import (
    KEYED,
    SEQUENCES,
    is_simple_key,
    on_container,
)
from merger.debugger.python.prelude import ambient
from merger.debugger.python.tracer import journal, outputs, primitives
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind, describe

Handler = Callable[[Call], Any]
_COUNT_FOR_EACH_PART = 8
"""How a part of an input weighs against a round of a loop, when the search deepens."""
_WARN_PARAMETERS = ("message", "category", "stacklevel", "source")
_grown = 0


def _taking(least: int, most: int, handler: Handler) -> Handler:
    return lambda call: (
        handler(call) if least <= len(call.args) <= most and not call.names else DECLINED
    )


def _inspect(call: Call) -> Any:
    return perform(call.frame, call.site, "inspect", None, call.refs, call.args, call.real)


def _by_method(dunder: str, otherwise: Handler = lambda call: DECLINED) -> Handler:
    def handler(call: Call) -> Any:
        method = special(call.frame, call.site, call.refs[0], call.args[0], dunder)
        if method:
            return operations.by_special(*call[:2], dunder, method, call.refs, call.args)
        return otherwise(call)

    return _taking(1, 1 + (dunder in ("__format__", "__round__")), handler)


def _length(call: Call) -> Any:
    if builtin_kind(call.args[0]) not in SEQUENCES + KEYED:
        return DECLINED
    return on_container(call.frame, call.site, "length", call.refs, call.args, len)


def _as_text(call: Call) -> Any:
    if all(type(value) in PRIMITIVE for value in call.args):
        return DECLINED
    for ref, spec in zip(call.refs[1:], call.args[1:], strict=True):
        journal.pin(call.frame, call.site, ref, spec, exactly=True)
    return native.text(call.frame, call.site, call.refs, call.args, call.real)


def _hash(call: Call) -> Any:
    """It can differ from one process to the next, which matters only if the program looks at it."""
    if type(call.args[0]) in (list, dict, set):
        return _inspect(call)
    if type(call.args[0]) in (int, bool):
        return operations.pure(call.frame, call.site, "hash", call.refs, call.args, hash)
    return native.text(call.frame, call.site, call.refs, call.args, call.real)


def _path(call: Call) -> Any:
    if type(call.args[0]) not in (str, bytes):
        return DECLINED
    return journal.copy(call.frame, call.site, call.refs[0], call.args[0])


def _next(call: Call) -> Any:
    frame, site = call[:2]
    if len(call.args) == 1:
        return iteration.advance(frame, site, call.refs[0], call.args[0])
    result = iteration.or_missing(frame, site, call.refs[0], call.args[0])
    return journal.copy(frame, site, call.refs[1], call.args[1]) if result is MISSING else result


def _range(call: Call) -> Any:
    if not all(type(value) in (int, bool) for value in call.args):
        return DECLINED
    return perform(call.frame, call.site, "range", None, call.refs, call.args, range, makes=True)


def _slice(call: Call) -> Any:
    before, after = [None] * (len(call.args) == 1), [None] * min(1, 3 - len(call.args))
    refs, values = [*before, *call.refs, *after], [*before, *call.args, *after]
    return operations.build(call.frame, call.site, "slice", refs, values)


def _container(*copies: type) -> Handler:
    def handler(call: Call) -> Any:
        if not call.args:
            return perform(call.frame, call.site, "build", None, (), (), call.real, makes=True)
        if builtin_kind(call.args[0]) not in copies:
            return DECLINED
        return on_container(*call[:2], "concatenate", call.refs, call.args, call.real, makes=True)

    return _taking(0, 1, handler)


def _method(
    kind: type, how: str, least: int, most: int, fits: Callable[[Any], bool] | None = None
) -> Handler:
    def handler(call: Call) -> Any:
        if type(call.args[0]) is not kind or (fits and not all(map(fits, call.args[1:2]))):
            return DECLINED
        return on_container(*call[:2], how, call.refs, call.args, call.real, changes=True)

    return _taking(least, most, handler)


def _is_index(value: Any) -> bool:
    return type(value) in (int, bool)


def _named_attribute(handler: Callable[[Call, str], Any]) -> Handler:
    def by_name(call: Call) -> Any:
        if type(call.args[1]) is not str:
            return DECLINED
        journal.pin(call.frame, call.site, call.refs[1], call.args[1], exactly=True)
        return handler(call, call.args[1])

    return by_name


def _get(call: Call, name: str) -> Any:
    frame, site, function = call[:3]
    getter = attributes.get if function in (getattr, hasattr) else attributes.generic_get
    try:
        value = getter(frame, site, call.refs[0], call.args[0], name)
    except AttributeError:
        if function is not hasattr and len(call.args) < 3:
            raise
        ref, value = (None, False) if function is hasattr else (call.refs[2], call.args[2])
        return journal.copy(frame, site, ref, value)
    return journal.copy(frame, site, None, True) if function is hasattr else value


def _set(call: Call, name: str) -> Any:
    generic = call.function not in (setattr, delattr)
    attributes.change(call.frame, call.site, call.refs[::2], call.args[::2], name, generic)
    return journal.copy(call.frame, call.site, None, None)


def _super(call: Call) -> Any:
    frame, site = call[:2]
    journal.pin(frame, site, call.refs[0], call.args[0])
    journal.pin(frame, site, call.refs[1], call.args[1])
    return perform(frame, site, "make", (None, "__self__"), call.refs, call.args, super, makes=True)


def _initialise_exception(call: Call) -> Any:
    given = [*zip(call.refs[1:], call.args[1:], strict=True), (None, MISSING)]  # `__new__` had more
    for index, (ref, value) in enumerate(given):
        attributes.put(*call[:2], call.args[0], f"argument {index}", ref, value, lambda _: None)
    return perform(call.frame, call.site, "make", (), (), (), lambda: call.real(*call.args))


def _make(call: Call) -> Any:
    for ref, value in zip(call.refs, call.args, strict=True):
        journal.pin(call.frame, call.site, ref, value)
    return perform(*call[:2], "make", (), (), (), lambda: call.real(*call.args), makes=True)


def _draw(call: Call) -> Any:
    global _grown
    frame, site, function = call[:3]
    detail = function.__name__, frame.next_call(site), _grown * _COUNT_FOR_EACH_PART
    result = perform(frame, site, "draw", detail, call.refs, call.args, call.real)
    _grown += function is primitives.grows and result
    return result


def _assume(call: Call) -> None:
    frame, site = call[:2]
    ref, value = operations.testable(frame, site, call.refs[0], call.args[0])
    journal.emit(frame, site, "assume", frame.is_own(), (ref,), (describe(value, frame, site),))
    if not value:
        journal.finish("ended")
    journal.copy(frame, site, None, None)


def _leave_out(call: Call) -> None:
    journal.note(call.frame, call.site, call.args[0])
    journal.copy(call.frame, call.site, None, None)


def _untraced(call: Call) -> None:
    call.real(*call.args)
    journal.copy(call.frame, call.site, None, None)


def _natively(call: Call) -> Any:
    journal.pin(call.frame, call.site, call.refs[0], call.args[0])
    return call._replace(function=call.args[0], refs=call.refs[1:], args=call.args[1:]).natively()


def _repeatably(call: Call) -> Any:
    native.hand_over(call.frame, call.site, "random", call.refs, call.args, may_call=False)
    function, *given = call.args
    return perform(
        call.frame, call.site, "native", outputs.state(), (), (), lambda: function(*given)
    )


def _warn(call: Call) -> Any:
    """Filters, and the record of what has been shown, go by the place of a caller. The tracer's
    frames must not count towards it."""
    count = len(call.args) - len(call.names)
    given = dict(zip((*_WARN_PARAMETERS[:count], *call.names), call.args, strict=False))
    level = given.get("stacklevel", 1)
    if len(given) != len(call.args) or type(level) is not int:
        return DECLINED
    callers = [
        each
        for each, _ in traceback.walk_stack(sys._getframe())
        if not each.f_globals.get("__name__", "").startswith("merger.debugger.python.")
    ]
    blamed = callers[min(max(level, 1), len(callers)) - 1]

    def warn(*_: object) -> None:
        stack = [each for each, _ in traceback.walk_stack(sys._getframe())]
        warnings.warn(**{**given, "stacklevel": stack.index(blamed) + 1})

    place = f"{blamed.f_code.co_filename}:{blamed.f_lineno}"
    return native.run(*call[:2], call.function, (None, *call.refs), (place, *call.args), warn)


def install() -> None:
    table: dict[Any, Handler] = {
        **harmless.ROWS,
        **dict.fromkeys((setattr, object.__setattr__), _taking(3, 3, _named_attribute(_set))),
        **dict.fromkeys((delattr, object.__delattr__), _taking(2, 2, _named_attribute(_set))),
        **dict.fromkeys((hasattr, object.__getattribute__), _taking(2, 2, _named_attribute(_get))),
        **dict.fromkeys((object.__new__, object.__init__), _taking(1, 1, _make)),
        **{
            kind.__init__: _taking(1, 99, _initialise_exception)
            for kind in vars(builtins).values()
            if isinstance(kind, type) and issubclass(kind, BaseException)
        },
        **{
            function: _by_method(f"__{function.__name__}__")
            for function in (abs, int, float, round, reversed)
        },
        **{
            function: _by_method(f"__{function.__name__}__", _as_text)
            for function in (str, repr, format)
        },
        **dict.fromkeys((primitives.draw_int, primitives.draw_bool, primitives.draw_float), _draw),
        **dict.fromkeys((type, callable), _taking(1, 1, _inspect)),
        getattr: _taking(2, 3, _named_attribute(_get)),
        super: _taking(2, 2, _super),
        len: _taking(1, 1, _by_method("__len__", _length)),
        bool: _taking(
            1, 1, lambda c: operations.truth_value(c.frame, c.site, c.refs[0], c.args[0])
        ),
        iter: _taking(1, 1, lambda c: iteration.iterator(c.frame, c.site, c.refs[0], c.args[0])),
        next: _taking(1, 2, _next),
        primitives.leave_out: _leave_out,
        typing.cast: _taking(2, 2, lambda c: journal.copy(c.frame, c.site, c.refs[1], c.args[1])),
        warnings.warn: _warn,
        os.fspath: _taking(1, 1, _path),
        primitives.spans: lambda c: operations.pure(
            c.frame, c.site, "spans", c.refs, c.args, c.real
        ),
        hash: _by_method("__hash__", _hash),
        divmod: _taking(2, 2, lambda c: operations.binary(*c[:2], "divmod", c.refs, *c.args)),
        range: _taking(1, 3, _range),
        slice: _taking(1, 3, _slice),
        list: _container(list, tuple),
        tuple: _container(list, tuple),
        dict: _container(dict),
        set: _container(set, frozenset),
        frozenset: _container(set, frozenset),
        list.append: _method(list, "append", 2, 2),
        list.insert: _method(list, "insert", 3, 3, _is_index),
        list.pop: _method(list, "delitem", 1, 2, _is_index),
        list.clear: _method(list, "clear", 1, 1),
        dict.clear: _method(dict, "clear", 1, 1),
        set.clear: _method(set, "clear", 1, 1),
        set.add: _method(set, "add", 2, 2, is_simple_key),
        set.discard: _method(set, "discard", 2, 2, is_simple_key),
        primitives.draw_text: _draw,
        primitives.grows: _draw,
        primitives.untraced: _untraced,
        primitives.natively: _natively,
        ambient.repeatably: _repeatably,
        primitives.new_lazy: _make,
        primitives.members: lambda c: on_container(
            c.frame, c.site, "members", c.refs, c.args, operations.by_arrival, False, makes=True
        ),
        primitives.as_stored: lambda c: on_container(
            c.frame, c.site, "members", c.refs, c.args, list, True, makes=True
        ),
        primitives.note_keys: lambda c: on_container(
            c.frame, c.site, "iterator", c.refs, c.args, c.real, makes=True
        ),
        primitives.check_keys: lambda c: perform(
            c.frame, c.site, "check_keys", None, c.refs, c.args, c.real
        ),
        primitives.joined_somehow: lambda c: native.text(*c[:2], c.refs, c.args, c.real),
        primitives.settled: lambda c: operations.settled(c.frame, c.site, c.refs[0], c.args[0]),
        primitives.identical: lambda c: perform(
            c.frame, c.site, "same", True, c.refs, c.args, c.real
        ),
        "assume": _assume,
    }
    handlers.update(table)
