"""Decides how a call is carried out: followed, modelled, replaced by the prelude, or natively."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple

from merger.debugger.python.operations import functions, native
from merger.debugger.python.operations import operators as operations
from merger.debugger.python.operations.attributes import lookup, special
from merger.debugger.python.prelude import syntax
from merger.debugger.python.protocol import Ref
from merger.debugger.python.tracer import frames, journal, objects, outputs
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.journal import RESULT, perform

DECLINED: Any = object()
"""From a handler that has no model for these arguments."""
_PURE = (abs, bool, int, float, str, repr, ord, chr, len, divmod, round, pow, bytes, hex, bin, oct)
_PURE_IDS = frozenset(map(id, (*_PURE, format, ascii, complex)))
_KEYED_BY_VALUE = (
    FunctionType,
    BuiltinFunctionType,
    MethodDescriptorType,
    WrapperDescriptorType,
    type,
)


class Call(NamedTuple):
    """The last of `args` are given by `names`."""

    frame: Frame
    site: int
    function: Any
    refs: Sequence[Ref]
    args: Sequence[Any]
    names: Sequence[str]

    def real(self, *args: Any) -> Any:
        split = len(args) - len(self.names)
        return self.function(*args[:split], **dict(zip(self.names, args[split:], strict=True)))

    def natively(self) -> Any:
        method = type(self.function) in (MethodDescriptorType, WrapperDescriptorType)
        subject = self.args[0] if method and self.args else self.function
        operations.note_set_order(self.frame, self.site, self.function, self.args)
        refs, values = (None, *self.refs), (self.function, *self.args)
        return native.run(self.frame, self.site, subject, refs, values, lambda _, *a: self.real(*a))

    def instead(self, function: Any, into: Any = RESULT) -> Any:
        return functions.call(
            self.frame, self.site, function, self.refs, self.args, self.names, into
        )

    def after(self, ref: Ref, value: Any) -> Call:
        return self._replace(refs=(ref, *self.refs), args=(value, *self.args))


handlers: dict[Any, Callable[[Call], Any]] = {}
"""For the builtins and primitives that the engine models directly."""


def invoke(call: Call, ref: Ref) -> Any:
    """`ref` is where the engine holds the function."""
    frame, site, function = call[:3]
    kind = type(function)
    journal.pin(frame, site, ref, function)
    if kind is MethodType:
        unbound = call._replace(function=function.__func__)
        return invoke(unbound.after(("self", ref), function.__self__), None)
    if kind is partial and ref is not None and objects.is_private(function):
        return _unwrapped(call, ref)
    if kind in objects.BOUND:
        owner = function.__self__
        if not isinstance(owner, ModuleType | type | None):
            for base in type(owner).__mro__:
                found = base.__dict__.get(function.__name__)
                if type(found) in (MethodDescriptorType, WrapperDescriptorType):
                    return invoke(call._replace(function=found).after(("self", ref), owner), None)
    if kind in _KEYED_BY_VALUE:
        handler = handlers.get(function)
        if kind is FunctionType and len(call.args) == 1 and _is_assume(function):
            handler = handlers["assume"]
        if handler and (result := handler(call)) is not DECLINED:
            return result
        if (name := _pure_name(call)) is not None:
            return operations.pure(frame, site, name, call.refs, call.args, call.real, call.names)
        if function is input and outputs.is_redirected():
            return call.natively()
        if replacement := frames.replacements.get(function):
            for each, value in zip(call.refs, call.args, strict=True):
                journal.pin(frame, site, each, value)
            return call.instead(replacement)
    if frames.entry_of(function) is not None:
        return call.instead(function)
    if kind is FunctionType:
        handler = handlers.get((function.__globals__.get("__name__"), function.__qualname__))
        if handler and (result := handler(call)) is not DECLINED:
            return result
    if method := special(frame, site, ref, function, "__call__"):
        return call.after(ref, function).instead(method)
    if kind is enum.EnumType and _looks_up_member(call):
        return call.after(ref, function).instead(syntax.member_of)
    if isinstance(function, type) and lookup(kind, "__call__")[0] is vars(type)["__call__"]:
        return _construct(call, ref)
    if not callable(function):
        return perform(frame, site, "inspect", None, (), (), function)
    return call.natively()


def _is_assume(function: FunctionType) -> bool:
    """merger's or a test library's. The target's own function of that name means what it says."""
    if function.__name__ != "assume":
        return False
    entry = frames.entry_of(function)
    is_own = entry is not None and frames.sites[entry].file in frames.own_files
    return not is_own or function.__module__ == "merger"


def _looks_up_member(call: Call) -> bool:
    plain = lookup(call.function, "_missing_")[0] is vars(enum.Enum)["_missing_"]
    given = [type(value) in objects.PRIMITIVE for value in call.args]
    return plain and given == [True] and not call.names and len(call.function) > 0


