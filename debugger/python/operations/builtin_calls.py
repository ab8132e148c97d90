"""The builtins and methods that go straight to a model, if their arguments allow."""

from __future__ import annotations

import abc
import builtins
import math
import operator
import os
import sys
import traceback
import typing
import warnings
from collections import deque
from collections.abc import Callable
from functools import partial
from types import CoroutineType, GeneratorType, WrapperDescriptorType
from typing import Any

from merger.debugger.python.operations import (
    attributes,
    functions,
    iteration,
    native,
    operators,
    primitive_calls,
)
from merger.debugger.python.operations.attributes import MISSING, special
from merger.debugger.python.operations.calls import DECLINED, Call, Handler, invoke
from merger.debugger.python.operations.containers import on_container
from merger.debugger.python.operations.operators import CONTAINERS
from merger.debugger.python.tracer import frames, journal, primitives, storage
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind
from merger.frontend.python.sites import BARE

_WARN_PARAMETERS = ("message", "category", "stacklevel", "source")
_ITERABLES: tuple[Any, ...] = [], (), {}, "a", "\xe9", b"", range(0), bytearray(), deque()
_ITERATORS: set[Any] = {GeneratorType, *(type(iter(each)) for each in _ITERABLES)}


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
        if method := special(call, dunder):
            return operators.by_special(call, dunder, method)
        bare = call if dunder == "__reversed__" else operators.unwrapped(call, dunder)
        return otherwise(call) if bare is call else invoke(bare, call.function)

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
    if issubclass(type(call.args[0]), str | bytes):
        journal.pin(call)
        return journal.copy(call)
    method = special(call, "__fspath__")
    return (
        operators.by_special(call, "__fspath__", method)
        if method
        else _inspect_unless(call, "__fspath__")
    )


def _inspect_unless(call: Call, dunder: str) -> Any:
    """It is a TypeError if the class lacks that method."""
    return DECLINED if hasattr(type(call.args[0]), dunder) else _inspect(call)


def _intern(call: Call) -> Any:
    journal.pin(call)
    return journal.copy(call) if type(call.args[0]) is str else DECLINED


def _next(call: Call) -> Any:
    if len(call.args) == 1:
        return iteration.advance(call)
    result = iteration.or_missing(call[0])
    return journal.copy(call[1]) if result is MISSING else result


def _next_of(call: Call) -> Any:
    return _next(call) if type(call.args[0]) is call.function.__objclass__ else DECLINED


def _send(call: Call) -> Any:
    fits = type(call.args[0]) is call.function.__objclass__ and functions.can_resume(call.args[0])
    return functions.resume(call, call.function) if fits else DECLINED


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
        kind = storage.base_of(call.args[0]) or type(call.args[0])
        if kind is not call.function.__objclass__ or (fits and not all(map(fits, call.args[1:2]))):
            return DECLINED
        return on_container(call, how, call.real)

    return _taking(least, most, handler)


def _is_int(value: Any) -> bool:
    return type(value) in (int, bool)


def _get(call: Call) -> Any:
    if type(name := call.args[1]) is not str:
        return DECLINED
    attributes.settle_name(call)
    getter = attributes.get if call.function in (getattr, hasattr) else attributes.generic_get
    try:
        value = getter(call[0], name)
    except AttributeError:
        if call.function is not hasattr and len(call.args) < 3:
            raise
        return journal.copy(call.constants(False) if call.function is hasattr else call[2])
    return journal.copy(call.constants(True)) if call.function is hasattr else value


def _variables(call: Call) -> Any:
    return attributes.get(call, "__dict__") if type(call.args[0]).__dictoffset__ else _inspect(call)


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


def _new_value(call: Call) -> Any:
    """`__new__` of a number or a text."""
    base, cls = call.function.__self__, call.args[0]
    if type(cls) not in (type, abc.ABCMeta) or not issubclass(cls, base) or cls is bool:
        return DECLINED
    value = invoke(call[1:], base)
    journal.pin(call[0])
    bare = operators.bare_of(call.result(value))
    return perform(bare, "assemble", partial(call.function, cls), (BARE,))


def _new_tuple(call: Call) -> Any:
    cls = call.args[0]
    if not (isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return DECLINED
    items = invoke(call[1], list)
    journal.pin(call[0])
    return on_container(call.result(items), "concatenate", partial(call.function, cls))


def _new_container(call: Call) -> Any:
    journal.pin(call[0])
    return perform(call.on(), "make", lambda: call.function(call.args[0]), ())


def _bind(call: Call) -> Any:
    """`object.__setattr__.__get__`, with which attrs fills a frozen instance."""
    if call.args[0] is not object.__setattr__:
        return DECLINED
    journal.pin(call[0])
    return perform(call[1], "bind", call.run, ([], "__setattr__"))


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
    **{kind.__next__: _taking(1, 1, _next_of) for kind in _ITERATORS},
    range: _taking(1, 3, _range),
    slice: _taking(1, 3, _slice),
    list.append: _method("append", 2, 2),
    list.insert: _method("insert", 3, 3, _is_int),
    list.pop: _method("delitem", 1, 2, _is_int),
    set.add: _method("add", 2, 2),
    set.discard: _method("discard", 2, 2),
    **dict.fromkeys((GeneratorType.send, CoroutineType.send), _taking(2, 2, _send)),
    **{
        getattr(kind, name): _taking(1, 99, partial(functions.interrupt, name=name))
        for kind in (GeneratorType, CoroutineType)
        for name in ("throw", "close")
    },
    **{
        kind.__new__: lambda call: _new_value(call) if call.positional else DECLINED
        for kind in (int, float, str, bytes)
    },
    **{
        kind.__new__: lambda call: _new_container(call) if call.positional else DECLINED
        for kind in storage.TAGS
    },
    tuple.__new__: _taking(2, 2, _new_tuple),
    WrapperDescriptorType.__get__: _taking(2, 3, _bind),
    **dict.fromkeys((sys.exc_info, sys.exception), _taking(0, 0, _inspect)),  # it is in the key
    vars: _taking(1, 1, _variables),
    **{each: _by_method(f"__{each.__name__}__") for each in (math.floor, math.ceil, math.trunc)},
    sys.intern: _taking(1, 1, _intern),
    typing.cast: _taking(2, 2, lambda call: journal.copy(call[1])),
    warnings.warn: _warn,
    os.fspath: _taking(1, 1, _path),
    primitives.new_lazy: _make,
    **primitive_calls.HANDLERS,
}
