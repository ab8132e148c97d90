"""Calls whatever can be followed: a lowered function, one of the library's, or a replacement."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, GetSetDescriptorType
from typing import Any

from merger.debugger.python.operations import functions, native
from merger.debugger.python.tracer import frames, journal, library
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.journal import RESULT
from merger.debugger.python.tracer.objects import PRIMITIVE
from merger.debugger.python.tracer.primitives import Declined

_REPLACEABLE = (FunctionType, BuiltinFunctionType, *native.DESCRIPTORS, GetSetDescriptorType, type)


def _lowered(function: Any) -> FunctionType | None:
    if type(function) not in _REPLACEABLE:
        return None
    function = frames.replacements.get(function, function)
    if type(function) is not FunctionType:
        return None
    return function if frames.is_followed(function) else library.copy_of(function)


def can_follow(function: Any) -> bool:
    """Unlike `frames.is_followed`, it says nothing of what happens if native code calls it."""
    return _lowered(function) is not None


def follow(op: Operation, function: Any, into: Any = RESULT) -> Any:
    """The caller has pinned what chose `function`."""
    if function in frames.checked:
        return _checked(op, function)
    return functions.call(op, _lowered(function), into)


def _is_value(value: Any) -> bool:
    kind = type(value)
    if kind in (tuple, list):
        return all(type(item) not in (tuple, list) and _is_value(item) for item in value)
    is_zone = any(cls.__name__ == "tzinfo" and cls in frames.value_types for cls in kind.__mro__)
    return kind in PRIMITIVE or kind in frames.value_types or kind is bytearray or is_zone


def _is_same(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if type(a) in (tuple, list):
        return len(a) == len(b) and all(map(_is_same, a, b))
    if getattr(a, "tzinfo", None) is not None:  # its `repr` could be the target's
        return a.tzinfo is b.tzinfo and _is_same(a.replace(tzinfo=None), b.replace(tzinfo=None))
    return a is b or bool(a == b if type(a) is int else repr(a) == repr(b))


def _checked(op: Operation, function: Any) -> Any:
    """Runs a model and then the real function, as `prelude.common.models` describes."""

    def real(*args: Any) -> Any:
        split = len(args) - len(op.names)
        named = dict(zip(op.names, args[split:], strict=True))
        return function(*args[:split], **named)

    journal.pin(op)
    failure = None
    try:
        if not all(map(_is_value, op.args)):
            raise Declined
        result = functions.call(op, _lowered(function))
    except Declined:
        result = Declined
    except Exception as error:
        journal.end_if_own_fault(error)
        result, failure = None, type(error)
    if result is Declined:
        return native.call(op, function, real)
    try:
        if failure is None and _is_same(result, real(*op.args)):
            return result
    except Exception:
        pass
    differs = f"the model of {function.__qualname__} differs from this Python's"
    try:
        result = journal.perform(op.on(), "inspect", lambda: real(*op.args))
    except Exception as error:
        if type(error) is not failure:
            journal.gap(op, differs)
        raise
    journal.gap(op, differs)
    return result
