"""Reads and writes attributes, by Python's own rules for finding them."""

from __future__ import annotations

import builtins
import enum
from collections.abc import Callable
from functools import cached_property, partial
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

from merger.debugger.python.operations import native
from merger.debugger.python.operations.models import can_follow, follow
from merger.debugger.python.prelude import makers
from merger.debugger.python.prelude.common import StandIn
from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import (
    definitions,
    finalisers,
    frames,
    journal,
    objects,
    primitives,
    storage,
)
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.objects import BOUND, HEAP_TYPE, PRIMITIVE, describe

MISSING: Any = objects.Missing()
_METHODS = (FunctionType, MethodDescriptorType, WrapperDescriptorType)
_MODELLED = PRIMITIVE | {list, tuple, dict, set, frozenset, range}
"""The engine has the operators of these. Their replacements serve subclasses."""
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


def special(op: Operation, name: str) -> Any:
    """The method that an operator finds on the first operand's type, if it can be followed."""
    journal.pin(op[0])
    return method_of(op.args[0], name)


def method_of(value: Any, name: str) -> Any:
    found = None if type(value) in _MODELLED else lookup(type(value), name)[0]
    return found if can_follow(found) else None


def load(op: Operation, holders: list[Any], name: str, fetch: Any, how: str = "load") -> Any:
    """`load` gives what the last holder has, and `search` something made from that."""
    return journal.perform(op.on(), how, fetch, ([describe(each, op) for each in holders], name))


def _search(op: Operation, holders: list[Any], name: str) -> None:
    """What follows depends on what the holders have under the name."""
    load(op, holders, name, type(None), "search")


def put(op: Operation, holder: Any, name: str, change: Callable[[Any], Any] = type) -> None:
    """Stores the one operand. `change` does so for real, unless the caller does."""
    if finalisers.may_drop(holder, name):
        journal.gap(op, finalisers.DROPPED)
    objects.written(holder)
    primitives.unread(holder).pop(name, None)
    journal.perform(op, "store", change, (describe(holder, op), name), None)


def get(op: Operation, name: str) -> Any:
    journal.pin(op)
    value, kind = op.args[0], type(op.args[0])

    def fetch(*_: object) -> Any:
        return getattr(value, name)

    is_class = issubclass(kind, type)
    if name in _FIXED and (is_class or name not in _own(value)):
        is_fixed = is_class or name == "__class__" or kind in PRIMITIVE
        return load(op, [] if is_fixed else [value], name, fetch)
    if name == "__dict__" and _has_plain_dict(value):
        for field in list(primitives.unread(value)):
            generic_get(op, field)
        objects.inner_dicts[id(attributes := fetch())] = value
        journal.pin(op)
        return journal.perform(op.on(), "inspect", lambda: attributes)
    if name in ("__dict__", "__globals__", "__kwdefaults__"):
        journal.gap(op, f"an object's {name} is used directly")
    if repeatable.is_varying_field(value, name):
        journal.gap(op, repeatable.VARYING_RECORD)
    if name == "flags" and kind.__module__ == "decimal":
        journal.gap(op, "the flags of a decimal context are read, and are not modelled")
    if kind in BOUND and name == "__self__":
        return journal.copy(op.held(("self", op.refs[0]), value.__self__))
    if kind is super:
        found, holders = lookup(value.__self_class__, name, value.__thisclass__)
        if value.__self__ is value.__self_class__:
            return _of_class(op, name, found, holders, fetch)
        return _through(op.held(("self", op.refs[0]), value.__self__), name, found, holders, fetch)
    if is_class and not hasattr(type(lookup(kind, name)[0]), "__set__"):
        found, holders = lookup(value, name)
        if found is not MISSING:
            return _of_class(op, name, found, holders, fetch)
    getter = lookup(kind, "__getattribute__")[0]
    try:
        if can_follow(getter):
            return follow(op + op.constants(name), getter)
        if type(getter) is WrapperDescriptorType and kind not in BOUND and not is_class:
            return generic_get(op, name)
    except AttributeError as error:
        journal.end_if_own_fault(error)
        journal.inspect(op)
        if (fallback := lookup(kind, "__getattr__")[0]) is MISSING:
            raise
        if can_follow(fallback):
            return follow(op + op.constants(name), fallback)
    return native.run(op, value, fetch)