def _pure_name(call: Call) -> str | None:
    """The name of an operation on immutable values that gives a new value and does nothing else."""
    function, args = call.function, call.args
    scalars = all(type(value) in objects.PRIMITIVE for value in args)
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    if id(function) in _PURE_IDS:
        fits = scalars or (function is bytes and all(map(operations.is_plain, args)))
        return function.__name__ if fits else None
    if function in (min, max):
        return function.__name__ if scalars and len(args) > 1 and not call.names else None
    known = owner is math or (isinstance(owner, type) and owner in objects.PRIMITIVE)
    makes_value = known and function.__name__ not in ("__new__", "__iter__")
    if makes_value and all(map(operations.is_plain, args)):
        return f"{getattr(owner, '__name__', '')}.{function.__name__}"
    return None


def _construct(call: Call, ref: Ref) -> Any:
    frame, site, cls = call[:3]
    new, init = cls.__new__, lookup(cls, "__init__")[0]
    follows_init = frames.entry_of(init) is not None
    plain_init = type(init) is WrapperDescriptorType
    if frames.entry_of(new) is not None:
        made = call.after(ref, cls).instead(new)
        journal.pin(frame, site, site, made)
        follows_init &= isinstance(made, cls)
    elif _only_stores_arguments(call) and (follows_init or plain_init):
        maker = (
            (lambda *args: new(cls, *args[: len(args) - len(call.names)]))
            if follows_init
            else call.real
        )
        if cls is OSError and len(call.args) > 1:  # the error number picks a subclass
            journal.pin(frame, site, call.refs[0], call.args[0], exactly=True)
        slots = tuple(f"argument {index}" for index in range(len(call.args)))
        made = perform(frame, site, "make", slots, call.refs, call.args, maker, makes=True)
    elif new is object.__new__ and (follows_init or (plain_init and not call.args)):
        made = perform(frame, site, "make", (), (), (), lambda: new(cls), makes=True)
    elif issubclass(cls, tuple) and (fields := _fields_of(call)):
        refs, args = zip(*fields, strict=True)
        return perform(frame, site, "build", None, refs, args, cls, makes=True)
    elif cls is partial and call.args and type(call.args[0]) is not partial:
        given = len(call.args) - len(call.names)
        slots = (*(f"argument {index}" for index in range(given)), *call.names)
        return perform(frame, site, "make", slots, call.refs, call.args, call.real, makes=True)
    else:
        return call.natively()
    if follows_init:
        call.after(site, made).instead(init, into=None)
    return made


def _only_stores_arguments(call: Call) -> bool:
    """Whether it makes an exception, without looking into what it is given."""
    cls = call.function
    if issubclass(cls, BaseExceptionGroup) or not issubclass(cls, BaseException):
        return False
    is_builtin = type(lookup(cls, "__init__")[0]) is WrapperDescriptorType
    return not (is_builtin and issubclass(cls, UnicodeError | SyntaxError) and len(call.args) > 1)


def _fields_of(call: Call) -> list[tuple[Ref, Any]] | None:
    """The value of each field of a named tuple, unless the call does not fit it."""
    fields, count = getattr(call.function, "_fields", ()), len(call.args) - len(call.names)
    names = [*fields[:count], *call.names]
    if len(set(names)) != len(call.args) or not set(names) <= set(fields):
        return None
    defaults = getattr(call.function, "_field_defaults", {})
    given = {name: (None, value) for name, value in defaults.items()}
    given |= zip(names, zip(call.refs, call.args, strict=True), strict=True)
    return [given[name] for name in fields] if len(given) == len(fields) else None


def _unwrapped(call: Call, ref: Ref) -> Any:
    """Calls the function in a `functools.partial`, whose slots hold what it was made with."""
    made, count = call.function, len(call.args) - len(call.names)
    listed = [(("slot", ref, f"argument {i}"), value) for i, value in enumerate(made.args, 1)]
    named = {name: (("slot", ref, name), value) for name, value in made.keywords.items()}
    given = list(zip(call.refs, call.args, strict=True))
    named |= zip(call.names, given[count:], strict=True)
    everything = [*listed, *given[:count], *named.values()]
    refs, args = [pair[0] for pair in everything], [pair[1] for pair in everything]
    inner = Call(call.frame, call.site, made.func, refs, args, list(named))
    return invoke(inner, ("slot", ref, "argument 0"))


def send(call: Call) -> Any:
    generator = call.args[0]
    if len(call.args) != 2 or not functions.is_followed_generator(generator):
        return DECLINED
    sent = call.refs[1], call.args[1]
    return functions.resume(*call[:2], call.refs[0], generator, lambda: call.real(*call.args), sent)


handlers[GeneratorType.send] = send
