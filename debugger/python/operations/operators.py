"""Python's operators. Each goes to a followed method, a model, the prelude or native code."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from merger.debugger.python.operations import functions, native
from merger.debugger.python.operations.attributes import MISSING, lookup, special
from merger.debugger.python.prelude import syntax
from merger.debugger.python.tracer import journal, keys, objects, primitives
from merger.debugger.python.tracer.frames import Operation, is_followed, replacements, sites
from merger.debugger.python.tracer.journal import RESULT, perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind, describe
from merger.frontend.python.expressions import ARITHMETIC
from merger.frontend.python.set_order import ANY_ORDER

SEQUENCES, KEYED = (list, tuple), (dict, set, frozenset)
CONTAINERS = SEQUENCES + KEYED
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_IN_PLACE = {"i" + name.rstrip("_"): name for name in ARITHMETIC.values()}
BINARY = (*_IN_PLACE, *_IN_PLACE.values(), *_MIRRORED, "divmod")
UPDATES = ("iadd", "iand", "ior", "isub", "ixor")
"""The prelude's functions for these only change the first operand, which is then the result."""
_arrivals: dict[int, dict[Any, None]] = {}
_MAY_NOT_END = ("pow", "lshift", "mul")
_COMPOUND_FIELD = re.compile(r"\{[^{}:]*[.[]|:[^{}]*\{\w*\}[^{}]*[{}]")
_STAR = re.compile(r"%[-+ #0-9.]*\*")
"""The prelude takes templates with these apart, since the models know only simple fields."""
_BY_KEY = ("has", "getitem_by_key", "add", "discard", "setitem_by_key", "delitem_by_key")
_CHANGING = ("append", "insert", "clear", "setitem", "delitem", *_BY_KEY[2:])
_PARTNERS: dict[type, tuple[type, ...]] = {
    **{kind: (kind,) for kind in (str, list, tuple, dict, type(None))},
    **dict.fromkeys((int, bool), (int,)),
    **dict.fromkeys((set, frozenset), (set, frozenset)),
    float: (int, float),
    bytes: (bytes,),
}
"""A builtin's own operators decline any other operand, apart from those of sequences and `|=`."""
_OF_SEQUENCES = ("__add__", "__iadd__", "__mul__", "__rmul__", "__imul__")

_DISPLAYS = {"list": list, "tuple": tuple, "set": set}
_Try = tuple[str, Operation]
"""A special method's name, and the operands with its owner first."""


def is_plain(value: Any) -> bool:
    """Whether a model of immutable values can take it."""
    if type(value) is slice:
        value = value.start, value.stop, value.step
    if type(value) in SEQUENCES:
        return all(type(item) in PRIMITIVE for item in value)
    return type(value) in PRIMITIVE


def _named(op: Operation, equivalents: list[tuple[Any, Any]]) -> dict[int, Any]:
    return {describe(key, op)[0]: equal for key, equal in equivalents}


def _sees_order(op: Operation, how: str, detail: Any) -> bool:
    if how == "iterator":
        return bool(sites[op.site].detail != ANY_ORDER)
    return detail[0] != "among" if how == "pure" else how not in ("length", "append", *_BY_KEY)


def on_container(op: Operation, how: str, real: Any, detail: Any = None, into: Any = RESULT) -> Any:
    """A modelled operation on the items of its first operand, if that has any."""
    container = op.args[0] if op.args else None
    reveal = primitives.unfinished.pop(id(container), None)
    if reveal and how in ("has", "getitem_by_key") and objects.is_private(container):
        journal.pin(op[0])
        functions.call(op[1], reveal, into=None)
        primitives.unfinished[id(container)] = reveal
    if id(container) in objects.in_imported_order and _sees_order(op, how, detail):
        journal.gap(op, "the import went through a set, so its order was fixed")
    if how in _BY_KEY and (equivalents := keys.equivalents_in(*op.args[:2])) is None:
        return native.run(op, container, real, into)
    if how == "add" and op.args[1] not in op.args[0]:
        _arrived(container, op.args[1:])
    for value in op.args if how in ("pure", "concatenate") else op.args[:1]:
        objects.show(value, op)
    if how in _BY_KEY:
        detail = _named(op, equivalents or [])
    if how in _CHANGING:
        objects.written(container)
    result = perform(op, how, real, detail, into)
    if how == "concatenate" and type(result) in (set, frozenset) and keys.are_simple(*result):
        _arrived(result, by_arrival(container))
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


