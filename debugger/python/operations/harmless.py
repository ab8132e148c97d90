"""The native calls that are known to change nothing, and the arguments for which that holds.

A row that declines leaves the call to `native.run`. tests/debugger/python/test_harmless.py holds
each row against the real call.
"""

from __future__ import annotations

import abc
import io
import sys
import types
import typing
from collections.abc import Iterator
from typing import Any

from merger.debugger.python.operations import attributes, native
from merger.debugger.python.operations.attributes import MISSING, lookup
from merger.debugger.python.operations.calls import DECLINED, Call, Handler
from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import journal, objects, outputs, primitives, shapes
from merger.debugger.python.tracer.frames import is_followed
from merger.debugger.python.tracer.objects import PRIMITIVE, describe

# Printing


def _keyword(call: Call, name: str) -> Any:
    return call.args[call.names.index(name) - len(call.names)] if name in call.names else None


def _print(call: Call) -> Any:
    stream = _keyword(call, "file")
    if not outputs.is_real(sys.stdout if stream is None else stream):
        implied = call.constants(sys.stdout if stream is None else None)
        return native.run(implied + call, print, call.run)
    if type(_keyword(call, "flush")) not in PRIMITIVE:
        return DECLINED
    shape = shapes.shape_of([value for value in call.args if value is not stream])
    return native.text(call, call.real, shape, is_output=True)


def _write(call: Call) -> Any:
    if not call.args or not outputs.is_real(call.args[0]):
        return DECLINED
    return native.text(call, call.real, shapes.shape_of(()), is_output=True)


# Logging

LOGGING = ("debug", "info", "warning", "error", "exception", "critical", "fatal", "log")
_RECORD_KEYWORDS = frozenset(("msg", "level", "exc_info", "stack_info", "stacklevel", "extra"))


def _log_to_root(call: Call) -> Any:
    logging = sys.modules["logging"]
    if not logging.root.handlers:
        native.run(call.on(), logging.basicConfig, logging.basicConfig, None)
    return _log(call, logging.root, call.args)


def _log_to_logger(call: Call) -> Any:
    is_logger = call.args and isinstance(call.args[0], sys.modules["logging"].Logger)
    return _log(call, call.args[0], call.args[1:]) if is_logger else DECLINED


def _log_to_adapter(call: Call) -> Any:
    logging = sys.modules["logging"]
    adapter: Any = call.args[0] if call.args else None
    if type(adapter) is not logging.LoggerAdapter or type(adapter.logger) is not logging.Logger:
        return DECLINED
    if type(adapter.extra) not in (dict, type(None)):
        return DECLINED
    if objects.is_private(adapter.extra) or any(e is adapter.extra for e in objects.changed()):
        native.hand_over(call.constants(adapter.extra), "logging")
    _depend_on_settings(call)
    return _log(call, adapter.logger, call.args[1:])


def _log(call: Call, logger: Any, given: Any) -> Any:
    """A message that does not fit its arguments is reported on stderr, and raises nothing."""
    extra = _keyword(call, "extra")
    settings = _keyword(call, "stack_info"), _keyword(call, "stacklevel")
    fits = _RECORD_KEYWORDS.issuperset(call.names) and {*map(type, settings)} <= PRIMITIVE
    is_traced = call.function.__name__ == "exception" or "exc_info" in call.names
    if not (fits and type(extra) in (dict, type(None)) and outputs.is_quiet(logger)):
        if is_traced or "stack_info" in call.names or any(map(_shows_time, _handlers(logger))):
            journal.gap(call, repeatable.VARYING_RECORD)
        return DECLINED
    shape = shapes.shape_of([*given, sys.exception() if is_traced else None])
    shape.unknown.extend(each for each in given if hasattr(type(each), "__missing__"))  # for `%`
    if shape.calls_back or shape.unknown or extra:  # these matter only at an enabled level
        _depend_on_settings(call)
        first, count = len(call.args) - len(given), call.positional
        for index, name in enumerate([*["level"] * count, *call.names]):
            if name == "level" and call.function.__name__ == "log" and index in (first, count):
                journal.pin(call[index], exactly=True)
    for index, key in enumerate(extra or ()):  # one that a record has already is a KeyError
        ref = call.refs[call.names.index("extra") - len(call.names)]
        journal.pin(call.held(("item", ref, 2 * index), key), exactly=True)
    return native.text(call, call.real, shape, is_output=True)


def _handlers(logger: Any) -> Iterator[Any]:
    return (handler for each in outputs.lineage(logger) for handler in each.handlers)


def _shows_time(handler: Any) -> bool:
    is_seen = not outputs.is_real(getattr(handler, "stream", None))
    return is_seen and repeatable.has_varying_field(handler.formatter)


def _format_record(call: Call) -> Any:
    """The text comes back to followed code, from a formatter or from a handler's."""
    owner = call.args[0] if call.args else None
    if repeatable.has_varying_field(getattr(owner, "formatter", owner)):
        journal.gap(call, repeatable.VARYING_RECORD)
    return DECLINED


def _depend_on_settings(call: Call) -> None:
    written = (each for each in objects.changed() if type(each).__module__ == "logging")
    journal.emit(call, "read", [describe(each, call) for each in written])


def _read_settings(call: Call) -> Any:
    _depend_on_settings(call)
    journal.pin(call, exactly=True)
    return native.observe(call, call.real)


