"""Decides how a call is carried out: followed, modelled, replaced by the prelude, or natively."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, WrapperDescriptorType
from typing import Any

from merger.debugger.python.operations import functions, native, operators
from merger.debugger.python.operations.attributes import lookup, special
from merger.debugger.python.operations.models import can_follow, follow
from merger.debugger.python.prelude import subclasses, syntax
from merger.debugger.python.protocol import Ref
from merger.debugger.python.tracer import frames, journal, keys, objects, outputs, storage
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.journal import perform

DECLINED: Any = object()
"""From a handler that has no model for these arguments."""
_PURE = (abs, bool, int, float, str, repr, ord, chr, len, divmod, round, pow, bytes, hex, bin, oct)
_PURE_IDS = frozenset(map(id, (*_PURE, format, ascii, complex)))
_KEEPING_CLASSES = frozenset(
    ("format", "format_map", "partition", "rpartition", "join", "__mod__", "__rmod__", "__format__")
)
_MAKING_VALUES = (int.__new__, float.__new__, str.__new__, bytes.__new__)
_KEYED_BY_VALUE = (FunctionType, BuiltinFunctionType, *native.DESCRIPTORS, type)


class Call(Operation):
    """Its operands are the arguments of `function`."""

    __slots__ = ("function",)

    def __init__(self, op: Operation, function: Any) -> None:
        super().__init__(op.frame, op.site, op.refs, op.args, op.names)
        self.function = function

    @property
    def positional(self) -> int:
        return len(self.args) - len(self.names)

    def real(self, *args: Any) -> Any:
        split = len(args) - len(self.names)
        return self.function(*args[:split], **dict(zip(self.names, args[split:], strict=True)))

    def run(self, *_: object) -> Any:
        return self.real(*self.args)

    def give_none(self) -> None:
        journal.copy(self.constants(None))

    def natively(self) -> Any:
        return native.call(self, self.function, self.real)


Handler = Callable[[Call], Any]
handlers: dict[Any, Handler] = {}
"""For the functions that the engine models directly, or by the module and name of one."""


def invoke(op: Operation, function: Any, ref: Ref = None) -> Any:
    """`ref` is where the engine holds the function."""
    kind, callee = type(function), op.held(ref, function)
    journal.pin(callee)
    if kind is MethodType:
        return invoke(op.held(("self", ref), function.__self__) + op, function.__func__)
    if kind is partial and ref is not None and objects.is_private(function):
        return _unwrapped(Call(op, function), ref)
    if kind in objects.BOUND and not isinstance(function.__self__, ModuleType | type | None):
        for base in type(function.__self__).__mro__:
            if type(found := base.__dict__.get(function.__name__)) in native.DESCRIPTORS:
                return invoke(op.held(("self", ref), function.__self__) + op, found)
    call = Call(op, function)
    if kind in _KEYED_BY_VALUE:
        assumes = kind is FunctionType and len(op.args) == 1 and is_assume(function)
        handler = handlers.get("assume" if assumes else function)
        if handler and (result := handler(call)) is not DECLINED:
            return result
        if bare := _on_bare_values(call):
            return invoke(bare, function)
        if (name := _pure_name(call)) is not None:
            return operators.pure(op, name, call.real)
        if function is input and outputs.is_redirected():
            return call.natively()
        if replacement := frames.replacements.get(function):
            journal.pin(op)
            return _replaced(call, replacement)
    if can_follow(function):
        return follow(op, function)
    if kind is FunctionType:
        handler = handlers.get((function.__globals__.get("__name__"), function.__qualname__))
        if handler and (result := handler(call)) is not DECLINED:
            return result
        if _is_of_named_tuple(function) and (fields := _fields_given(call)):
            return perform(fields, "build", partial(_filled, op.args[0]))
    if method := special(callee, "__call__"):
        return follow(callee + op, method)
    if kind is enum.EnumType and _looks_up_member(call):
        return functions.call(callee + op, syntax.member_of)
    if isinstance(function, type) and lookup(kind, "__call__")[0] is vars(type)["__call__"]:
        return _construct(call, ref)
    return call.natively() if callable(function) else perform(op.on(), "inspect", function)


def _replaced(call: Call, replacement: Any) -> Any:
    function, owner = call.function, getattr(call.function, "__objclass__", object)
    if owner is not object and not (call.args and issubclass(type(call.args[0]), owner)):
        return call.natively()
    if is_inherited(function, call.args):
        model = call.args and storage.base_of(call.args[0]) and subclasses.INHERITED.get(function)
        return functions.call(call, model) if model else call.natively()
    if isinstance(replacement, type):
        return _construct(Call(call, replacement), None)
    return follow(call, function)


def _on_bare_values(call: Call) -> Operation | None:
    """For a method of a number or a text that gets an instance of a subclass, and that neither
    calls its methods nor returns it."""
    function = call.function
    if getattr(function, "__objclass__", None) not in objects.PRIMITIVE:
        return None
    if function.__name__ in _KEEPING_CLASSES or not any(map(keys.base_of, call.args)):
        return None
    parts = sum((operators.bare_of(call[at]) for at in range(len(call.args))), call.on())
    return call.on(parts.refs, parts.args, call.names)


def is_inherited(method: Any, args: Sequence[Any]) -> bool:
    """Whether a container's method, or a heap function, gets an instance of a subclass. The real
    one would not call that class's overrides, as its replacement would."""
    is_of_heap = getattr(method, "__module__", None) == "_heapq"
    owner = list if is_of_heap else getattr(method, "__objclass__", None)
    if method.__name__.startswith("__"):  # these replacements are written for subclasses
        return False
    return owner in operators.CONTAINERS and not (args and objects.builtin_kind(args[0]) is owner)