def pure(op: Operation, name: str, real: Any) -> Any:
    if name == "str.format" and op.args and _COMPOUND_FIELD.search(str(op.args[0])):
        journal.pin(op)
        return functions.call(op, replacements[str.format])
    if name in _MAY_NOT_END:
        journal.flush()
    return on_container(op, "pure", real, (name, op.names))


def _otherwise(op: Operation, name: str, real: Any) -> Any:
    journal.pin(op)
    if replacement := replacements.get((name, builtin_kind(op.args[0]))):
        result = functions.call(op, replacement)
        return journal.copy(op[0]) if name in UPDATES else result
    return native.run(op, next((v for v in op.args if type(v) not in PRIMITIVE), op.args[0]), real)


def _inherits(value: Any, dunders: Sequence[str]) -> bool:
    """Whether it is a number or a text, of a subclass perhaps, with the usual methods."""
    if (base := keys.base_of(value)) is None:
        return type(value) in PRIMITIVE
    return all(lookup(type(value), each)[0] is lookup(base, each)[0] for each in dunders)


def _bare(op: Operation) -> Operation:
    if type(op.args[0]) in PRIMITIVE:
        return op
    journal.pin(op)
    return op.constants(keys.bare(op.args[0]))


def _tries(op: Operation, name: str) -> list[_Try]:
    """In the order of the data model."""
    (a, b), stem = op.args, _IN_PLACE.get(name, name).rstrip("_")
    reflected = f"__{_MIRRORED.get(stem, 'r' + stem)}__"
    order = [(f"__{stem}__", op)]
    if type(a) is not type(b) or stem in _MIRRORED:
        is_first = type(a) in type(b).__mro__[1:] and (
            stem in _MIRRORED or lookup(type(b), reflected)[0] is not lookup(type(a), reflected)[0]
        )
        order.insert(0 if is_first else 1, (reflected, op[::-1]))
    return [(f"__{name}__", op), *order] if name in _IN_PLACE else order


def binary(op: Operation, name: str) -> Any:
    (a, b), real, bare = op.args, getattr(operator, name, divmod), _IN_PLACE.get(name, name)
    if bare == "mod" and type(a) is str and type(b) is tuple and _STAR.search(a):
        return _otherwise(op, bare, real)
    if type(a) in PRIMITIVE and type(b) in PRIMITIVE:
        return pure(op, bare, real)
    if name == "imul" and keys.base_of(a) in (int, float) and isinstance(b, Sequence):
        return native.run(op, a, real)  # CPython declines to repeat
    tries = _tries(op, name)
    dunders, formats = [each[0] for each in tries], bare == "mod" and isinstance(a, str | bytes)
    if _inherits(a, dunders) and (type(b) in PRIMITIVE if formats else _inherits(b, dunders)):
        return pure(_bare(op[0]) + _bare(op[1]), bare, real)
    if formats and type(a) in PRIMITIVE and not isinstance(b, type(a)):
        return pure(op, bare, real) if is_plain(b) else _otherwise(op, bare, real)
    if (
        any(_has_followed(each.args[0], dunder) for dunder, each in tries)
        or (name == "ne" and (_has_followed(a, "__eq__") or _has_followed(b, "__eq__")))
        or (name == "iadd" and type(a) is list and hasattr(type(b), "__radd__"))
    ):
        return _dispatch(op, name, tries)
    if formats:
        return native.run(op, a, real)

    kinds = builtin_kind(a), builtin_kind(b)
    if name in ("eq", "ne") and all(type(v) in PRIMITIVE or keys.has_identity(v) for v in (a, b)):
        return perform(op, "inspect", real)
    if not (name != bare and kinds[0] is list):
        if bare == "add" and kinds[0] is kinds[1] and kinds[0] in SEQUENCES:
            return on_container(op, "concatenate", real)
        if bare == "mul" and kinds[0] in SEQUENCES and kinds[1] in (int, bool):
            return on_container(op, "repeat", real)
        if bare == "mul" and kinds[1] in SEQUENCES and kinds[0] in (int, bool):
            return on_container(op[::-1], "repeat", operator.mul)
    has_own = (name, kinds[0]) in replacements
    builtin = all(kind in PRIMITIVE or kind in CONTAINERS for kind in kinds)
    if builtin and (kinds[0] in PRIMITIVE or (kinds[1] in PRIMITIVE and not has_own)):
        return perform(op, "inspect", real)
    name = name if has_own else bare
    if kinds[0] in CONTAINERS and (kinds[0] in (set, frozenset) or name in (*_MIRRORED, "or_")):
        return _between_containers(op, name, real)
    return _otherwise(op, name, real)


