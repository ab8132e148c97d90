"""Python's operators. Each goes to a followed method, a model, the prelude or native code."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from merger.debugger.python.operations import functions, native
from merger.debugger.python.operations.attributes import MISSING, lookup, special
from merger.debugger.python.prelude import OPERATORS, REPLACEMENTS, set_order, specials
from merger.debugger.python.protocol import Ref
from merger.debugger.python.tracer import frames, journal, keys, objects, primitives
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.journal import RESULT, perform
from merger.debugger.python.tracer.keys import is_simple_key as is_simple_key
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind, describe
from merger.frontend.python.set_order import ANY_ORDER

SEQUENCES, KEYED = (list, tuple), (dict, set, frozenset)
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_arrivals: dict[int, dict[Any, None]] = {}
_MAY_NOT_END = ("pow", "lshift", "mul")
_COMPOUND_FIELD = re.compile(r"\{[^{}:]*[.[]|:[^{}]*\{\w*\}[^{}]*[{}]")
_STAR = re.compile(r"%[-+ #0-9.]*\*")
"""The prelude takes templates with these apart, since the models know only simple fields."""
_BY_KEY = ("has", "add", "discard", "getitem_by_key", "setitem_by_key", "delitem_by_key")
_PARTNERS: dict[type, tuple[type, ...]] = {
    **{kind: (kind,) for kind in (str, list, tuple, dict, type(None))},
    **dict.fromkeys((int, bool), (int,)),
    **dict.fromkeys((set, frozenset), (set, frozenset)),
    float: (int, float),
    bytes: (bytes,),
}
"""A builtin's own operators decline any other operand, apart from those of sequences and `|=`."""
_OF_SEQUENCES = ("__add__", "__iadd__", "__mul__", "__rmul__", "__imul__")

_Try = tuple[str, Sequence[Ref], tuple[Any, Any]]
"""A special method's name, and the operands with its owner first."""


def is_plain(value: Any) -> bool:
    """Whether a model of immutable values can take it."""
    if type(value) is slice:
        value = value.start, value.stop, value.step
    if type(value) in SEQUENCES:
        return all(type(item) in PRIMITIVE for item in value)
    return type(value) in PRIMITIVE


def _named(frame: Frame, site: int, equivalents: list[tuple[Any, Any]]) -> dict[int, Any]:
    return {describe(key, frame, site)[0]: equal for key, equal in equivalents}


def _sees_order(site: int, how: str, detail: Any) -> bool:
    if how == "iterator":
        return _use_of_order(site) != ANY_ORDER
    return how not in ("length", "append", *_BY_KEY) and not (
        how == "pure" and detail[0] == "among"
    )


def _use_of_order(site: int) -> str | None:
    """What `merger.frontend.python.set_order` says of the loop at this site, if there is one."""
    return frames.sites[site].detail if frames.sites[site].hook == "iterator" else None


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
    if values and id(values[0]) in objects.in_imported_order and _sees_order(site, how, detail):
        journal.note(frame, site, "the import went through a set, so its order was fixed")
    if how in _BY_KEY and (equivalents := keys.equivalents_in(*values[:2])) is None:
        return native.run(frame, site, values[0], refs, values, operation, into)
    if how == "add" and values[1] not in values[0]:
        _arrived(values[0], values[1:])
    for value in values if how in ("pure", "concatenate") else values[:1]:
        objects.show(value, frame, site)
    if how in _BY_KEY:
        detail = _named(frame, site, equivalents or [])
    if changes:
        objects.written(values[0])
    result = perform(frame, site, how, detail, refs, values, operation, into, makes)
    if how == "concatenate" and type(result) in (set, frozenset) and keys.are_simple(result):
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
    if not order:  # so no key's own `__hash__` runs
        return list(items)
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
    if name == "str.format" and values and _COMPOUND_FIELD.search(str(values[0])):
        for ref, value in zip(refs, values, strict=True):
            journal.pin(frame, site, ref, value)
        return functions.call(frame, site, REPLACEMENTS[str.format], refs, values, names)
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


