"""Names the target's objects, and knows which of them the engine has been able to follow.

An object is private while only followed code can reach it. Once it is passed to native code it is
exposed: any native call may change it, so the engine must be shown its contents again.
"""

from __future__ import annotations

import builtins
import gc
import marshal
from collections.abc import Iterable
from functools import cache, partial
from types import (
    AsyncGeneratorType,
    BuiltinMethodType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

from merger.debugger.python.protocol import (
    DELETED,
    FOUND,
    FOUND_IMMUTABLE,
    IMMUTABLE,
    MADE,
    Described,
)
from merger.debugger.python.tracer import (
    definitions,
    finalisers,
    frames,
    outputs,
    primitives,
    storage,
)
from merger.debugger.python.tracer.frames import Operation

PRIMITIVE: frozenset[type] = frozenset((int, bool, float, str, bytes, type(None)))
BOUND = (MethodType, BuiltinMethodType, *BuiltinMethodType.__subclasses__(), MethodWrapperType)
RESUMABLE = (GeneratorType, CoroutineType, AsyncGeneratorType)
HEAP_TYPE = 1 << 9
_TAGS: dict[type, str] = {
    kind: kind.__name__ for kind in (list, tuple, dict, set, frozenset, range, slice)
}
_LONGEST_WALK = 200_000
"""In objects, so that a huge table costs neither the import nor a native call much time."""
_CACHED = type(cache(len))
_PARTLY_MADE = "an object that was only partly made"
INNER_DICT = "a dict that holds the attributes or keywords of another object"

_described: dict[int, Described] = {}
_alive: list[object] = []  # so that no id is used twice
_private: set[int] = set()
_found: set[int] = set()
_shown: dict[int, int] = {}
_dirty: dict[int, object] = {}
_shared: list[object] = []
"""What native code can reach without being given it, until the first native call."""
_walked: set[int] = set()
"""The objects that are known to lead to no private one, unless they are dirty."""
_named_at: dict[int, int] = {}
_kinds: dict[int, int] = {}
_namesakes: dict[str, list[type]] = {}
_epoch = 0
sources: dict[int, Any] = {}
"""By `id`: what each iterator that the engine models is going through."""
in_imported_order: dict[int, Any] = {}
"""By `id`: the lists, tuples and dicts that the import filled from a set."""
inner_dicts: dict[int, Any] = {}
"""By `id`: the dicts that are also the variables, attributes or keywords of something else, with
that owner. The engine keeps those apart from a dict's items."""
news: list[tuple[int, int]] = []
snapshots: list[tuple[int, tuple[Described, ...]]] = []


class Missing:
    """Its instance is what a variable or an attribute holds once it has been deleted."""


def builtin_kind(value: object) -> type:
    """The type, except that a named tuple counts as a tuple."""
    kind = type(value)
    is_named = kind not in _TAGS and issubclass(kind, tuple) and hasattr(kind, "_fields")
    return tuple if is_named else kind


def _tag_of(value: object) -> str | None:
    """How the engine keeps its items, if it has any."""
    return _TAGS.get(builtin_kind(value)) or storage.TAGS.get(storage.base_of(value))


def _kind_name(kind: type) -> int:
    """Unlike its address, this is the same in every process."""
    if id(kind) not in _kinds:
        namesakes = _namesakes.setdefault(text := type.__repr__(kind), [])
        _kinds[id(kind)] = hash((text, len(namesakes)))
        namesakes.append(kind)
    return _kinds[id(kind)]


def _identity(value: Any, op: Operation) -> object:
    """Stands for the class of an object that a run meets, and for what else its use depends on."""
    kind = type(value)
    for cls in kind, value:
        if issubclass(type(cls), type) and id(cls) not in _kinds:
            _kind_name(cls)
            definitions.watch(cls)
            definitions.new_classes.append(cls)
    if kind in BOUND:  # which method, and of what
        owner = None if type(value.__self__) in PRIMITIVE else value.__self__
        parts = getattr(value, "__func__", None), owner
        return getattr(value, "__name__", ""), *(describe(part, op) or 0 for part in parts)
    if kind is super:  # where in the bases its search starts
        return describe(value.__thisclass__, op) or 0, describe(value.__self_class__, op) or 0
    return _described[id(kind)][0] if id(kind) in _described else _kind_name(kind)


def _register(value: Any, name: int, private: bool, identity: Any, tag: str = "object") -> Any:
    """A container's tag is its kind."""
    tag = DELETED if type(value) is Missing else _tag_of(value) or tag
    described = _described[id(value)] = name, tag, hash(identity)
    _alive.append(value)
    if private:
        _private.add(id(value))
    return described


def adopt(roots: Iterable[object], always: Iterable[object]) -> int:
    """Numbers what the followed modules hold after import, and returns a hash of all that. In two
    processes with the same hash, a name means the same object. `always` get a number even if the
    walk from `roots` is cut short."""
    followed = {module.__name__ for module in frames.modules}
    spaces = {id(vars(module)) for module in frames.modules}
    pending: list[Any] = [*roots, *vars(builtins).values(), ()]
    met: list[object] = []
    holdings: list[tuple[object, list[Any]]] = []
    for _ in range(_LONGEST_WALK):
        if not pending:
            break
        value = pending.pop()
        if type(value) in PRIMITIVE or id(value) in _described:
            met.append(_described.get(id(value), value))
            continue
        if issubclass(type(value), ModuleType):
            ours = value in frames.modules
            inside = _variables(value) * ours
        elif issubclass(type(value), type):
            ours = value.__module__ in followed or not value.__flags__ & HEAP_TYPE
            inside = [*vars(value).values(), *value.__bases__] * (value.__module__ in followed)
        elif type(value) is FunctionType:
            given = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            ours, inside = True, [*given, *(value.__closure__ or ())]
            inside *= id(value.__globals__) in spaces
        else:
            home = type(value).__module__
            ours = home in followed or home == "builtins"
            ours |= type(value) is _CACHED
            if storage.base_of(value) and not (ours := ours or home == "collections"):
                continue  # a run finds it, so that it counts as exposed
            inside = _parts(value) if ours else []
        if (inner := _inner_dict(value, inside)) is not None:
            inner_dicts[id(inner)] = value
        holdings.append((value, inside))
        name, tag = len(_described) + 1, "object" if ours else "foreign"
        met.append((_register(value, name, ours, _kind_name(type(value)), tag), len(inside)))
        pending += inside
    for value in always:
        if id(value) not in _described:
            _register(value, len(_described) + 1, True, _kind_name(type(value)))
    for value in _library_definitions():
        if id(value) not in _described:
            _register(value, len(_described) + 1, False, _kind_name(type(value)), "foreign")
    finalisers.note(holdings)
    kinds = [object]
    while kinds:  # so that no name depends on the order in which a run meets them
        _kind_name(kind := kinds.pop())
        kinds += (each for each in type.__subclasses__(kind) if each.__base__ is kind)
    definitions.start()
    _shared[:] = outputs.start()
    return hash(marshal.dumps(met, 2))


def _library_definitions() -> list[object]:
    """With numbers of their own, they have the same names on every path."""
    modules = list(frames.library_modules.values())
    named = [value for module in modules for value in _variables(module)]
    members = [each for cls in named if issubclass(type(cls), type) for each in vars(cls).values()]
    kinds = type, FunctionType, BuiltinMethodType, ModuleType
    return [value for value in (*modules, *named, *members) if issubclass(type(value), kinds)]


def _inner_dict(value: Any, parts: list[Any]) -> Any:
    kind = type(value)
    if kind is FunctionType:
        return value.__kwdefaults__
    if kind is partial:
        return value.keywords
    if issubclass(kind, ModuleType):
        return vars(value) if value in frames.modules else None
    if not has_attribute_dict(value):
        return None
    is_made = any(issubclass(type(part), dict) for part in parts)
    return object.__getattribute__(value, "__dict__") if is_made else None


def has_attribute_dict(value: object) -> bool:
    """Whether it is an instance whose `__dict__` is just its attributes."""
    kind = type(value)
    is_special = issubclass(kind, (type, ModuleType, FunctionType, partial))
    return bool(kind.__dictoffset__) and not is_special


def _variables(module: Any) -> list[object]:
    return [value for name, value in vars(module).items() if not name.startswith("__")]


def _parts(value: Any) -> list[object]:
    if type(value) is dict:
        return [*value, *value.values()]
    if type(value) in (*RESUMABLE, FrameType, CodeType):
        return []
    return gc.get_referents(value)


def describe(value: Any, op: Operation, origin: int = FOUND) -> Described:
    """`origin` says where the object came from, should it have no name yet."""
    if type(value) in PRIMITIVE:
        return value
    described = _described.get(id(value))
    if described is None:
        key = op.key()
        nth = _named_at[key] = _named_at.get(key, 0) + 1
        name = hash((key, nth))
        immutable = _TAGS.get(builtin_kind(value), "") in IMMUTABLE
        described = _register(value, name, origin == MADE or immutable, _identity(value, op))
        news.append((name, FOUND_IMMUTABLE if immutable and origin != MADE else origin))
        if origin == MADE:
            _shown[id(value)] = -1
        else:
            _found.add(id(value))
    if described[1] in IMMUTABLE and id(value) not in _shown:
        show(value, op)
    return described


def show(value: Any, op: Operation, anew: bool = False) -> None:
    """Makes sure that the engine has the items of a container."""
    if type(value) in PRIMITIVE:
        return
    kind, now = builtin_kind(value), -1 if id(value) in _private else _epoch
    if _tag_of(value) and (anew or _shown.get(id(value)) != now):
        _shown[id(value)] = now  # so that to describe it does not show it again
        name = describe(value, op)[0]
        _shown[id(value)] = -1 if id(value) in _private else _epoch
        if storage.base_of(value):
            items: Iterable[Any] = storage.contents(value)
        else:
            items = (value.start, value.stop, value.step) if kind in (range, slice) else value
        snapshots.append((name, tuple([describe(item, op) for item in items])))


def is_private(value: object) -> bool:
    return id(value) in _private


def is_found(value: object) -> bool:
    """Whether it is named after the place where this run first met it, and not made there."""
    return id(value) in _found


def written(value: object) -> None:
    """Followed code has changed an object, perhaps to refer to private ones."""
    if id(value) not in _private:
        _dirty[id(value)] = value


def changed() -> list[object]:
    """The exposed objects that followed code has written since the last native call."""
    return list(_dirty.values())


def expose(roots: Iterable[object]) -> tuple[list[Described], str]:
    """Returns the private objects that native code can now reach, and words for any object with
    which the engine cannot keep up. Whatever was exposed before is out of date from here on."""
    global _epoch
    _epoch += 1
    exposed, seen, trouble, owners = list[Described](), set[int](), "", []
    opened, pending = set(_dirty), list[Any]((*roots, *_dirty.values(), *_shared))
    _dirty.clear()
    _shared.clear()
    while pending:
        value = pending.pop()
        key = id(value)
        if type(value) in PRIMITIVE or key in seen:
            continue
        if type(value) is _CACHED and value in primitives.shadows:
            trouble = "a function whose cache is modelled"
        if key in _walked and key not in _private and key not in opened:
            continue
        seen.add(key)
        if key in _described:
            _walked.add(key)
        if len(seen) > _LONGEST_WALK:
            return exposed, _PARTLY_MADE
        if issubclass(type(value), type):
            if key not in _private or not value.__flags__ & HEAP_TYPE:
                continue
            pending += (item for item in vars(value).values() if type(item) is not FunctionType)
            pending += value.__bases__
            definitions.watch(value)
        elif type(value) is BuiltinMethodType and isinstance(value.__self__, ModuleType):
            continue
        elif type(value) is FunctionType:
            pending += value.__closure__ or () if not frames.is_followed(value) else ()
            pending += vars(value).values()
        elif not issubclass(type(value), ModuleType):
            pending += *_parts(value), sources.get(key)
            if key in inner_dicts and has_attribute_dict(inner_dicts[key]):
                pending.append(inner_dicts[key])
        elif key in _private:
            pending += _variables(value)
        if key in _private:
            exposed.append(_described[key])
            trouble = _PARTLY_MADE if primitives.unread(value) else trouble
            trouble = finalisers.KEEPER if key in finalisers.keepers else trouble
            owners += [inner_dicts[key]] if key in inner_dicts else []
            if _described[key][1] not in IMMUTABLE:
                _private.discard(key)
    if any(id(owner) not in seen or type(owner) is FunctionType for owner in owners):
        trouble = INNER_DICT
    return exposed, trouble
