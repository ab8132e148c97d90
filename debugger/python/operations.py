"""Python's operators. Each goes to a followed method, a model, the prelude or native code."""

from __future__ import annotations

import enum
import operator
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from debugger.python import frames, functions, journal, native, objects, primitives
from debugger.python.attributes import MISSING, lookup, special
from debugger.python.frames import Frame
from debugger.python.journal import RESULT, perform
from debugger.python.objects import PRIMITIVE, builtin_kind, describe
from debugger.python.prelude import OPERATORS
from debugger.python.protocol import Ref

SEQUENCES, KEYED = (list, tuple), (dict, set, frozenset)
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_arrivals: dict[int, dict[Any, None]] = {}
_SEE_THROUGH_ENUMS = (*_MIRRORED, "add", "sub", "mul", "floordiv", "mod")
_MAY_NOT_END = ("pow", "lshift", "mul")


def is_plain(value: Any) -> bool:
    """Whether a model of immutable values can take it."""
    if type(value) is slice:
        value = value.start, value.stop, value.step
    if type(value) in SEQUENCES:
        return all(type(item) in PRIMITIVE for item in value)
    return type(value) in PRIMITIVE


def is_simple_key(value: Any) -> bool:
    """Whether hashing and comparing it runs no code."""
    if builtin_kind(value) is tuple:
        return all(map(is_simple_key, value))
    return type(value) in PRIMITIVE or _has_identity(value)


def _has_identity(value: Any) -> bool:
    kind: Any = type(value)
    return kind.__eq__ is object.__eq__ and kind.__hash__ in (object.__hash__, enum.Enum.__hash__)


def on_container(
    frame: Frame,
    site: int,
    how: str,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Any,
    detail: Any = None,
    changes: bool = False,
    makes: bool = False,
    into: Any = RESULT,
) -> Any:
    reveal = primitives.unfinished.pop(id(values[0]), None) if values else None
    if reveal and how in ("has", "getitem_by_key") and objects.is_private(values[0]):
        journal.pin(frame, site, refs[0], values[0])
        functions.call(frame, site, reveal, refs[1:], values[1:], into=None)
        primitives.unfinished[id(values[0])] = reveal
    if how == "add" and values[1] not in values[0]:
        _arrived(values[0], values[1:])
    for value in values if how in ("pure", "concatenate") else values[:1]:
        objects.show(value, frame, site)
    if changes:
        objects.written(values[0])
    result = perform(frame, site, how, detail, refs, values, operation, into, makes)
    if how == "concatenate" and type(result) in (set, frozenset):
        _arrived(result, by_arrival(values[0]))
    return result


def _arrived(items: Any, added: Sequence[Any]) -> None:
    order = _arrivals.setdefault(id(items), {})
    for each in added:
        order.pop(each, None)
        order[each] = None


def by_arrival(items: Any) -> list[Any]:
    """A set's elements in an order that, unlike its own, does not change with their values."""
    order = _arrivals.get(id(items), {}) if objects.is_private(items) else {}
    return [each for each in items if each not in order] + [each for each in order if each in items]


def pure(
    frame: Frame,
    site: int,
    name: str,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Any,
    names: Sequence[str] = (),
) -> Any:
    if name in _MAY_NOT_END:
        journal.flush()
    return on_container(frame, site, "pure", refs, values, operation, (name, names), makes=True)


def _otherwise(frame: Frame, site: int, name: str, refs: Any, values: Any, operation: Any) -> Any:
    for ref, value in zip(refs, values, strict=True):
        journal.pin(frame, site, ref, value)
    if replacement := OPERATORS.get((name, builtin_kind(values[0]))):
        return functions.call(frame, site, replacement, refs, values)
    subject = next((value for value in values if type(value) not in PRIMITIVE), values[0])
    return native.run(frame, site, subject, refs, values, operation)


def _bare(frame: Frame, site: int, name: str, ref: Ref, value: Any) -> tuple[Ref, Any]:
    """The number or text of an IntEnum or StrEnum member, if it inherits the operator."""
    if not isinstance(value, enum.Enum) or not isinstance(value, int | str):
        return ref, value
    dunders = f"__{name}__", f"__{_MIRRORED.get(name, 'r' + name)}__"
    if any(type(lookup(type(value), dunder)[0]) is FunctionType for dunder in dunders):
        return ref, value
    journal.pin(frame, site, ref, value)
    return None, int.__int__(value) if isinstance(value, int) else str.__str__(value)


