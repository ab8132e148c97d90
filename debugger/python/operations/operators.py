"""Python's operators. Each goes to a followed method, a model, the prelude or native code."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from functools import partial
from types import WrapperDescriptorType
from typing import Any

from merger.debugger.python.operations import functions, native
from merger.debugger.python.operations.attributes import MISSING, lookup, method_of, special
from merger.debugger.python.operations.containers import arrived, named, on_container
from merger.debugger.python.operations.models import can_follow, follow
from merger.debugger.python.prelude import syntax
from merger.debugger.python.tracer import journal, keys, objects, primitives
from merger.debugger.python.tracer.frames import Operation, replacements
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind
from merger.frontend.python.expressions import ARITHMETIC
from merger.frontend.python.sites import BARE

SEQUENCES, KEYED = (list, tuple), (dict, set, frozenset)
CONTAINERS = SEQUENCES + KEYED
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_IN_PLACE = {"i" + name.rstrip("_"): name for name in ARITHMETIC.values()}
BINARY = (*_IN_PLACE, *_IN_PLACE.values(), *_MIRRORED, "divmod")
UPDATES = ("iadd", "iand", "ior", "isub", "ixor")
"""The prelude's functions for these only change the first operand, which is then the result."""
_MAY_NOT_END = ("pow", "lshift", "mul")
_COMPOUND_FIELD = re.compile(r"\{[^{}:]*[.[]|:[^{}]*\{\w*\}[^{}]*[{}]")
_STAR = re.compile(r"%[-+ #0-9.]*\*")
"""The prelude takes templates with these apart, since the models know only simple fields."""
_MAKING_TEXT = ("str", "repr", "format", "hex", "oct", "bin")
_CONVERTED_BY = {
    **dict.fromkeys(("__int__", "__float__"), ("__index__", "__trunc__")),
    "__format__": ("__str__",),
    "__iter__": ("__getitem__",),
    "__bool__": ("__len__",),
}
"""The other methods that a conversion may turn to."""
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
    return type(value) in PRIMITIVE or type(value) is bytearray


def pure(op: Operation, name: str, real: Any) -> Any:
    if name == "str.format" and op.args and _COMPOUND_FIELD.search(str(op.args[0])):
        journal.pin(op)
        return functions.call(op, replacements[str.format])
    if name in _MAY_NOT_END:
        journal.flush()
    if name in _MAKING_TEXT or (op.args and type(op.args[0]) is str):
        journal.pin(op.constants(op.key()))  # under which the engine keeps what a text is made from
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


def bare_of(op: Operation) -> Operation:
    """On the number or text in the one operand, which may be an instance of a subclass."""
    (value,), (ref,) = op.args, op.refs
    if not keys.base_of(value):
        return op
    journal.pin(op)
    is_kept = ref is not None and objects.is_private(value)
    return op.held(("slot", ref, BARE) if is_kept else None, keys.bare(value))


def unwrapped(op: Operation, dunder: str) -> Operation:
    """The same for the first operand, unless its class has changed what that method does."""
    value, others = op.args[0], _CONVERTED_BY.get(dunder, ())
    if not (base := keys.base_of(value)):
        return op
    shown = ("__repr__",) if dunder in ("__str__", "__format__") and base is not str else ()
    return bare_of(op[0]) + op[1:] if _inherits(value, (dunder, *others, *shown)) else op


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
    if type(a) in PRIMITIVE and (type(b) in PRIMITIVE or (type(a), type(b)) == (bytes, bytearray)):
        return pure(op, bare, real)
    if name == "imul" and keys.base_of(a) in (int, float) and isinstance(b, Sequence):
        return native.run(op, a, real)  # CPython declines to repeat
    tries = _tries(op, name)
    dunders, formats = [each[0] for each in tries], bare == "mod" and isinstance(a, str | bytes)
    if _inherits(a, dunders) and (type(b) in PRIMITIVE if formats else _inherits(b, dunders)):
        return pure(bare_of(op[0]) + bare_of(op[1]), bare, real)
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
    return method_of(value, dunder) is not None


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


