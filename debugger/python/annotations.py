"""Turns annotations into makers of inputs."""

from __future__ import annotations

import enum
import inspect
import sys
import types
import typing
from collections import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from debugger.python import fields, primitives
from debugger.python.fields import Written
from debugger.python.literals import Display, Instance, Unwritable, Writer, describe
from debugger.python.prelude import makers

_UNIONS = (typing.Union, types.UnionType)
_WRAPPERS = (typing.Annotated, typing.Final, typing.Required, typing.NotRequired)
_STANDS_FOR: dict[Any, Any] = {
    **dict.fromkeys((Any, object, abc.Hashable, typing.SupportsInt, typing.SupportsIndex), int),
    **dict.fromkeys((abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection), list),
    **dict.fromkeys((abc.Container, abc.Reversible, abc.Sized), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
    typing.SupportsFloat: float,
    typing.LiteralString: str,
}
_SCALARS: dict[type, makers.Maker] = {
    int: primitives.draw_int,
    bool: primitives.draw_bool,
    float: primitives.draw_float,
}


class Refused(Exception):
    """The target cannot be called. The message names the cause and the remedy."""


class _Unmade(Exception):
    """A `Refused` that has yet to be told which parameter it is about."""


class Shape(NamedTuple):
    """`plain` describes a value for a field that is never read, given the enclosing classes."""

    make: makers.Maker
    plain: Callable[[tuple[type, ...]], Any] = lambda within: None


class Scope(NamedTuple):
    space: dict[str, Any]
    variables: Mapping[Any, Shape]
    """What type variables, and `Self`, stand for."""


class Parameters(NamedTuple):
    positional: list[Shape]
    keywords: dict[str, Shape]

    def makers(self) -> tuple[list[makers.Maker], makers.Named]:
        named = [(name, shape.make) for name, shape in self.keywords.items()]
        return [shape.make for shape in self.positional], named


def _spelled(annotation: Any) -> str:
    return annotation.__qualname__ if isinstance(annotation, type) else repr(annotation)


def _empty(make: makers.Maker, kind: type) -> Shape:
    return Shape(make, lambda _: Display(kind, []))


def _either(options: Sequence[Shape]) -> Shape:
    return Shape(makers.one_of([option.make for option in options]), options[0].plain)


class Shapes:
    """The makers for one entry. They share a limit on the number of objects."""

    def __init__(self, space: dict[str, Any], limit: int, factories: Mapping[str, Any]) -> None:
        self._space, self._limit, self._factories = space, limit, factories
        self._count = [0]
        self._classes: dict[Any, Shape] = {}
        self._open: dict[Any, list[makers.Maker]] = {}
        self._building: set[str] = set()

    def parameters(self, function: Any, label: str, owner: type | None = None) -> Parameters:
        """With an `owner`, the first parameter is an instance of it."""
        try:
            listed = [*inspect.signature(function).parameters.values()]
        except (TypeError, ValueError):
            raise Refused(f"{label} has no signature; wrap it in a Python function") from None
        result = Parameters([], {})
        scope, name, skipped = Scope(fields.space_of(function), {}), "self", False
        try:
            if owner:
                result.positional.append(self.of(owner, scope))
                space = {owner.__name__: owner} | scope.space
                scope = Scope(space, {typing.Self: result.positional[0]})
            for parameter in listed[bool(owner) :]:
                name, kind = parameter.name, parameter.kind
                if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    continue
                shape = self._parameter(function, parameter, scope)
                if shape is None or (skipped and kind is parameter.POSITIONAL_ONLY):
                    skipped = True
                elif skipped or kind is parameter.KEYWORD_ONLY:
                    result.keywords[name] = shape
                else:
                    result.positional.append(shape)
        except _Unmade as cause:
            raise Refused(f"cannot make the parameter `{name}` of {label}: {cause}") from None
        return result

    def _parameter(self, function: Any, parameter: inspect.Parameter, scope: Scope) -> Shape | None:
        """None leaves a parameter at its default, such as a function or a sentinel."""
        if parameter.name in getattr(function, "concrete_args", ()):
            return self._constant(function.concrete_args[parameter.name])
        if parameter.name in getattr(function, "symbolic_args", ()):
            return self.of(fields.type_of(function.symbolic_args[parameter.name]), scope)
        if parameter.annotation is parameter.empty and parameter.default is not parameter.empty:
            try:
                describe(parameter.default, {})
            except (Unwritable, RecursionError):
                return None
        return self.of(fields.annotation_of(parameter), scope)

    def _constant(self, value: Any) -> Shape:
        try:
            described = describe(value, {})
            Writer(self._space, [described]).expression(described)
        except Unwritable as error:
            raise _Unmade(f"a value of type {error} cannot be written; use a literal") from None
        return Shape(makers.constant(value), lambda _: described)

    def of(self, annotation: Any, scope: Scope) -> Shape:
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            return self._knot(annotation, lambda: self.of(_evaluated(annotation, scope), scope))
        origin: Any = typing.get_origin(annotation) or annotation
        given = typing.get_args(annotation)
        if not issubclass(type(origin), abc.Hashable):
            raise _Unmade(f"{annotation!r} is not a type; correct the annotation")
        if origin in scope.variables:
            return scope.variables[origin]
        if origin is None or origin is types.NoneType:
            return self._constant(None)
        if origin in _WRAPPERS:
            return self.of(given[0] if given else int, scope)
        if origin in _UNIONS:
            shape = _either([self.of(each, scope) for each in given if each is not types.NoneType])
            return Shape(makers.optional(shape.make)) if types.NoneType in given else shape
        if origin is typing.Literal:
            return _either([self._constant(value) for value in given])
        if isinstance(origin, typing.TypeVar):
            options = origin.__constraints__ or [origin.__bound__ or int]
            return _either([self.of(option, scope) for option in options])
        if isinstance(origin, typing.NewType):
            return self._by_factory(origin) or self.of(origin.__supertype__, scope)
        if type(origin).__name__ == "TypeAliasType":
            inner = self._bound(origin.__type_params__, given, scope)
            return self._knot(origin, lambda: self.of(origin.__value__, inner))
        origin = _STANDS_FOR.get(origin, origin)
        if not isinstance(origin, type):
            raise _Unmade(f"{annotation!r} is not a type that can be made; use a concrete type")
        return (
            self._by_factory(origin)
            or self._builtin(origin, annotation, scope)
            or self._class(origin, given, scope)
        )

    def _knot(self, key: Any, work: Callable[[], Shape]) -> Shape:
        """Lets a type mention itself."""
        if key in self._open:
            return Shape(makers.recursive(self._open[key], self._count, self._limit))
        finished = self._open[key] = []
        shape = work()
        finished.append(shape.make)
        del self._open[key]
        return shape

    def _bound(self, variables: Sequence[Any], given: Sequence[Any], scope: Scope) -> Scope:
        shapes = [self.of(each, scope) for each in given]
        return Scope(scope.space, dict(zip(variables, shapes, strict=False)))

    def _builtin(self, kind: Any, annotation: Any, scope: Scope) -> Shape | None:
        given, limit = typing.get_args(annotation), self._limit
        first, second = (*given, int, int)[:2]
        if kind in _SCALARS:
            return Shape(_SCALARS[kind], lambda _: kind())
        if kind in (str, bytes):
            return Shape(makers.text(limit, kind is bytes), lambda _: kind())
        if kind is tuple and second is not ... and hasattr(annotation, "__args__"):
            return _tuple(tuple, [self.of(each, scope) for each in given])
        if kind in (list, tuple):
            return _empty(makers.sequence(kind, self.of(first, scope).make, limit), kind)
        if kind in (set, frozenset):
            return _empty(makers.distinct(kind, self._key(first, scope), limit), kind)
        if kind is dict:
            key, value = self._key(first, scope), self.of(second, scope).make
            if (spelled := _evaluated(first, scope) if isinstance(first, str) else first) in (
                str,
                bytes,
            ):
                return _empty(makers.text_mapping(spelled, value, limit), kind)
            return _empty(makers.mapping(key, value, limit), kind)
        if kind is abc.Callable:
            return Shape(makers.function(self.of(second, scope).make))
        if kind is abc.Iterator:
            items = makers.sequence(list, self.of(first, scope).make, limit)
            return Shape(makers.built(iter, [items], []))
        return None

    def _key(self, annotation: Any, scope: Scope) -> makers.Maker:
        kind = _evaluated(annotation, scope) if isinstance(annotation, str) else annotation
        kind = typing.get_origin(kind) or kind
        if isinstance(kind, type) and not issubclass(kind, abc.Hashable):
            raise _Unmade(f"{_spelled(kind)} cannot be hashed; use another type for the keys")
        return self.of(annotation, scope).make

    def _by_factory(self, cls: Any) -> Shape | None:
        """Inside its own factory's parameters, a class is made as if it had none."""
        name = next((n for n in (cls.__qualname__, cls.__name__) if n in self._factories), None)
        if name is None or name in self._building:
            return None
        factory = self._factories[name]
        self._building.add(name)
        inputs = self.parameters(factory, f"the factory for {name}")
        self._building.remove(name)
        return Shape(makers.built(factory, *inputs.makers()))

    def _class(self, cls: Any, given: Sequence[Any], scope: Scope) -> Shape:
        remedy = f"give a factory for {cls.__name__}"
        try:
            Writer(self._space, []).name(cls)
        except Unwritable:
            raise _Unmade(f"{_spelled(cls)} cannot be reached by name; {remedy}") from None
        if issubclass(cls, enum.Enum) and list(cls):
            return _either([self._constant(member) for member in cls])
        if typing.is_typeddict(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
            return self._knot(cls, lambda: self._record(cls, self._inside(cls, given, scope)))
        foreign = cls.__module__ != self._space["__name__"]
        if foreign and cls.__module__.partition(".")[0] in sys.stdlib_module_names:
            raise _Unmade(f"there is no model of {_spelled(cls)}; {remedy}")
        if inspect.isabstract(cls) or getattr(cls, "_is_protocol", False):
            if not cls.__subclasses__():
                raise _Unmade(f"{_spelled(cls)} is abstract and has no subclass; {remedy}")
            return _either([self.of(each, scope) for each in cls.__subclasses__()])
        if not all(base.__flags__ & 1 << 9 for base in cls.__mro__[:-1]) or not _is_blank(cls):
            raise _Unmade(f"{_spelled(cls)} has state that is not in its fields; {remedy}")
        key = (
            cls,
            *(
                id(scope.variables.get(each)) if isinstance(each, typing.TypeVar) else repr(each)
                for each in given
            ),
        )
        return self._classes.get(key) or self._object(key, cls, self._inside(cls, given, scope))

    def _inside(self, cls: Any, given: Sequence[Any], scope: Scope) -> Scope:
        return self._bound(getattr(cls, "__parameters__", ()), given, scope)

    def _fields(self, cls: type, written: Mapping[str, Written], scope: Scope) -> dict[str, Shape]:
        shapes = {}
        outer, self._open = (
            self._open,
            {key: v for key, v in self._open.items() if not isinstance(key, str)},
        )
        for name, (annotation, space) in written.items():
            try:
                shapes[name] = self.of(annotation, Scope(space, scope.variables))
            except _Unmade as cause:
                raise _Unmade(f"in the field {cls.__name__}.{name}, {cause}") from None
        self._open = outer
        return shapes

    def _record(self, cls: Any, scope: Scope) -> Shape:
        written = fields.declared(cls, self._space)
        if issubclass(cls, tuple):
            written = {name: written.get(name, Written(int, {})) for name in cls._fields}
            return _tuple(cls, [*self._fields(cls, written, scope).values()])
        shapes = self._fields(cls, written, scope)
        needed = {name: shape for name, shape in shapes.items() if _is_required(cls, name)}
        others = [(name, shape.make) for name, shape in shapes.items() if name not in needed]

        def plain(within: tuple[type, ...]) -> Display:
            pairs = [(name, shape.plain(within)) for name, shape in needed.items()]
            return Display(dict, [part for pair in pairs for part in pair])

        return Shape(makers.typed_dict([(n, s.make) for n, s in needed.items()], others), plain)

    def _object(self, key: Any, cls: type, scope: Scope) -> Shape:
        shapes: dict[str, Shape] = {}
        by_name: dict[str, makers.Maker] = {}

        def plain(within: tuple[type, ...] = ()) -> Instance | None:
            if cls in within:
                return None
            return Instance(cls, {name: s.plain((*within, cls)) for name, s in shapes.items()})

        make = makers.lazy_object(cls, by_name, plain, self._count, max(self._limit, 1))
        shape = self._classes[key] = Shape(make, plain)
        scope = Scope(scope.space, {**scope.variables, typing.Self: shape})
        shapes.update(self._fields(cls, fields.fields_of(cls, self._space), scope))
        by_name.update({name: each.make for name, each in shapes.items()})
        return shape


def _tuple(kind: type, parts: list[Shape]) -> Shape:
    make = makers.fixed_tuple(kind, [part.make for part in parts])
    return Shape(make, lambda within: Display(kind, [part.plain(within) for part in parts]))


def _is_blank(cls: type) -> bool:
    """Whether `object.__new__` can make one, which it cannot if a base is written in C."""
    makes = [vars(base)["__new__"] for base in cls.__mro__[:-1] if "__new__" in vars(base)]
    return all(isinstance(each, staticmethod) for each in makes)


def _is_required(cls: Any, name: str) -> bool:
    """A TypedDict cannot see the markers in an annotation that is a string."""
    text = getattr(cls.__annotations__[name], "__forward_arg__", "").partition("[")[0]
    marker = text.rpartition(".")[2]
    return marker == "Required" or (marker != "NotRequired" and name in cls.__required_keys__)


def _evaluated(text: str, scope: Scope) -> Any:
    """The names of `typing` are at hand, since a module may import them for type checkers only."""
    try:
        return eval(text, vars(typing) | scope.space)
    except Exception as error:
        remedy = "make its names available when the module is imported"
        raise _Unmade(f"the annotation {text!r} cannot be read ({error}); {remedy}") from None