def _inherits(value: Any, dunders: Sequence[str]) -> bool:
    """Whether it is a number or a text, of a subclass perhaps, with the usual methods."""
    if (base := keys.base_of(value)) is None:
        return type(value) in PRIMITIVE
    return all(lookup(type(value), each)[0] is lookup(base, each)[0] for each in dunders)


def _bare(frame: Frame, site: int, ref: Ref, value: Any) -> tuple[Ref, Any]:
    if type(value) in PRIMITIVE:
        return ref, value
    journal.pin(frame, site, ref, value)
    return None, keys.bare(value)


def _tries(name: str, refs: Sequence[Ref], a: Any, b: Any) -> list[_Try]:
    """In the order of the data model."""
    stem = _IN_PLACE.get(name, name).rstrip("_")
    reflected = f"__{_MIRRORED.get(stem, 'r' + stem)}__"
    order: list[_Try] = [(f"__{stem}__", refs, (a, b))]
    if type(a) is not type(b) or stem in _MIRRORED:
        is_first = type(a) in type(b).__mro__[1:] and (
            stem in _MIRRORED or lookup(type(b), reflected)[0] is not lookup(type(a), reflected)[0]
        )
        order.insert(0 if is_first else 1, (reflected, refs[::-1], (b, a)))
    return [(f"__{name}__", refs, (a, b)), *order] if name in _IN_PLACE else order


def binary(frame: Frame, site: int, name: str, refs: Sequence[Ref], a: Any, b: Any) -> Any:
    operation, bare = getattr(operator, name, divmod), _IN_PLACE.get(name, name)
    if bare == "mod" and type(a) is str and type(b) is tuple and _STAR.search(a):
        return _otherwise(frame, site, bare, refs, (a, b), operation)
    if type(a) in PRIMITIVE and type(b) in PRIMITIVE:
        return pure(frame, site, bare, refs, (a, b), operation)
    if name == "imul" and keys.base_of(a) in (int, float) and isinstance(b, Sequence):
        return native.run(frame, site, a, refs, (a, b), operation)  # CPython declines to repeat
    tries = _tries(name, refs, a, b)
    dunders, formats = [each[0] for each in tries], bare == "mod" and isinstance(a, str | bytes)
    if _inherits(a, dunders) and (type(b) in PRIMITIVE if formats else _inherits(b, dunders)):
        refs, values = zip(
            _bare(frame, site, refs[0], a), _bare(frame, site, refs[1], b), strict=True
        )
        return pure(frame, site, bare, refs, values, operation)
    if formats and type(a) in PRIMITIVE and not isinstance(b, type(a)):
        if is_plain(b):
            return pure(frame, site, bare, refs, (a, b), operation)
        return _otherwise(frame, site, bare, refs, (a, b), operation)
    if (
        any(_is_followed(values[0], dunder) for dunder, _, values in tries)
        or (name == "ne" and (_is_followed(a, "__eq__") or _is_followed(b, "__eq__")))
        or (name == "iadd" and type(a) is list and hasattr(type(b), "__radd__"))
    ):
        return _dispatch(frame, site, name, refs, (a, b), tries)
    if formats:
        return native.run(frame, site, a, refs, (a, b), operation)

    kinds = builtin_kind(a), builtin_kind(b)
    if name in ("eq", "ne") and all(type(v) in PRIMITIVE or keys.has_identity(v) for v in (a, b)):
        return perform(frame, site, "inspect", None, refs, (a, b), operation)
    if not (name != bare and kinds[0] is list):
        if bare == "add" and kinds[0] is kinds[1] and kinds[0] in SEQUENCES:
            return on_container(frame, site, "concatenate", refs, (a, b), operation, makes=True)
        if bare == "mul" and kinds[0] in SEQUENCES and kinds[1] in (int, bool):
            return on_container(frame, site, "repeat", refs, (a, b), operation, makes=True)
        if bare == "mul" and kinds[1] in SEQUENCES and kinds[0] in (int, bool):
            return on_container(frame, site, "repeat", refs[::-1], (b, a), operator.mul, makes=True)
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


