"""Attributes, types and subclass tests, for objects whose classes keep the usual rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType, GeneratorType

from merger.python.joining.flow import Flow
from merger.python.joining.things import (
    Bound,
    Class,
    Cut,
    Descriptor,
    Error,
    Function,
    Generator,
    Instance,
    Keyed,
    Listed,
    Native,
    Range,
    Sentinel,
    Space,
)
from merger.python.joining.values import (
    BYTES,
    NONE,
    OPAQUE,
    STR,
    UNBOUND,
    Row,
    Single,
    Thing,
    Value,
    cases_of,
)
from merger.python.pure import Bool, Float, Int, Unmodelled

_TYPES: dict[object, type] = {
    **{Int: int, Bool: bool, Float: float, Listed: list, Range: range, Cut: slice},
    **{"dict": dict, "set": set, "frozenset": frozenset, NONE: type(None), OPAQUE: str},
    **{STR: str, BYTES: bytes},
}
_OTHER_TYPES: dict[type, type] = {
    Function: FunctionType,
    Generator: GeneratorType,
    Sentinel: object,
}


def builtin_type(value: Single) -> type | None:
    if isinstance(value, Row):
        return _TYPES.get(value.kind, tuple)
    if isinstance(value, Keyed):
        return _TYPES[value.name]
    return _TYPES.get(value if type(value) is Thing else type(value))


def type_of(flow: Flow, value: Single) -> Class | Native:
    if isinstance(value, Instance | Error):
        return value.cls
    if cls := builtin_type(value) or _OTHER_TYPES.get(type(value)):
        return flow.world.native_class(cls)
    raise Unmodelled


def is_instance(flow: Flow, value: Single, cls: Single) -> bool:
    """A class may also claim another by `__class__`."""
    if not (isinstance(cls, Native | Class) and cls.bases and getattr(cls, "is_plain", True)):
        raise Unmodelled
    own = type_of(flow, value)
    claimed = fixed_member(flow, own, "__class__") if isinstance(own, Class) else UNBOUND
    if claimed is not UNBOUND and not isinstance(claimed, Native):
        raise Unmodelled
    return cls in own.bases or (isinstance(claimed, Native) and cls in claimed.bases)


def fixed_member(flow: Flow, cls: Class, name: str) -> Value:
    """A special method, which no joined path can change. UNBOUND if the class has none."""
    for base in cls.bases:
        if isinstance(base, Class) and name in base.space.places:
            return flow.read(base.space.places[name])
    return UNBOUND


def special(flow: Flow, value: Single, name: str) -> Function | None:
    if not isinstance(value, Instance) or (found := fixed_member(flow, value.cls, name)) is UNBOUND:
        return None
    if not isinstance(found, Function):
        raise Unmodelled
    return found


def look_up(
    flow: Flow, spaces: Sequence[Space], name: str, then: Callable[[Value], Value]
) -> Value:
    """Gives `then` the value in the first space that has one, or UNBOUND."""
    if not spaces:
        return then(UNBOUND)
    found = flow.read(spaces[0].places[name]) if name in spaces[0].places else UNBOUND
    if UNBOUND.kind not in cases_of(found):
        return then(found)
    further = partial(look_up, flow, spaces[1:], name, then)
    return flow.on(lambda single: further() if single is UNBOUND else then(single), found)


def _spaces(cls: Class) -> list[Space]:
    return [base.space for base in cls.bases if isinstance(base, Class)]


def get(flow: Flow, owner: Single, name: str) -> Value:
    match owner:
        case Space():
            return look_up(flow, [owner], name, flow.bound)
        case Instance(cls=cls) if name in owner.makers:
            return look_up(flow, [owner.space], name, partial(_field, flow, owner, name))
        case Instance(cls=cls):
            return look_up(
                flow, _spaces(cls), name, partial(flow.on, partial(_of, flow, owner, name))
            )
        case Class() if not name.startswith("__"):
            return look_up(
                flow, _spaces(owner), name, partial(flow.on, partial(_bound, None, owner))
            )
        case Range() if name in ("start", "stop", "step"):
            return Int(getattr(owner, name))
        case Cut() if name in ("start", "stop", "step"):
            return owner.parts[("start", "stop", "step").index(name)]
        case Native() if (kind := _BY_NAME.get(owner.name)) and _is_method(kind, name):
            return flow.world.native(_method_name(kind, name))
    if (kind := builtin_type(owner)) and _is_method(kind, name):
        return Bound(flow.world.native(_method_name(kind, name)), (owner,))
    raise Unmodelled


_BY_NAME = {cls.__name__: cls for cls in (*_TYPES.values(), tuple)}


def _is_method(cls: type, name: str) -> bool:
    return type(getattr(cls, name, None)) is type(list.append)


def _method_name(cls: type, name: str) -> str:
    return str(getattr(cls, name).__qualname__)


def _field(flow: Flow, owner: Instance, name: str, own: Value) -> Value:
    if own is UNBOUND:
        flow.write(owner.space.place(name), own := flow.call(owner.makers[name]))
    return own


def _of(flow: Flow, owner: Instance, name: str, member: Single) -> Value:
    """`member` is what the instance's class has under that name."""
    if isinstance(member, Descriptor) and member.how == "property":
        return flow.call(member.function, owner)
    _refuse_descriptors(flow, member)

    def chosen(own: Value) -> Value:
        return _bound(owner, owner.cls, member) if own is UNBOUND else own

    return look_up(flow, [owner.space], name, chosen)


def _refuse_descriptors(flow: Flow, member: Single) -> None:
    is_unknown = type(member) is Thing and member not in (NONE, UNBOUND, OPAQUE)
    if is_unknown or any(special(flow, member, f"__{it}__") for it in ("get", "set", "delete")):
        raise Unmodelled


def _bound(instance: Instance | None, cls: Class, member: Single) -> Value:
    match member:
        case Descriptor(how="staticmethod"):
            return member.function
        case Descriptor(how="classmethod", function=Function()):
            return Bound(member.function, (cls,))
        case Function():
            return Bound(member, (instance,)) if instance else member
        case Descriptor() | Native() | Bound():
            raise Unmodelled
    if member is UNBOUND or (type(member) is Thing and member not in (NONE, OPAQUE)):
        raise Unmodelled
    if isinstance(member, Instance) and any("__get__" in it.places for it in _spaces(member.cls)):
        raise Unmodelled
    return member


def put(flow: Flow, owner: Single, name: str, value: Value) -> None:
    if name.startswith("__"):
        raise Unmodelled
    if isinstance(owner, Class) and owner.is_plain:
        return flow.write(owner.space.place(name), value)
    if not (isinstance(owner, Instance) and owner.cls.is_plain) or special(
        flow, owner, "__setattr__"
    ):
        raise Unmodelled
    if flow.is_own and any(getattr(base, "name", "") == "StandIn" for base in owner.cls.bases):
        raise Unmodelled  # the real object takes no attributes

    def store(member: Single) -> None:
        _refuse_descriptors(flow, member)
        if isinstance(member, Descriptor) and member.how == "property":
            raise Unmodelled
        flow.write(owner.space.place(name), value)

    look_up(flow, _spaces(owner.cls), name, partial(flow.on, store))
    return None