def is_assume(function: FunctionType) -> bool:
    """merger's or a test library's. The target's own function of that name means what it says."""
    if function.__name__ != "assume":
        return False
    entry = frames.entry_of(function)
    is_own = entry is not None and frames.site_of(entry).file in frames.own_files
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
        fits = scalars or (function is bytes and all(map(operators.is_plain, args)))
        return function.__name__ if fits else None
    if function in (min, max):
        return function.__name__ if scalars and len(args) > 1 and not call.names else None
    known = owner is math or (isinstance(owner, type) and owner in objects.PRIMITIVE)
    known &= function not in frames.checked and not (
        owner is math and function in frames.replacements
    )
    makes_value = known and function.__name__ not in ("__new__", "__iter__")
    if makes_value and all(map(operators.is_plain, args)):
        if type(function) in native.DESCRIPTORS and (name := operators.operator_of(function, args)):
            return name
        return f"{getattr(owner, '__name__', '')}.{function.__name__}"
    return None


def _construct(call: Call, ref: Ref) -> Any:
    cls = call.function
    new, init = cls.__new__, lookup(cls, "__init__")[0]
    follows_init, plain_init = can_follow(init), type(init) is WrapperDescriptorType
    is_new_known = can_follow(new) or _is_of_named_tuple(new)
    is_new_known |= new in _MAKING_VALUES and cls not in objects.PRIMITIVE
    if is_new_known and (follows_init or plain_init):
        made = invoke(call.held(ref, cls) + call, new)
        journal.pin(call.result(made))
        follows_init &= isinstance(made, cls)
    elif follows_init and any(new is base.__new__ for base in storage.TAGS):
        made = perform(call.on(), "make", lambda: new(cls), ())
    elif _only_stores_arguments(call) and (follows_init or plain_init):
        maker = (lambda *args: new(cls, *args[: call.positional])) if follows_init else call.real
        if cls is OSError and len(call.args) > 1:  # the error number picks a subclass
            journal.pin(call[0], exactly=True)
        made = perform(call, "make", maker, _slots(len(call.args)))
    elif new is object.__new__ and (follows_init or (plain_init and not call.args)):
        made = perform(call.on(), "make", lambda: new(cls), ())
    elif cls is partial and call.args and type(call.args[0]) is not partial:
        return perform(call, "make", call.real, (*_slots(call.positional), *call.names))
    else:
        return call.natively()
    if follows_init:
        follow(call.result(made) + call, init, into=None)
    return made


def _slots(count: int) -> tuple[str, ...]:
    return tuple(f"argument {index}" for index in range(count))


def _only_stores_arguments(call: Call) -> bool:
    """Whether it makes an exception, without looking into what it is given."""
    cls = call.function
    if issubclass(cls, BaseExceptionGroup) or not issubclass(cls, BaseException):
        return False
    is_builtin = type(lookup(cls, "__init__")[0]) is WrapperDescriptorType
    return not (is_builtin and issubclass(cls, UnicodeError | SyntaxError) and len(call.args) > 1)


def _is_of_named_tuple(function: Any) -> bool:
    is_function = type(function) is FunctionType
    return is_function and str(function.__globals__.get("__name__")).startswith("namedtuple_")


def _fields_given(call: Call) -> Operation | None:
    """On the value of each field, for a named tuple's `__new__`, unless the call does not fit."""
    code, defaults = call.function.__code__, call.function.__defaults__ or ()
    fields = code.co_varnames[1 : code.co_argcount]
    names = [*fields[: call.positional - 1], *call.names]
    if not call.positional or len(set(names)) != len(call.args) - 1 or set(names) - set(fields):
        return None
    given = dict(zip(reversed(fields), map(call.constants, reversed(defaults)), strict=False))
    given |= {name: call[index] for index, name in enumerate(names, 1)}
    if len(given) != len(fields):
        return None
    journal.pin(call[0])
    return sum((given[name] for name in fields), call.on())


def _filled(cls: type[tuple[Any, ...]], *items: Any) -> tuple[Any, ...]:
    return tuple.__new__(cls, items)


def _unwrapped(call: Call, ref: Ref) -> Any:
    """Calls the function in a `functools.partial`, whose slots hold what it was made with."""
    made, count = call.function, call.positional
    first, *slots = (("slot", ref, slot) for slot in _slots(1 + len(made.args)))
    named = {name: call.held(("slot", ref, name), value) for name, value in made.keywords.items()}
    named |= {name: call[index] for index, name in enumerate(call.names, count)}
    every = sum(named.values(), call.on(slots, made.args) + call[:count])
    return invoke(call.on(every.refs, every.args, list(named)), made.func, first)