def binary(frame: Frame, site: int, name: str, refs: Sequence[Ref], a: Any, b: Any) -> Any:
    if name in _SEE_THROUGH_ENUMS and (type(a) in PRIMITIVE) != (type(b) in PRIMITIVE):
        pairs = (
            _bare(frame, site, name, ref, value) for ref, value in zip(refs, (a, b), strict=True)
        )
        refs, (a, b) = zip(*pairs, strict=True)
    operation, kinds = getattr(operator, name), (builtin_kind(a), builtin_kind(b))
    bare = _IN_PLACE.get(name, name)
    if kinds[0] in PRIMITIVE and kinds[1] in PRIMITIVE:
        return pure(frame, site, bare, refs, (a, b), operation)
    if bare == "mod" and kinds[0] in (str, bytes):
        if is_plain(b):
            return pure(frame, site, bare, refs, (a, b), operation)
        return native.text(frame, site, refs, (a, b), operation)

    stem = bare.rstrip("_")
    forward = (f"__{stem}__", refs, (a, b))
    backward = (f"__{_MIRRORED.get(stem, 'r' + stem)}__", refs[::-1], (b, a))
    order = (
        [backward, forward]
        if type(b) is not type(a) and type(a) in type(b).__mro__
        else [forward, backward]
    )
    if type(a) is type(b) and stem not in _MIRRORED:
        order = [forward]
    tries = [(f"__{name}__", refs, (a, b))] * (name != bare) + order
    if any(_is_followed(values[0], dunder) for dunder, _, values in tries) or (
        name == "ne" and (_is_followed(a, "__eq__") or _is_followed(b, "__eq__"))
    ):
        return _dispatch(frame, site, name, refs, (a, b), tries)

    if name in ("eq", "ne") and all(type(v) in PRIMITIVE or _has_identity(v) for v in (a, b)):
        return perform(frame, site, "inspect", None, refs, (a, b), operation)
    if not (name != bare and kinds[0] is list):
        if bare == "add" and kinds[0] is kinds[1] and kinds[0] in SEQUENCES:
            return on_container(frame, site, "concatenate", refs, (a, b), operation, makes=True)
        if bare == "mul" and kinds[0] in SEQUENCES and kinds[1] in (int, bool):
            return on_container(frame, site, "repeat", refs, (a, b), operation, makes=True)
        if bare == "mul" and kinds[1] in SEQUENCES and kinds[0] in (int, bool):
            return on_container(frame, site, "repeat", refs[::-1], (b, a), operation, makes=True)
    has_own = (name, kinds[0]) in OPERATORS
    builtin = all(kind in PRIMITIVE or kind in SEQUENCES + KEYED for kind in kinds)
    if builtin and (kinds[0] in PRIMITIVE or (kinds[1] in PRIMITIVE and not has_own)):
        return perform(frame, site, "inspect", None, refs, (a, b), operation)
    return _otherwise(frame, site, name if has_own else bare, refs, (a, b), operation)


_IN_PLACE = {
    "i" + name.rstrip("_"): name
    for name in [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "lshift",
        "rshift",
        "and_",
        "or_",
        "xor",
        "matmul",
    ]
}


def _is_followed(value: Any, dunder: str) -> bool:
    return frames.entry_of(lookup(type(value), dunder)[0]) is not None


def _dispatch(frame: Frame, site: int, name: str, refs: Any, operands: Any, tries: Any) -> Any:
    for dunder, in_order, values in tries:
        for ref, value in zip(refs, operands, strict=True):
            journal.pin(frame, site, ref, value)
        method, negate = lookup(type(values[0]), dunder)[0], False
        if method is object.__ne__:
            method, negate = lookup(type(values[0]), "__eq__")[0], True
        if frames.entry_of(method) is not None:
            result = functions.call(frame, site, method, in_order, values)
        elif (
            method is MISSING
            or type(values[0]) in PRIMITIVE
            or getattr(method, "__objclass__", 0) is object
        ):
            continue
        else:
            result = native.run(frame, site, values[0], in_order, values, method)
        journal.pin(frame, site, site, result)
        if result is not NotImplemented:
            return truth_value(frame, site, site, result, negate=True) if negate else result

    def give_up(a: Any, b: Any) -> bool:
        if name not in ("eq", "ne"):
            raise TypeError(f"unsupported operand types: {type(a).__name__}, {type(b).__name__}")
        return (a is b) == (name == "eq")

    return perform(frame, site, "inspect", None, refs, operands, give_up)