def _has_plain_dict(value: Any) -> bool:
    kind = type(value)
    is_usual = type(lookup(kind, "__dict__")[0]) in (GetSetDescriptorType, MemberDescriptorType)
    is_usual &= type(lookup(kind, "__getattribute__")[0]) is WrapperDescriptorType
    is_usual &= not issubclass(kind, StandIn)
    return is_usual and objects.has_attribute_dict(value) and type(vars(value)) is dict


def settle_name(op: Operation) -> None:
    """For the second operand, which names an attribute of the first. Each name that it has is a
    path, and all the others are one."""
    value, kind = op.args[0], type(op.args[0])
    is_open = (
        op.refs[1] is not None and objects.has_attribute_dict(value) and _has_plain_dict(value)
    )
    if not is_open or lookup(kind, "__getattr__")[0] is not MISSING:
        journal.pin(op[1], exactly=True)
        return
    spaces = *map(vars, (value, *kind.__mro__)), primitives.unread(value)
    names = sorted({n for space in spaces for n in space if type(n) is str})
    journal.pin(op[0])
    journal.emit(op, "shape", [describe(each, op) for each in (value, *lookup(kind, "")[1])])
    journal.emit(op[1], "name", names, journal.operands(op[1]))


def generic_get(op: Operation, name: str) -> Any:
    value, kind = op.args[0], type(op.args[0])
    found, classes = lookup(kind, name)
    holders = [] if kind in PRIMITIVE else [value]

    def fetch(*_: object) -> Any:
        return getattr(value, name) if kind is ModuleType else object.__getattribute__(value, name)

    if maker := primitives.unread(value).pop(name, None):
        load(op, holders, name, type(None))
        return follow(op + op.constants(name, maker), makers.initialise)
    if not hasattr(type(found), "__set__") and name in _own(value):
        return load(op, holders, name, fetch)
    if found is not MISSING:
        return _through(op, name, found, holders + classes, fetch)
    is_generic = _is_generic(lookup(kind, "__getattribute__")[0])
    if is_generic and (kind is not ModuleType or "__getattr__" not in _own(value)):
        return load(op, holders + classes, name, fetch)
    _search(op, holders + classes, name)
    return native.run(op, value, lambda _: getattr(value, name))


def _is_generic(accessor: Any) -> bool:
    """An extension type may keep attributes in a way of its own, as a decimal context does."""
    owner = getattr(accessor, "__objclass__", object)
    is_modelled = owner in frames.value_types or owner in storage.TAGS
    return owner.__module__ == "builtins" or owner is SimpleNamespace or is_modelled


def _own(value: Any) -> Any:
    try:
        return object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else ()
    except AttributeError:
        return ()


def _through(op: Operation, name: str, found: Any, holders: list[Any], fetch: Any) -> Any:
    """An instance's attribute that its class provides."""
    value: Any = op.args[0]
    kind, builtin = type(found), objects.builtin_kind(value)
    if kind in _METHODS:
        return journal.perform(op, "bind", fetch, ([describe(each, op) for each in holders], name))
    if not hasattr(kind, "__get__"):
        return load(op, holders, name, fetch)
    if kind in (staticmethod, classmethod) or kind.__name__ == "classmethod_descriptor":
        return load(op, holders, name, fetch, "search")
    if builtin in (range, slice) or kind.__name__ == "_tuplegetter":
        fields = getattr(type(value), "_fields", ("start", "stop", "step"))
        return journal.perform(op, "part", fetch, fields.index(name))
    if _is_field(found):
        return load(op, [value], name, fetch)
    if kind is MemberDescriptorType and issubclass(builtin, BaseException):
        for index in range(len(value.args) + _MOST_KEYWORDS):  # `errno` and the like come from one
            _search(op, [value], f"argument {index}")
        if name == "__suppress_context__":
            _search(op, [value], "raised at")
        return load(op, [value], name, fetch)
    if found is vars(BaseException)["args"] and objects.is_private(value):
        return _arguments(op, value)
    if issubclass(builtin, enum.Enum) and found is vars(enum.Enum).get(name):
        return load(op, [value], f"_{name}_", fetch)
    _search(op, holders, name)
    if can_follow(found):
        return follow(op, found)
    if kind is property and can_follow(found.fget):
        return follow(op, found.fget)
    if kind is cached_property and can_follow(found.func):
        result = follow(op, found.func)
        journal.pin(op)  # again, since paths may have merged in the call
        put(op.result(result), value, name, lambda _: value.__dict__.update({name: result}))
        return result
    if can_follow(getter := lookup(kind, "__get__")[0]):
        return follow(op.constants(found) + op + op.constants(type(value)), getter)
    return native.run(op, _subject(value), fetch)


