"""Turns annotations into makers of inputs."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import inspect
import sys
import types
import typing
from abc import ABC, abstractmethod
from collections import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from merger.debugger.python.inputs import hints, input_shapes
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import ANY, Scope, Shape, Unmade, either, evaluated
from merger.debugger.python.inputs.usage import Guess, Usage
from merger.debugger.python.prelude import instances, makers
from merger.debugger.python.tracer import literals, primitives
from merger.debugger.python.tracer.literals import Display, Unwritable, Writer
from merger.debugger.python.tracer.reach import Reach

_UNIONS = (typing.Union, types.UnionType)
_ANYTHING = (Any, object, abc.Hashable)
_TEXT_METHODS = set(dir(str)).difference(dir(list), dir(dict), dir(int), ["format", "join"])
_WRAPPERS = (typing.Annotated, typing.Final, typing.Required, typing.NotRequired)
_STANDS_FOR: dict[Any, Any] = {
    **dict.fromkeys((typing.SupportsInt, typing.SupportsIndex), int),
    **dict.fromkeys((abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection), list),
    **dict.fromkeys((abc.Container, abc.Reversible, abc.Sized), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
    typing.SupportsFloat: float,
    typing.LiteralString: str,
}
_MOST_FLAGS = 12
"""Each combination of them is a constant that has to be written."""
_SCALARS: dict[type, makers.Maker] = {
    int: primitives.draw_int,
    bool: primitives.draw_bool,
    float: primitives.draw_float,
}


class Shapes(ABC):
    """The makers for one entry. They share a limit on the number of objects.

    A value of a second type, or an alias, is drawn only if the code in `reach` can tell. Objects
    and annotations contain each other, so `instances.ObjectShapes` completes this class.
    """

    def __init__(self, space: dict[str, Any], limit: int, reach: Reach) -> None:
        self.space, self.limit, self.reach = space, limit, reach
        self.count = [0]
        self.own_classes = [
            value
            for source in reach.sources
            for value in vars(source.module).values()
            if isinstance(value, type) and value.__module__ == source.module.__name__
        ]
        self.usage = Usage(reach, self.own_classes)
        self._open: dict[Any, list[makers.Maker]] = {}
        self._shares = reach.tells_aliases
        self._pools: dict[
            input_shapes.Kind, tuple[list[Any], list[makers.Maker], makers.Maker]
        ] = {}
        self._is_other: dict[Any, Any] = {each: instances.supposition() for each in (float, object)}

    @abstractmethod
    def by_factory(self, cls: Any) -> Shape | None: ...

    @abstractmethod
    def family(self, cls: type, given: Sequence[Any], scope: Scope, method: str) -> Shape: ...

    def constant(self, value: Any) -> Shape:
        try:
            described = literals.describe(value, {})
            Writer(self.space, [described]).expression(described)
        except Unwritable as error:
            raise Unmade(f"a value of type {error} cannot be written; use a literal") from None
        return Shape(makers.constant(value), lambda _: described, (type(value),))

    def of(self, annotation: Any, scope: Scope) -> Shape:
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            return self._recursive(annotation, lambda: self.of(evaluated(annotation, scope), scope))
        if isinstance(annotation, Guess):
            return self._guessed(annotation, scope)
        if isinstance(annotation, dataclasses.InitVar):
            return self.of(annotation.type, scope)
        origin: Any = typing.get_origin(annotation) or annotation
        given = typing.get_args(annotation)
        if not issubclass(type(origin), abc.Hashable):
            raise Unmade(f"{annotation!r} is not a type; correct the annotation")
        if origin in scope.variables:
            return scope.variables[origin]
        if origin is None or origin is types.NoneType:
            return self.constant(None)
        if origin in _ANYTHING:
            return self._anything(scope, instances.Unknown)
        if origin in _WRAPPERS:
            return self.of(given[0] if given else Any, scope)
        if origin in _UNIONS:
            shape = either([self.of(each, scope) for each in given if each is not types.NoneType])
            if types.NoneType not in given:
                return shape
            return Shape(makers.optional(shape.make), kind=("union", (types.NoneType,), shape.kind))
        if origin is typing.Literal:
            return either([self.constant(value) for value in given])
        if isinstance(origin, typing.TypeVar):
            options = origin.__constraints__ or [origin.__bound__] * bool(origin.__bound__)
            if not options:
                return self._anything(scope, instances.Variable)
            return either([self.of(option, scope) for option in options])
        if isinstance(origin, typing.NewType):
            return self.by_factory(origin) or self.of(origin.__supertype__, scope)
        if type(origin).__name__ == "TypeAliasType":
            inner = self._bound(origin.__type_params__, given, scope)
            return self._recursive(origin, lambda: self.of(origin.__value__, inner))
        cls = _STANDS_FOR.get(origin, origin)
        if not isinstance(cls, type):
            raise Unmade(f"{annotation!r} is not a type that can be made; use a concrete type")
        if made := self.by_factory(cls):
            return made
        if not (usual := self._builtin(cls, annotation, scope)):
            return self._class(cls, given, scope)
        others = (self._builtin(each, annotation, scope) for each in self._also(origin, cls))
        return either([usual, *filter(None, others)])._replace(kind=usual.kind)

    def _also(self, declared: Any, usual: Any) -> list[type]:
        """The other builtin types that the annotation admits, if the code can tell them."""
        if usual is float:
            return [int] * self.reach.tells_int_from_float
        if usual is int:
            return [bool] * self.reach.tells_apart(int, bool)
        twin: Any = {list: tuple, set: frozenset}.get(usual)
        is_told = twin and issubclass(twin, declared) and self.reach.tells_apart(usual, twin)
        found: list[Any] = [twin] if is_told else []
        return found + [abc.Iterator] * (declared is abc.Iterable)

    def _anything(self, scope: Scope, unknown: type[instances.Variable]) -> Shape:
        options = [int, *[str] * (not _TEXT_METHODS.isdisjoint(self.reach.names))]
        shape = self._recursive(unknown, lambda: self._guessed(Guess(options), scope, unknown))
        return shape._replace(kind=ANY)

    def _guessed(
        self, guess: Guess, scope: Scope, unknown: type[instances.Variable] = instances.Unknown
    ) -> Shape:
        """A class that the code tests for is an option. All other types are one unknown value."""
        tested = [each for test in self.reach.tests for each in test] * (guess.other is object)
        taken = [typing.get_origin(each) or each for each in guess.options]
        options, whole = list[Shape](), None not in tested
        for option in [*guess.options, *(c for c in dict.fromkeys(tested) if c and c not in taken)]:
            whole &= not inspect.isabstract(option) or option in self.own_classes
            try:
                options += [self.of(option, scope)] * (option is not object)
            except Unmade:
                whole = False
        shape = either(options or [self.of(int, scope)])
        make = instances.guessed(scope.subject, shape.make)
        if guess.other is float:
            other = instances.supposing(f"{scope.subject} is a float", primitives.draw_float)
        elif guess.other:
            reason = f"only some types were tried for {scope.subject}; give it a precise annotation"
            other = instances.unknown(unknown, reason) if whole else makers.left_out(reason)
            other = instances.supposing(f"{scope.subject} is of another type", other)
        if guess.other:
            make = instances.chosen(self._is_other[guess.other], other, make)
        return shape._replace(make=make, kind=ANY)

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """For a class's own annotations, in which a string may mean something else."""
        outer = self._open
        self._open = {key: each for key, each in outer.items() if not isinstance(key, str)}
        try:
            yield
        finally:
            self._open = outer

    @contextlib.contextmanager
    def unshared(self) -> Iterator[None]:
        """For containers that no caller holds."""
        shares, self._shares = self._shares, False
        try:
            yield
        finally:
            self._shares = shares

    def _container(self, make: makers.Maker, cls: type, *parts: Shape) -> Shape:
        shape = Shape(make, lambda _: Display(cls, []), (cls, *(part.kind for part in parts)))
        return self._shared(shape) if cls in (list, dict, set) else shape

    def _shared(self, shape: Shape) -> Shape:
        if not self._shares:
            return shape
        kind = shape.kind
        earlier, narrower, _ = self._pools.get(kind, ([], [], None))
        make = makers.shared(shape.make, earlier, narrower)
        if kind not in self._pools:
            narrower += map(makers.named, self._in_variables(kind))
            for other, (_, others, its) in self._pools.items():
                if input_shapes.can_alias(kind, other):
                    narrower.append(its)
                elif input_shapes.can_alias(other, kind):
                    others.append(make)
            self._pools[kind] = earlier, narrower, make
        return shape._replace(make=make)

    def _in_variables(self, kind: input_shapes.Kind) -> Iterator[Any]:
        """The module's public containers that the code uses, and that a caller could pass."""
        module = sys.modules.get(self.space["__name__"])
        declared = hints.annotations_of(module) if module else {}
        for name, value in self.space.items():
            is_used = name in self.reach.names and not name.startswith("_")
            if not (is_used and type(value) is kind[0] and len(value) <= self.limit):
                continue
            with self.unshared(), contextlib.suppress(Unmade):
                stated = self.of(declared.get(name), Scope(self.space, {})).kind
                if stated[0] is kind[0] and not input_shapes.accepts(kind, stated):
                    continue
            if input_shapes.is_of_kind(value, kind):
                yield value

    def _recursive(self, key: Any, work: Callable[[], Shape]) -> Shape:
        """Lets a type mention itself."""
        if key in self._open:
            return Shape(makers.recursive(self._open[key], self.count, self.limit))
        finished = self._open[key] = []
        try:
            shape = work()
        finally:
            del self._open[key]
        finished.append(shape.make)
        return shape

    def _bound(self, variables: Sequence[Any], given: Sequence[Any], scope: Scope) -> Scope:
        shapes = [self.of(each, scope) for each in given]
        return scope._replace(variables=dict(zip(variables, shapes, strict=False)))

    def _builtin(self, kind: Any, annotation: Any, scope: Scope) -> Shape | None:
        given, limit = typing.get_args(annotation), self.limit
        first, second = (*given, Any, Any)[:2]
        if kind in _SCALARS:
            return Shape(_SCALARS[kind], lambda _: kind(), (kind,))
        if kind in (str, bytes):
            return Shape(makers.text(limit, kind is bytes), lambda _: kind(), (kind,))
        is_tuple = typing.get_origin(annotation) is tuple and hasattr(annotation, "__args__")
        if is_tuple and second is not ...:
            return _tuple(tuple, [self.of(each, scope) for each in given])
        if kind in (list, tuple):
            item = self.of(first, scope)
            return self._container(makers.sequence(kind, item.make, limit), kind, item)
        if kind in (set, frozenset):
            key = self._key(first, scope)
            return self._container(makers.distinct(kind, key.make, limit), kind, key)
        if kind is dict:
            key, value = self._key(first, scope), self.of(second, scope)
            make = makers.mapping(key.make, value.make, limit)
            stated = first.options[0] if isinstance(first, Guess) else evaluated(first, scope)
            if stated in (str, bytes):
                make = makers.text_mapping(stated, value.make, limit, make)
            return self._container(make, kind, key, value)
        if kind is type and isinstance(cls := evaluated(first, scope), type) and first is not Any:
            return self._class_objects(cls)
        if kind is abc.Callable:
            return Shape(makers.function(self.of(second, scope).make))
        if kind is abc.Iterator:
            items = makers.sequence(list, self.of(first, scope).make, limit)
            make = makers.built(iter, [items], [])
            return Shape(make, lambda _: literals.Call(iter, None, [""], {}))
        return None

    def _class_objects(self, base: type) -> Shape | None:
        """For `type[base]`, if it is a class of the target's own."""
        if base not in self.own_classes:
            return None
        found = [c for c in self.own_classes if base in c.__mro__ and not inspect.isabstract(c)]
        options = [
            Shape(makers.named(c), lambda _: literals.Named(found[0]), (type,)) for c in found
        ]
        return either(options) if options else None

    def _key(self, annotation: Any, scope: Scope) -> Shape:
        kind = evaluated(annotation, scope)
        kind = typing.get_origin(kind) or kind
        if isinstance(kind, type) and not issubclass(kind, abc.Hashable):
            raise Unmade(f"{kind.__qualname__} cannot be hashed; use another type for the keys")
        shape = self.of(annotation, scope)
        return shape._replace(make=makers.hashable(shape.make)) if shape.kind == ANY else shape

    def _require_name(self, cls: type) -> None:
        try:
            Writer(self.space, []).name(cls)
        except Unwritable:
            raise Unmade(f"{cls.__qualname__} cannot be reached by name; {remedy(cls)}") from None

    def _class(self, cls: Any, given: Sequence[Any], scope: Scope, method: str = "") -> Shape:
        self._require_name(cls)
        if issubclass(cls, enum.Enum) and list(cls):
            return either([self.constant(member) for member in _members(cls)])
        if typing.is_typeddict(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
            return self._recursive(cls, lambda: self._record(cls, self._inside(cls, given, scope)))
        foreign = cls.__module__ != self.space["__name__"]
        if foreign and cls.__module__.partition(".")[0] in sys.stdlib_module_names:
            raise Unmade(f"there is no model of {cls.__qualname__}; {remedy(cls)}")
        return self.family(cls, given, scope, method)

    def _inside(self, cls: Any, given: Sequence[Any], scope: Scope) -> Scope:
        return self._bound(getattr(cls, "__parameters__", ()), given, scope)

    def _field(self, cls: type, name: str, written: Written, scope: Scope) -> Shape:
        inner = Scope(written.space, scope.variables, f"{cls.__name__}.{name}")
        return self.of(written.annotation, inner)

    def _fields(self, cls: type, written: Mapping[str, Written], scope: Scope) -> dict[str, Shape]:
        shapes = {}
        for name, each in written.items():
            try:
                with self.apart():
                    shapes[name] = self._field(cls, name, each, scope)
            except Unmade as cause:
                raise Unmade(f"in the field {cls.__name__}.{name}, {cause}") from None
        return shapes

    def _record(self, cls: Any, scope: Scope) -> Shape:
        written = hints.declared(cls, self.space)
        if issubclass(cls, tuple):
            written = {name: written.get(name, Written(Any, {})) for name in cls._fields}
            return _tuple(cls, [*self._fields(cls, written, scope).values()])
        shapes = self._fields(cls, written, scope)
        needed = {name: shape for name, shape in shapes.items() if _is_required(cls, name)}
        others = [(name, shape.make) for name, shape in shapes.items() if name not in needed]

        def plain(within: tuple[type, ...]) -> Display:
            pairs = [(name, shape.plain(within)) for name, shape in needed.items()]
            return Display(dict, [part for pair in pairs for part in pair])

        make = makers.typed_dict([(n, s.make) for n, s in needed.items()], others)
        return self._shared(Shape(make, plain, (cls,), any(s.eager for s in needed.values())))


def _members(cls: Any) -> list[Any]:
    """For a `Flag`, these are all combinations."""
    members = list(cls)
    if not issubclass(cls, enum.Flag):
        return members
    if len(members) > _MOST_FLAGS:
        raise Unmade(f"{cls.__qualname__} has too many combinations; give a factory for it")
    found = [cls(0)]
    for member in members:
        found += [each | member for each in found]
    return found


def _tuple(kind: type, parts: list[Shape]) -> Shape:
    return Shape(
        makers.fixed_tuple(kind, [part.make for part in parts]),
        lambda within: Display(kind, [part.plain(within) for part in parts]),
        (tuple, *(part.kind for part in parts)),
        any(part.eager for part in parts),
    )


def _is_required(cls: Any, name: str) -> bool:
    """A TypedDict cannot see the markers in an annotation that is a string."""
    text = getattr(hints.annotations_of(cls)[name], "__forward_arg__", "").partition("[")[0]
    marker = text.rpartition(".")[2]
    return marker == "Required" or (marker != "NotRequired" and name in cls.__required_keys__)


def remedy(cls: type) -> str:
    return f"give a factory for {cls.__name__}"