def _between_containers(op: Operation, name: str, real: Any) -> Any:
    """For an operator that declines all but a container of the same kind."""
    kind, other = map(builtin_kind, op.args)
    if ("eq" if name == "ne" else name, kind) not in replacements:
        return _otherwise(op, name, real)
    if other in _PARTNERS[kind] and name == "ne":
        return truth_value(op.result(_otherwise(op, "eq", operator.eq)), negate=True)
    if other in _PARTNERS[kind]:
        return _otherwise(op, name, real)
    if name in ("eq", "ne") and _declines_equality(other):
        return perform(op, "inspect", real)
    journal.pin(op)
    return native.call(op, getattr(operator, name), real)


def _declines_equality(kind: Any) -> bool:
    """Whether it also declines to compare with a container of another kind."""
    if issubclass(kind, (*PRIMITIVE, *CONTAINERS, range)):
        return bool(kind.__module__ == "builtins")
    return kind.__eq__ is object.__eq__ and kind.__ne__ is object.__ne__


def _has_followed(value: Any, dunder: str) -> bool:
    return is_followed(lookup(type(value), dunder)[0])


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


def _attempt(op: Operation, method: Any) -> Any:
    if is_followed(method):
        return functions.call(op, method)
    if (method is list.__iadd__ or method is dict.__ior__) and type(op.args[0]) in (list, dict):
        return _otherwise(op, method.__name__.strip("_"), method)
    return native.run(op, op.args[0], partial(_call_special, method))


def _dispatch(op: Operation, name: str, tries: list[_Try]) -> Any:
    last = []
    for dunder, each in tries:
        journal.pin(op)
        owner, other = each.args
        method, negate = lookup(type(owner), dunder)[0], False
        if method is object.__ne__:
            method, negate = lookup(type(owner), "__eq__")[0], True
        if _is_of_sequence(method, owner):
            last.append((each, method))
        elif not _declines(method, other):
            result = _attempt(each, method)
            journal.pin(op.result(result))
            if result is not NotImplemented:
                return truth_value(op.result(result), negate=True) if negate else result
    if last:
        journal.pin(op)
        return _attempt(*last[0])

    def give_up(a: Any, b: Any) -> bool:
        if name not in ("eq", "ne"):
            raise TypeError(f"unsupported operand types: {type(a).__name__}, {type(b).__name__}")
        return (a is b) == (name == "eq")

    return perform(op, "inspect", give_up)


def by_special(op: Operation, dunder: str, method: Any) -> Any:
    """Calls a followed special method as its builtin does, which checks the result."""
    caller = syntax.CALLERS.get(dunder)
    return functions.call(op.constants(method) + op if caller else op, caller or method)