def _is_of_sequence(method: Any, value: Any) -> bool:
    """Joining and repeating come after both operands' arithmetic. In a subclass they count as
    arithmetic for `+=`, and beside a reflected method of its own."""
    owner = getattr(method, "__objclass__", object)
    if not issubclass(owner, Sequence) or method.__name__ not in _OF_SEQUENCES:
        return False
    if type(value) is owner:
        return True
    stem = method.__name__[-5:-2]
    pair = f"__{stem}__", f"__r{stem}__"
    is_inherited = all(lookup(type(value), name)[0] is lookup(owner, name)[0] for name in pair)
    return is_inherited and method.__name__ != "__iadd__"


def _declines(method: Any, other: Any) -> bool:
    """Whether a method that is not followed gives NotImplemented, whatever the values are."""
    owner = getattr(method, "__objclass__", None)
    if method is MISSING or owner is object:
        return True
    if owner not in _PARTNERS or method in (dict.__ior__, str.__mod__, bytes.__mod__):
        return False
    if issubclass(owner, Sequence) and method.__name__ in _OF_SEQUENCES:
        return False
    return not issubclass(type(other), _PARTNERS[owner])


def _call_special(method: Any, value: Any, other: Any) -> Any:
    bind = getattr(type(method), "__get__", None)
    if bind is None:
        return method(other)
    return method(value, other) if value is None else bind(method, value, type(value))(other)


def _dispatch(
    frame: Frame, site: int, name: str, refs: Any, operands: Any, tries: list[_Try]
) -> Any:
    def attempt(method: Any, in_order: Sequence[Ref], values: Any) -> Any:
        if frames.entry_of(method) is not None:
            return functions.call(frame, site, method, in_order, values)
        if method is list.__iadd__ and type(values[0]) is list:
            return functions.call(frame, site, OPERATORS["iadd", list], in_order, values)
        if method is dict.__ior__ and type(values[0]) is dict:
            return functions.call(frame, site, OPERATORS["ior", dict], in_order, values)
        return native.run(frame, site, values[0], in_order, values, partial(_call_special, method))

    def pin_operands() -> None:
        for ref, value in zip(refs, operands, strict=True):
            journal.pin(frame, site, ref, value)

    last = []
    for dunder, in_order, values in tries:
        pin_operands()
        method, negate = lookup(type(values[0]), dunder)[0], False
        if method is object.__ne__:
            method, negate = lookup(type(values[0]), "__eq__")[0], True
        if _is_of_sequence(method, values[0]):
            last.append((method, in_order, values))
        elif not _declines(method, values[1]):
            result = attempt(method, in_order, values)
            journal.pin(frame, site, site, result)
            if result is not NotImplemented:
                return truth_value(frame, site, site, result, negate=True) if negate else result
    if last:
        pin_operands()
        return attempt(*last[0])

    def give_up(a: Any, b: Any) -> bool:
        if name not in ("eq", "ne"):
            raise TypeError(f"unsupported operand types: {type(a).__name__}, {type(b).__name__}")
        return (a is b) == (name == "eq")

    return perform(frame, site, "inspect", None, refs, operands, give_up)


def by_special(
    frame: Frame, site: int, dunder: str, method: Any, refs: Sequence[Ref], values: Sequence[Any]
) -> Any:
    """Calls a followed special method as its builtin does, which checks the result."""
    if caller := specials.CALLERS.get(dunder):
        return functions.call(frame, site, caller, (None, *refs), (method, *values))
    return functions.call(frame, site, method, refs, values)


def unary(frame: Frame, site: int, name: str, ref: Ref, value: Any) -> Any:
    if _inherits(value, (f"__{name}__",)):
        ref, value = _bare(frame, site, ref, value)
        return pure(frame, site, name, (ref,), (value,), getattr(operator, name))
    if method := special(frame, site, ref, value, f"__{name}__"):
        return functions.call(frame, site, method, (ref,), (value,))
    return native.run(frame, site, value, (ref,), (value,), getattr(operator, name))