def _get_logger(call: Call) -> Any:
    logging, name = sys.modules["logging"], call.args[0] if call.args else None
    found = logging.root.manager.loggerDict.get(name) if type(name) is str else None
    exists = name is None or isinstance(found, logging.Logger)
    return _read_settings(call) if exists else DECLINED


def _is_enabled(call: Call) -> Any:
    fits = len(call.args) == 2 and type(call.args[1]) is int
    is_plain = fits and isinstance(call.args[0], sys.modules["logging"].Logger)
    return _read_settings(call) if is_plain else DECLINED


# Tests of types

_UNIONS = (types.UnionType, type(typing.Union[int, str]))  # noqa: UP007
_ALIAS: Any = type(typing.Sized)
_PROTOCOL = type(typing.Protocol)
_PLAIN_DESCRIPTORS = (
    *(types.FunctionType, staticmethod, classmethod, types.MemberDescriptorType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.GetSetDescriptorType),
)


def _alternatives(classes: Any) -> Iterator[Any]:
    if type(classes) is tuple or type(classes) in _UNIONS:
        for each in classes if type(classes) is tuple else classes.__args__:
            yield from _alternatives(each)
    else:
        yield classes.__origin__ if isinstance(classes, _ALIAS) else classes


def _checker(cls: Any, dunder: str) -> Any:
    """The metaclass whose check is used. What is no class has `type`, which refuses it."""
    method = lookup(type(cls), dunder)[0]
    known = (m for m in (type, abc.ABCMeta, _PROTOCOL) if lookup(m, dunder)[0] is method)
    return type if method is MISSING else next(known, None)


def _has_own_hook(cls: type) -> bool:
    hook = getattr(lookup(cls, "__subclasshook__")[0], "__func__", None)
    home = hook.__globals__["__name__"] if type(hook) is types.FunctionType else "typing"
    return home.lstrip("_") not in ("typing", "collections.abc", "collections_abc", "os")


def _members(protocol: Any) -> list[str]:
    listed = getattr(protocol, "__protocol_attrs__", None)
    return sorted(vars(typing)["_get_protocol_attrs"](protocol) if listed is None else listed)


def _is_plain_lookup(kind: type, name: str) -> bool:
    """Whether looking for the attribute on an instance runs no code but followed code."""
    found, fallback = lookup(kind, name)[0], lookup(kind, "__getattr__")[0]
    if type(found) is property:
        return is_followed(found.fget)
    if found is MISSING:
        return fallback is MISSING or is_followed(fallback)
    return type(found) in _PLAIN_DESCRIPTORS or not hasattr(type(found), "__get__")


def _test_type(call: Call) -> Any:
    """`isinstance` and `issubclass`. Only a protocol looks at more than the classes."""
    if len(call.args) != 2 or call.names:
        return DECLINED
    value, classes = call.args
    of_instance = call.function is isinstance
    kind = type(value) if of_instance or not isinstance(value, type) else value
    dunder = "__instancecheck__" if of_instance else "__subclasscheck__"
    checks = [(cls, _checker(cls, dunder)) for cls in _alternatives(classes)]
    abstract = [cls for cls, checker in checks if checker is not type]
    if any(checker is None for _, checker in checks) or any(map(_has_own_hook, abstract)):
        return DECLINED
    names = [n for cls in abstract if getattr(cls, "_is_protocol", False) for n in _members(cls)]
    if of_instance and kind not in PRIMITIVE:
        is_generic = type(lookup(kind, "__getattribute__")[0]) is types.WrapperDescriptorType
        if not all(_is_plain_lookup(kind, name) for name in ("__class__", *names)):
            return DECLINED
        if not is_generic or type(lookup(kind, "__class__")[0]) is property:
            return _through_lookups(call, names)
    if abstract and lookup(kind, "")[1]:  # the answer is cached, though the classes may change
        journal.emit(call, "cache", tuple(describe(each, call)[0] for each in (kind, *abstract)))
    return _through_lookups(call, names) if names else journal.perform(call, "inspect", call.real)


def _through_lookups(call: Call, names: list[str]) -> Any:
    value = call.args[0]
    getter = lookup(type(value), "__getattribute__")[0]
    if type(getter) is not types.WrapperDescriptorType and not is_followed(getter):
        return DECLINED
    for name in names:
        if name in primitives.unread(value):
            attributes.get(call[0], name)
    holders = lookup(value if isinstance(value, type) else type(value), "")[1]
    holders = [cls for cls in holders if cls.__module__ not in ("typing", "abc")]
    looks_at = [*holders, *[value] * (type(value) not in PRIMITIVE)]
    tuples = shapes.shape_of(call.args[1:]).objects if type(call.args[1]) is tuple else []
    looks_at += (each for each in tuples if type(each) is tuple)
    return native.observe(call, call.real, looks_at)


ROWS: dict[Any, Handler] = {
    print: _print,
    io.TextIOWrapper.write: _write,
    io.TextIOWrapper.flush: _write,
    isinstance: _test_type,
    issubclass: _test_type,
    **{("logging", name): _log_to_root for name in LOGGING},
    **{("logging", f"Logger.{name}"): _log_to_logger for name in LOGGING},
    **{("logging", f"LoggerAdapter.{name}"): _log_to_adapter for name in LOGGING},
    **{
        ("logging", name): _format_record
        for name in ("Formatter.format", "Formatter.formatMessage", "Handler.format")
    },
    ("logging", "getLogger"): _get_logger,
    ("logging", "Logger.isEnabledFor"): _is_enabled,
}
"""By the function, or by its module and name if the tracer does not load that module."""
