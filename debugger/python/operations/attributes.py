"""Reads and writes attributes, by Python's own rules for finding them."""

from __future__ import annotations

import builtins
import enum
from collections.abc import Callable
from functools import cached_property, partial
from types import (
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

from merger.debugger.python.operations import functions, native
from merger.debugger.python.prelude import makers
from merger.debugger.python.protocol import Ref
from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import definitions, frames, journal, objects, primitives
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.objects import BOUND, HEAP_TYPE, PRIMITIVE, describe

MISSING: Any = objects.Missing()
_METHODS = (FunctionType, MethodDescriptorType, WrapperDescriptorType)
_FIXED = frozenset(("__class__", "__name__", "__qualname__", "__module__", "__mro__", "__bases__"))
_STRUCTURE = ("__class__", "__dict__", "__code__", "__defaults__", "__kwdefaults__")
_MOST_KEYWORDS = 3
"""That a builtin exception takes."""


def lookup(cls: type, name: str, after: type | None = None) -> tuple[Any, list[type]]:
    """The attribute of a class, and the changeable classes that were searched for it."""
    order = cls.__mro__
    searched = []
    for base in order[order.index(after) + 1 :] if after in order else order:
        if base.__flags__ & HEAP_TYPE:
            searched.append(base)
        if name in base.__dict__:
            return base.__dict__[name], searched
    return MISSING, searched


def special(frame: Frame, site: int, ref: Ref, value: Any, name: str) -> Any:
    """The followed function that an operator finds on the type of `value`, if there is one."""
    journal.pin(frame, site, ref, value)
    found = lookup(type(value), name)[0] if type(value).__flags__ & HEAP_TYPE else None
    found = frames.replacements.get(found, found) if type(found) is FunctionType else None
    return found if frames.entry_of(found) is not None else None


def load(
    frame: Frame,
    site: int,
    holders: list[Any],
    name: str,
    fetch: Callable[[], Any],
    how: str = "load",
) -> Any:
    """`load` gives what the last holder has, and `search` something made from that."""
    detail = [describe(holder, frame, site) for holder in holders], name
    return journal.perform(frame, site, how, detail, (), (), fetch, makes=how == "search")


def put(
    frame: Frame,
    site: int,
    holder: Any,
    name: str,
    ref: Ref,
    value: Any,
    change: Callable[[Any], Any],
) -> None:
    objects.written(holder)
    primitives.lazy.get(id(holder), (0, {}))[1].pop(name, None)
    detail = describe(holder, frame, site), name
    journal.perform(frame, site, "store", detail, (ref,), (value,), change, None)


def get(frame: Frame, site: int, ref: Ref, value: Any, name: str) -> Any:
    journal.pin(frame, site, ref, value)
    kind = type(value)

    def fetch() -> Any:
        return getattr(value, name)

    is_class = issubclass(kind, type)
    if name in _FIXED and (is_class or name not in _own(value)):
        is_fixed = is_class or name == "__class__" or kind in PRIMITIVE
        return load(frame, site, [] if is_fixed else [value], name, fetch)
    if name in ("__dict__", "__globals__", "__kwdefaults__"):
        journal.note(frame, site, f"an object's {name} is used directly")
    if repeatable.is_varying_field(value, name):
        journal.note(frame, site, repeatable.VARYING_RECORD)
    if kind is super:
        found, holders = lookup(value.__self_class__, name, value.__thisclass__)
        if value.__self__ is not value.__self_class__:
            return _through(frame, site, ("self", ref), value.__self__, name, found, holders, fetch)
        return _of_class(frame, site, ref, value, name, found, holders)
    if is_class and not hasattr(type(lookup(kind, name)[0]), "__set__"):
        found, holders = lookup(value, name)
        if found is not MISSING:
            return _of_class(frame, site, ref, value, name, found, holders)
    getter = lookup(kind, "__getattribute__")[0]
    try:
        if frames.entry_of(getter) is not None:
            return functions.call(frame, site, getter, (ref, None), (value, name))
        if type(getter) is WrapperDescriptorType and kind not in BOUND and not is_class:
            return generic_get(frame, site, ref, value, name)
    except AttributeError as error:
        journal.end_if_own_fault(error)
        journal.perform(frame, site, "inspect", None, (ref,), (value,), type, None)
        if (fallback := lookup(kind, "__getattr__")[0]) is MISSING:
            raise
        if frames.entry_of(fallback) is not None:
            return functions.call(frame, site, fallback, (ref, None), (value, name))
    return native.run(frame, site, value, (ref,), (value,), lambda _: fetch())


def generic_get(frame: Frame, site: int, ref: Ref, value: Any, name: str) -> Any:
    kind = type(value)
    found, classes = lookup(kind, name)
    holders = [] if kind in PRIMITIVE else [value]

    def fetch() -> Any:
        return getattr(value, name) if kind is ModuleType else object.__getattribute__(value, name)

    if maker := primitives.lazy.get(id(value), (0, {}))[1].pop(name, None):
        load(frame, site, holders, name, type(None))
        return functions.call(
            frame, site, makers.initialise, (ref, None, None), (value, name, maker)
        )
    if not hasattr(type(found), "__set__") and name in _own(value):
        return load(frame, site, holders, name, fetch)
    if found is not MISSING:
        return _through(frame, site, ref, value, name, found, holders + classes, fetch)
    is_generic = _is_generic(lookup(kind, "__getattribute__")[0])
    if is_generic and (kind is not ModuleType or "__getattr__" not in _own(value)):
        return load(frame, site, holders + classes, name, fetch)
    load(frame, site, holders + classes, name, type(None), "search")
    return native.run(frame, site, value, (ref,), (value,), lambda _: getattr(value, name))


def _is_generic(accessor: Any) -> bool:
    """An extension type may keep attributes in a way of its own, as a decimal context does."""
    owner = getattr(accessor, "__objclass__", object)
    return owner.__module__ == "builtins" or owner is SimpleNamespace


def _own(value: Any) -> Any:
    try:
        return object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else ()
    except AttributeError:
        return ()


def _through(
    frame: Frame,
    site: int,
    ref: Ref,
    value: Any,
    name: str,
    found: Any,
    holders: list[Any],
    fetch: Any,
) -> Any:
    """An instance's attribute that its class provides."""
    kind, builtin = type(found), objects.builtin_kind(value)
    if kind in _METHODS:
        detail = [describe(holder, frame, site) for holder in holders], name
        return journal.perform(
            frame, site, "bind", detail, (ref,), (value,), lambda _: fetch(), makes=True
        )
    if not hasattr(kind, "__get__"):
        return load(frame, site, holders, name, fetch)
    if kind in (staticmethod, classmethod) or kind.__name__ == "classmethod_descriptor":
        return load(frame, site, holders, name, fetch, "search")
    if builtin in (range, slice) or kind.__name__ == "_tuplegetter":
        fields = getattr(type(value), "_fields", ("start", "stop", "step"))
        return journal.perform(
            frame, site, "part", fields.index(name), (ref,), (value,), lambda _: fetch()
        )
    if kind is MemberDescriptorType and _has_slots(found.__objclass__):
        return load(frame, site, [value], name, fetch)
    if kind is MemberDescriptorType and issubclass(builtin, BaseException):
        for index in range(len(value.args) + _MOST_KEYWORDS):  # `errno` and the like come from one
            load(frame, site, [value], f"argument {index}", type(None), "search")
        if name == "__suppress_context__":
            load(frame, site, [value], "raised at", type(None), "search")
        return load(frame, site, [value], name, fetch)
    if found is vars(BaseException)["args"] and objects.is_private(value):
        return _arguments(frame, site, value)
    if issubclass(builtin, enum.Enum) and found is vars(enum.Enum).get(name):
        return load(frame, site, [value], f"_{name}_", fetch)
    load(frame, site, holders, name, type(None), "search")
    if kind is property and frames.entry_of(found.fget) is not None:
        return functions.call(frame, site, found.fget, (ref,), (value,))
    if kind is cached_property and frames.entry_of(found.func) is not None:
        result = functions.call(frame, site, found.func, (ref,), (value,))
        journal.pin(frame, site, ref, value)  # again, since paths may have merged in the call
        put(frame, site, value, name, site, result, lambda _: vars(value).update({name: result}))
        return result
    if frames.entry_of(getter := lookup(kind, "__get__")[0]) is not None:
        return functions.call(frame, site, getter, (None, ref, None), (found, value, type(value)))
    return native.run(frame, site, _subject(value), (ref,), (value,), lambda _: fetch())


def _has_slots(cls: type) -> bool:
    """The members of a `partial` are made from its arguments, for which it has other slots."""
    return bool(cls.__flags__ & HEAP_TYPE) and cls is not partial


def _subject(value: Any) -> Any:
    """Using a function's attribute runs its type's code, not its own."""
    return FunctionType if type(value) is FunctionType else value


def _arguments(frame: Frame, site: int, error: BaseException) -> Any:
    """The `args` of an exception that followed code has made."""
    refs = [f"argument {index}" for index in range(len(error.args))]
    load(frame, site, [error], f"argument {len(refs)}", type(None), "search")
    for ref, argument in zip(refs, error.args, strict=True):
        load(frame, site, [error], ref, lambda: argument)  # noqa: B023
        journal.copy(frame, site, site, argument, (frame.key, ref))
    return journal.perform(
        frame, site, "build", None, refs, error.args, lambda *parts: parts, makes=True
    )


def _of_class(
    frame: Frame, site: int, ref: Ref, value: Any, name: str, found: Any, holders: list[Any]
) -> Any:
    kind = type(found)

    def fetch(*_: object) -> Any:
        return getattr(value, name)

    if not hasattr(kind, "__get__") or kind in _METHODS or kind is property:
        return load(frame, site, holders, name, fetch)
    if kind.__module__ == "builtins" or isinstance(value, enum.EnumType):
        return load(frame, site, holders, name, fetch, "search")
    load(frame, site, holders, name, type(None), "search")
    getter = lookup(kind, "__get__")[0]
    if frames.entry_of(getter) is not None and type(value) is not super:
        return functions.call(frame, site, getter, (None, None, ref), (found, None, value))
    return native.run(frame, site, value, (ref,), (value,), fetch)


def change(
    frame: Frame, site: int, refs: Any, values: Any, name: str, generic: bool = False
) -> None:
    """Sets an attribute to the second value, or deletes it if there is none."""
    value, deletes = values[0], len(values) == 1
    dunder, kind = "__delattr__" if deletes else "__setattr__", type(value)
    journal.pin(frame, site, refs[0], value)
    if deletes and name in primitives.lazy.get(id(value), (0, {}))[1]:
        generic_get(frame, site, refs[0], value, name)
        journal.pin(frame, site, refs[0], value)
    setter = getattr(object, dunder) if generic else lookup(kind, dunder)[0]
    found = lookup(kind, name)[0]
    handler = lookup(type(found), "__delete__" if deletes else "__set__")[0]
    accessor = (found.fdel if deletes else found.fset) if type(found) is property else None

    def apply(*_: object) -> None:
        setter(value, name, *values[1:])

    if frames.entry_of(setter) is not None:
        functions.call(
            frame, site, setter, (refs[0], None, *refs[1:]), (value, name, *values[1:]), into=None
        )
    elif frames.entry_of(accessor) is not None:
        functions.call(frame, site, accessor, refs, values, into=None)
    elif frames.entry_of(handler) is not None:
        functions.call(frame, site, handler, (None, *refs), (found, *values), into=None)
    elif (
        type(setter) is WrapperDescriptorType
        and _is_generic(setter)
        and (handler is MISSING or type(found) is MemberDescriptorType)
        and kind not in PRIMITIVE
    ):
        new = MISSING if deletes else values[1]
        if value is builtins or (
            issubclass(kind, type) and definitions.is_definition(name, lookup(value, name)[0], new)
        ):
            _redefine(frame, site, refs, values, name)
        if deletes and name in _own(value):  # it matters that there is a value, but not which
            old = load(frame, site, [value], name, lambda: _own(value)[name])
            journal.pin(frame, site, site, old)
        elif deletes:
            load(frame, site, [value], name, type(None), "search")
        put(frame, site, value, name, None if deletes else refs[1], new, apply)
    else:
        if name in _STRUCTURE:
            journal.note(frame, site, f"an object's {name} is replaced")
        if name in _STRUCTURE or issubclass(kind, type):
            _redefine(frame, site, refs, values, name)
        native.run(frame, site, _subject(value), refs, values, apply, None)


def _redefine(frame: Frame, site: int, refs: Any, values: Any, name: str) -> None:
    for ref, value in zip(refs, values, strict=True):
        journal.pin(frame, site, ref, value, exactly=True)
    journal.pin(frame, site, None, name)
    journal.emit(frame, site, "redefine")
    new = values[-1]
    if type(new) is FunctionType and (new.__defaults__ or new.__kwdefaults__):
        native.hand_over(frame, site, "a method's default", refs[-1:], (new,), may_call=False)