def _is_field(descriptor: Any) -> bool:
    """The members of a `partial` are made from its arguments, for which it has other slots."""
    if type(descriptor) not in (MemberDescriptorType, GetSetDescriptorType):
        return False
    cls = descriptor.__objclass__
    has_slots = type(descriptor) is MemberDescriptorType and cls.__flags__ & HEAP_TYPE
    return descriptor in frames.fields or bool(has_slots and cls is not partial)


def _subject(value: Any) -> Any:
    """Using a function's attribute runs its type's code, not its own."""
    return FunctionType if type(value) is FunctionType else value


def _arguments(op: Operation, error: BaseException) -> Any:
    """The `args` of an exception that followed code has made."""
    refs = [f"argument {index}" for index in range(len(error.args))]
    _search(op, [error], f"argument {len(refs)}")
    for ref, argument in zip(refs, error.args, strict=True):
        load(op, [error], ref, lambda: argument)  # noqa: B023
        journal.copy(op.result(argument), (op.frame.key, ref))
    return journal.perform(op.on(refs, error.args), "build", lambda *parts: parts)


def _of_class(op: Operation, name: str, found: Any, holders: list[Any], fetch: Any) -> Any:
    value, kind = op.args[0], type(found)
    if not hasattr(kind, "__get__") or kind in _METHODS or kind is property:
        return load(op, holders, name, fetch)
    if kind.__module__ == "builtins" or isinstance(value, enum.EnumType):
        return load(op, holders, name, fetch, "search")
    _search(op, holders, name)
    if can_follow(getter := lookup(kind, "__get__")[0]) and type(value) is not super:
        return follow(op.constants(found, None) + op, getter)
    return native.run(op, value, fetch)


def change(op: Operation, name: str, generic: bool = False) -> None:
    """Sets an attribute to the second operand, or deletes it if there is none."""
    value, deletes = op.args[0], len(op.args) == 1
    dunder, kind = "__delattr__" if deletes else "__setattr__", type(value)
    journal.pin(op[0])
    if deletes and name in primitives.unread(value):
        generic_get(op, name)
        journal.pin(op)
    setter = getattr(object, dunder) if generic else lookup(kind, dunder)[0]
    found = lookup(kind, name)[0]
    handler = lookup(type(found), "__delete__" if deletes else "__set__")[0]
    accessor = (found.fdel if deletes else found.fset) if type(found) is property else None

    def apply(*_: object) -> None:
        setter(value, name, *op.args[1:])

    if issubclass(kind, StandIn) and not _is_in_prelude(op):
        journal.perform(op[0], "inspect", lambda _: setattr(object(), name, None))
    elif can_follow(setter):
        follow(op[0] + op.constants(name) + op[1:], setter, into=None)
    elif can_follow(accessor):
        follow(op, accessor, into=None)
    elif can_follow(handler):
        follow(op.constants(found) + op, handler, into=None)
    elif (
        type(setter) is WrapperDescriptorType
        and _is_generic(setter)
        and (handler is MISSING or type(found) is MemberDescriptorType)
        and kind not in PRIMITIVE
    ):
        new = op.constants(MISSING) if deletes else op[1]
        if value is builtins or (
            issubclass(kind, type)
            and definitions.is_definition(name, lookup(value, name)[0], *new.args)
        ):
            _redefine(op, name)
        if deletes and name in _own(value):  # it matters that there is a value, but not which
            journal.pin(op.result(load(op, [value], name, lambda: _own(value)[name])))
        elif deletes:
            _search(op, [value], name)
        put(new, value, name, apply)
    else:
        if name in _STRUCTURE:
            journal.gap(op, f"an object's {name} is replaced")
        if name in _STRUCTURE or issubclass(kind, type):
            _redefine(op, name)
        native.run(op, _subject(value), apply, None)


def _is_in_prelude(op: Operation) -> bool:
    return frames.module_of(op.site).__name__.startswith(str(makers.__package__))


def _redefine(op: Operation, name: str) -> None:
    journal.pin(op, exactly=True)
    journal.pin(op.constants(name))
    journal.emit(op, "redefine")
    new = op.args[-1]
    if type(new) is FunctionType and (new.__defaults__ or new.__kwdefaults__):
        native.hand_over(op[-1], "a method's default", may_call=False)