def unary(op: Operation, name: str) -> Any:
    if _inherits(op.args[0], (f"__{name}__",)):
        return pure(_bare(op), name, getattr(operator, name))
    if method := special(op, f"__{name}__"):
        return functions.call(op, method)
    return native.run(op, op.args[0], getattr(operator, name))


def testable(op: Operation) -> Operation:
    """On a value with the same truth, which the engine can test without running anything."""
    value, kind = op.args[0], type(op.args[0])
    if kind not in PRIMITIVE and kind not in (*CONTAINERS, range):
        for dunder in ("__bool__", "__len__"):
            if method := special(op, dunder):
                return op.result(by_special(op, dunder, method))
            if lookup(kind, dunder)[0] is not MISSING and builtin_kind(value) is not tuple:
                return op.result(native.run(op, value, bool))
    primitives.unfinished.pop(id(value), None)
    objects.show(value, op)
    return op


def truth_value(op: Operation, negate: bool = False) -> Any:
    return perform(testable(op), "truth", operator.not_ if negate else bool, negate)


def decide(op: Operation) -> bool:
    op = testable(op)
    taken = bool(op.args[0])
    journal.emit(op, "branch", (op.key(), op.reach()), journal.operands(op), taken=taken)
    journal.cover(2 * op.site + taken)
    return taken


def within(op: Operation) -> Any:
    (item, container), op = op.args, op[::-1]
    kind = builtin_kind(container)
    if kind in PRIMITIVE and type(item) in PRIMITIVE:
        return pure(op, "contains", operator.contains)
    if kind in KEYED and keys.are_simple(item):
        return on_container(op, "has", operator.contains)
    if kind in SEQUENCES and type(item) in PRIMITIVE and is_plain(container):
        return pure(op, "among", operator.contains)
    if method := special(op, "__contains__"):
        return truth_value(op.result(functions.call(op, method)))
    if lookup(kind, "__contains__")[0] is MISSING:
        return functions.call(op, replacements["contains", object])
    return _otherwise(op, "contains", operator.contains)


def _index(op: Operation) -> Operation:
    """On the int that a sequence takes the operand for, if that needs no native code."""
    if keys.base_of(op.args[0]) is int:
        return _bare(op)
    method = special(op, "__index__")
    return op.result(by_special(op, "__index__", method)) if method else op


def item(op: Operation, name: str) -> Any:
    """`name` is getitem, setitem or delitem."""
    container, key = op.args[:2]
    kind, real, reads = builtin_kind(container), getattr(operator, name), name == "getitem"
    if type(container) not in CONTAINERS and (method := special(op, f"__{name}__")):
        return functions.call(op, method)
    is_indexed = kind is list or (reads and kind in (tuple, str, bytes, range))
    if is_indexed and type(key) not in PRIMITIVE and type(key) is not slice:
        op = op[0] + _index(op[1]) + op[2:]
        key = op.args[1]
    if kind in PRIMITIVE:
        if reads and is_plain(key):
            return pure(op, name, real)
        return native.run(op, container, real) if is_indexed else perform(op, "inspect", real)
    if is_indexed and kind in SEQUENCES:
        if type(key) in (int, bool):
            return on_container(op, name, real, "statement")
        if reads and type(key) is slice and is_plain(key):
            return on_container(op, "slice", real)
    if kind is dict and keys.are_simple(key):
        return on_container(op, f"{name}_by_key", real)
    return _otherwise(op, name, real)


def build(op: Operation, kind: str) -> Any:
    def make(*parts: Any) -> Any:
        if kind == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        return slice(*parts) if kind == "slice" else _DISPLAYS[kind](parts)

    equivalents = keys.equivalents({"dict": op.args[::2], "set": op.args}.get(kind, ()))
    if equivalents is None:
        return native.run(op, dict, make)
    made = perform(op, "build", make, _named(op, equivalents))
    if kind == "set":
        _arrived(made, list(dict.fromkeys(op.args)))
    return made