def unary(frame: Frame, site: int, name: str, ref: Ref, value: Any) -> Any:
    if type(value) in PRIMITIVE:
        return pure(frame, site, name, (ref,), (value,), getattr(operator, name))
    if method := special(frame, site, ref, value, f"__{name}__"):
        return functions.call(frame, site, method, (ref,), (value,))
    return native.run(frame, site, value, (ref,), (value,), getattr(operator, name))


def testable(frame: Frame, site: int, ref: Ref, value: Any) -> tuple[Ref, Any]:
    """A value with the same truth, which the engine can test without running anything."""
    kind = builtin_kind(value)
    if kind in PRIMITIVE or kind in SEQUENCES + KEYED or kind is range:
        primitives.unfinished.pop(id(value), None)
        objects.show(value, frame, site)
        return ref, value
    for dunder in ("__bool__", "__len__"):
        if method := special(frame, site, ref, value, dunder):
            result = functions.call(frame, site, method, (ref,), (value,))
            return testable(frame, site, site, result)
        if hasattr(kind, dunder):
            return site, native.run(frame, site, value, (ref,), (value,), bool)
    return ref, value


def truth_value(frame: Frame, site: int, ref: Ref, value: Any, negate: bool = False) -> bool:
    ref, value = testable(frame, site, ref, value)
    result: bool = perform(
        frame, site, "truth", negate, (ref,), (value,), operator.not_ if negate else bool
    )
    return result


def decide(frame: Frame, site: int, ref: Ref, value: Any) -> bool:
    ref, value = testable(frame, site, ref, value)
    taken = bool(value)
    where, seen = (frame.key_at(site), frame.reach_at(site)), (describe(value, frame, site),)
    journal.emit(frame, site, "branch", where, (ref,), seen, taken=taken)
    journal.cover(2 * site + taken)
    return taken


def contains(frame: Frame, site: int, refs: Sequence[Ref], container: Any, item: Any) -> bool:
    kind, values = builtin_kind(container), (container, item)
    if kind in PRIMITIVE and type(item) in PRIMITIVE:
        return bool(pure(frame, site, "contains", refs, values, operator.contains))
    if kind in KEYED and is_simple_key(item):
        return bool(on_container(frame, site, "has", refs, values, operator.contains))
    if kind in SEQUENCES and type(item) in PRIMITIVE and is_plain(container):
        return bool(pure(frame, site, "among", refs, values, operator.contains))
    if method := special(frame, site, refs[0], container, "__contains__"):
        return truth_value(frame, site, site, functions.call(frame, site, method, refs, values))
    if not hasattr(kind, "__contains__"):
        return bool(functions.call(frame, site, OPERATORS["contains", object], refs, values))
    return bool(_otherwise(frame, site, "contains", refs, values, operator.contains))


def item(frame: Frame, site: int, name: str, refs: Sequence[Ref], values: Sequence[Any]) -> Any:
    """`name` is getitem, setitem or delitem."""
    container, key = values[:2]
    kind, operation, reads = builtin_kind(container), getattr(operator, name), name == "getitem"
    exact = type(container) in SEQUENCES + KEYED
    if not exact and (method := special(frame, site, refs[0], container, f"__{name}__")):
        return functions.call(frame, site, method, refs, values)
    if kind in PRIMITIVE:
        if reads and is_plain(key):
            return pure(frame, site, name, refs, values, operation)
        return perform(frame, site, "inspect", None, refs, values, operation)
    if kind is list or (kind is tuple and reads):
        if type(key) in (int, bool):
            return on_container(frame, site, name, refs, values, operation, changes=not reads)
        if reads and type(key) is slice and is_plain(key):
            return on_container(frame, site, "slice", refs, values, operation, makes=True)
    if kind is dict and is_simple_key(key):
        return on_container(
            frame, site, f"{name}_by_key", refs, values, operation, changes=not reads
        )
    return _otherwise(frame, site, name, refs, values, operation)


def build(frame: Frame, site: int, kind: str, refs: Sequence[Ref], values: Sequence[Any]) -> Any:
    def make(*parts: Any) -> Any:
        if kind == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        return (
            slice(*parts)
            if kind == "slice"
            else {"list": list, "tuple": tuple, "set": set}[kind](parts)
        )

    keys = {"dict": values[::2], "set": values}.get(kind, ())
    if all(map(is_simple_key, keys)):
        made = perform(frame, site, "build", None, refs, values, make, makes=True)
        if kind == "set":
            _arrived(made, list(dict.fromkeys(values)))
        return made
    return native.run(frame, site, dict, refs, values, make)