def testable(frame: Frame, site: int, ref: Ref, value: Any) -> tuple[Ref, Any]:
    """A value with the same truth, which the engine can test without running anything."""
    kind = type(value)
    if kind not in PRIMITIVE and kind not in (*SEQUENCES, *KEYED, range):
        for dunder in ("__bool__", "__len__"):
            if method := special(frame, site, ref, value, dunder):
                return site, by_special(frame, site, dunder, method, (ref,), (value,))
            if lookup(kind, dunder)[0] is not MISSING and builtin_kind(value) is not tuple:
                return site, native.run(frame, site, value, (ref,), (value,), bool)
    primitives.unfinished.pop(id(value), None)
    objects.show(value, frame, site)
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
    if lookup(kind, "__contains__")[0] is MISSING:
        return bool(functions.call(frame, site, OPERATORS["contains", object], refs, values))
    return bool(_otherwise(frame, site, "contains", refs, values, operator.contains))


def _index(frame: Frame, site: int, ref: Ref, key: Any) -> tuple[Ref, Any]:
    """The int that a sequence takes `key` for, if that needs no native code."""
    if type(key) in PRIMITIVE or type(key) is slice:
        return ref, key
    if keys.base_of(key) is int:
        return _bare(frame, site, ref, key)
    if not (method := special(frame, site, ref, key, "__index__")):
        return ref, key
    return site, by_special(frame, site, "__index__", method, (ref,), (key,))


def item(frame: Frame, site: int, name: str, refs: Sequence[Ref], values: Sequence[Any]) -> Any:
    """`name` is getitem, setitem or delitem."""
    container, key = values[:2]
    kind, operation, reads = builtin_kind(container), getattr(operator, name), name == "getitem"
    exact = type(container) in SEQUENCES + KEYED
    if not exact and (method := special(frame, site, refs[0], container, f"__{name}__")):
        return functions.call(frame, site, method, refs, values)
    if kind is list or (reads and kind in (tuple, str, bytes, range)):
        ref, key = _index(frame, site, refs[1], key)
        refs, values = (refs[0], ref, *refs[2:]), (container, key, *values[2:])
    if kind in PRIMITIVE:
        if reads and is_plain(key):
            return pure(frame, site, name, refs, values, operation)
        if reads and kind in (str, bytes):
            return native.run(frame, site, container, refs, values, operation)
        return perform(frame, site, "inspect", None, refs, values, operation)
    if kind is list or (kind is tuple and reads):
        if type(key) in (int, bool):
            return on_container(frame, site, name, refs, values, operation, "statement", not reads)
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

    equivalents = keys.equivalents({"dict": values[::2], "set": values}.get(kind, ()))
    if equivalents is not None:
        detail = _named(frame, site, equivalents)
        made = perform(frame, site, "build", detail, refs, values, make, makes=True)
        if kind == "set":
            _arrived(made, list(dict.fromkeys(values)))
        return made
    return native.run(frame, site, dict, refs, values, make)


def set_iterator(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    journal.pin(frame, site, ref, value)
    return functions.call(frame, site, set_order.iterate, (ref, None), (value, _use_of_order(site)))


def note_set_order(frame: Frame, site: int, function: Any, arguments: Sequence[Any]) -> None:
    """Before a native call, which may go through a set in the order that it has in this process."""
    owner = getattr(function, "__objclass__", function)
    if owner is set or owner is frozenset:
        return
    sets = (each for each in arguments if type(each) in (set, frozenset) and len(each) > 1)
    if not all(keys.are_numbers(each) for each in sets):
        journal.note(frame, site, "a set went to code that runs for real, so its order was fixed")


def settled(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    if type(value) is int:
        return pure(frame, site, "settled", (ref,), (value,), int)
    journal.pin(frame, site, ref, value)
    return journal.copy(frame, site, ref, value)