def operator_of(method: Any, args: Sequence[Any]) -> str | None:
    """The pure operation that a special method of a number or a text is, for these operands."""
    name, kinds = str(method.__name__).strip("_"), [*map(type, args)]
    if name in ("int", "index") and kinds in ([int], [bool]):
        return "int"
    if not method.__name__.startswith("__") or kinds[:1] != [method.__objclass__]:
        return None
    if name in (
        "getitem",
        "contains",
        "format",
        "len",
        "str",
        "repr",
        "neg",
        "abs",
        "int",
        "float",
    ):
        return name
    name = f"{name}_" if name in ("and", "or") else name
    return name if name in BINARY and kinds == kinds[:1] * 2 else None


def _attempt(op: Operation, method: Any) -> Any:
    if (method is list.__iadd__ or method is dict.__ior__) and type(op.args[0]) in (list, dict):
        return _otherwise(op, method.__name__.strip("_"), method)
    if can_follow(method):
        return follow(op, method)
    if type(method) is WrapperDescriptorType and method.__objclass__ in PRIMITIVE:
        both = bare_of(op[0]) + bare_of(op[1])
        if name := operator_of(method, both.args):
            return pure(both, name, method)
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
    return functions.call(op.constants(method) + op, caller) if caller else follow(op, method)


def unary(op: Operation, name: str) -> Any:
    if _inherits(op.args[0], (f"__{name}__",)):
        return pure(bare_of(op), name, getattr(operator, name))
    if method := special(op, f"__{name}__"):
        return follow(op, method)
    return native.run(op, op.args[0], getattr(operator, name))


def testable(op: Operation) -> Operation:
    """On a value with the same truth, which the engine can test without running anything."""
    op = unwrapped(op, "__bool__")
    value, kind = op.args[0], type(op.args[0])
    if kind not in PRIMITIVE and kind not in (*CONTAINERS, range):
        for dunder in ("__bool__", "__len__"):
            if method := special(op, dunder):
                return op.result(by_special(op, dunder, method))
            if lookup(kind, dunder)[0] is not MISSING and builtin_kind(value) is not tuple:
                return op.result(native.run(op, value, bool))
    if id(value) in objects.inner_dicts:
        return op.result(on_container(op, "length", len))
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
    op = unwrapped(op[::-1], "__contains__")
    (container, item), kind = op.args, builtin_kind(op.args[0])
    if kind in PRIMITIVE and (type(item) in (*PRIMITIVE, bytearray) or keys.base_of(item)):
        return pure(op[0] + bare_of(op[1]), "contains", operator.contains)
    if kind in KEYED:
        return on_container(op, "has", operator.contains)
    if kind in SEQUENCES and type(item) in PRIMITIVE and is_plain(container):
        return pure(op, "among", operator.contains)
    if method := special(op, "__contains__"):
        return truth_value(op.result(follow(op, method)))
    if lookup(kind, "__contains__")[0] is MISSING:
        return functions.call(op, replacements["contains", object])
    return _otherwise(op, "contains", operator.contains)


def _index(op: Operation) -> Operation:
    """On the int that a sequence takes the operand for, if that needs no native code."""
    if keys.base_of(op.args[0]) is int:
        return bare_of(op)
    method = special(op, "__index__")
    return op.result(by_special(op, "__index__", method)) if method else op


def item(op: Operation, name: str) -> Any:
    """`name` is getitem, setitem or delitem."""
    op = unwrapped(op, f"__{name}__")
    container, key = op.args[:2]
    kind, real, reads = builtin_kind(container), getattr(operator, name), name == "getitem"
    if type(container) not in CONTAINERS and (method := special(op, f"__{name}__")):
        return follow(op, method)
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
    if kind is dict:
        return on_container(op, f"{name}_by_key", real)
    return _otherwise(op, name, real)


def build(op: Operation, kind: str) -> Any:
    def make(*parts: Any) -> Any:
        if kind == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        return slice(*parts) if kind == "slice" else _DISPLAYS[kind](parts)

    equivalents = keys.equivalents({"dict": op.args[::2], "set": op.args}.get(kind, ()))
    if equivalents is None:
        return functions.call(op.constants(kind) + op, syntax.keyed)
    made = perform(op, "build", make, named(op, equivalents))
    if kind == "set":
        arrived(made, list(dict.fromkeys(op.args)))
    return made
