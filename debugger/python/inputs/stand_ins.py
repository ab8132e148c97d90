"""Makes a class for a protocol or an abstract class that nothing implements, and for a value of
which only its use is known. The results of its methods are inputs."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from merger.debugger.python.inputs import callables, hints
from merger.debugger.python.inputs.exports import function_of, is_protocol
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import Scope, Unmade
from merger.debugger.python.inputs.making import Making, remedy
from merger.debugger.python.prelude import function_makers
from merger.debugger.python.tracer.reach import annotations_of

_OF_PROTOCOLS = ("__init__", "__subclasshook__", "__class_getitem__", "__init_subclass__")
_USUAL_RESULTS: dict[str, Any] = {
    **dict.fromkeys(("__bool__", "__contains__", "__lt__", "__le__", "__gt__", "__ge__"), bool),
    **dict.fromkeys(("__setitem__", "__delitem__", "__exit__"), None),
    "__len__": int,
}


class Method(NamedTuple):
    result: Any
    is_async: bool = False
    is_property: bool = False


def is_stand_in(cls: type) -> bool:
    return "_stand_in_" in vars(cls)


def members_of(cls: type) -> set[str]:
    """Those that a protocol asks for."""
    bases = [base for base in cls.__mro__ if base.__module__ not in ("builtins", "typing")]
    names = {name for base in bases for name in (*vars(base), *annotations_of(base))}
    public = (n for n in names if not n.startswith("_") or function_of(getattr(cls, n, None)))
    return set(public).difference(_OF_PROTOCOLS, ("__annotate__", "__annotate_func__"))


def for_abstract(shapes: Making, cls: Any, scope: Scope) -> tuple[type, list[Any]]:
    """A protocol's stand-in is no subclass of it, and has fields for its properties."""
    base, fields, methods = None if is_protocol(cls) else cls, dict[str, Any](), {}
    declared = hints.declared(cls, shapes.space)
    for name in sorted(cls.__abstractmethods__ if base else members_of(cls)):
        member = inspect.getattr_static(cls, name, None)
        if function := function_of(member):
            stated = annotations_of(function).get("return", _USUAL_RESULTS.get(name, Any))
            result = Written(stated, {cls.__name__: cls} | hints.space_of(function))
            if isinstance(member, property) and not base:
                fields[name] = result
            else:
                is_async = inspect.iscoroutinefunction(function)
                methods[name] = Method(result, is_async, isinstance(member, property))
        elif name in declared:
            fields[name] = declared[name]
    return made(shapes, cls.__name__, base, fields, methods, scope)


def made(
    shapes: Making,
    name: str,
    base: type | None,
    fields: Mapping[str, Any],
    methods: Mapping[str, Method],
    scope: Scope,
) -> tuple[type, list[Any]]:
    """The class, and the state of its methods."""
    home, state, written = list[type](), list[Any](), {}
    space: dict[str, Any] = {"__module__": function_makers.__name__, "__annotations__": {**fields}}
    for each, (result, is_async, is_property) in methods.items():
        stated = result if isinstance(result, Written) else Written(result, scope.space)
        inner = Scope(stated.space, scope.variables, f"{name}.{each}")
        results = callables.results(
            shapes, stated.annotation, inner, is_async, is_size=each == "__len__"
        )
        state.append(calls := list[Any]())
        function = function_makers.method(each, results, calls, home)
        space[each] = property(function) if is_property else function
        written[each] = property if is_property else None, results.wrapper
    space["_stand_in_"] = base, written
    try:
        home.append(type(base or object)(f"Some{name}", (base,) if base else (), space))
    except Exception as error:
        assert base
        raise Unmade(f"{name} cannot be subclassed ({error}); {remedy(base)}") from None
    return home[0], state
