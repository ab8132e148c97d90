"""Turns annotations into makers of inputs."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import inspect
import sys
import types
import typing
from abc import abstractmethod
from collections import abc
from collections.abc import Mapping, Sequence
from typing import Any

from merger.debugger.python.inputs import (
    callables,
    constrained,
    guessing,
    hints,
    library_types,
    names,
)
from merger.debugger.python.inputs.guesses import Duck, Guess, Keyed
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import ANY, Scope, Shape, Unmade, either, evaluated
from merger.debugger.python.inputs.making import Making, descendants, remedy
from merger.debugger.python.prelude import function_makers, instances, makers
from merger.debugger.python.tracer import library, literals, primitives
from merger.debugger.python.tracer.literals import Display
from merger.debugger.python.tracer.reach import annotations_of

_UNIONS = (typing.Union, types.UnionType)
_ANYTHING = (Any, object, abc.Hashable)
_WRAPPERS = ("Final", "Required", "NotRequired", "ReadOnly", "ClassVar")
_NARROWING = ("TypeGuard", "TypeIs")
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


def elsewhere(annotation: Any, is_needed: bool) -> makers.Maker | None:
    """A native search replaces this, to make the types that Hypothesis knows. It is asked first,
    and again with `is_needed` if there is no other way."""
    return None


class Shapes(Making):
    """A value of a second type is drawn only if the code in `reach` can tell. Objects and
    annotations contain each other, so `instances.ObjectShapes` completes this class."""

    @abstractmethod
    def by_factory(self, cls: Any) -> Shape | None: ...

    @abstractmethod
    def family(self, cls: type, given: Sequence[Any], scope: Scope, method: str) -> Shape: ...

    @abstractmethod
    def duck(self, duck: Duck, scope: Scope) -> Shape: ...

    def of(self, annotation: Any, scope: Scope) -> Shape:
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            return self.recursive(annotation, lambda: self.of(evaluated(annotation, scope), scope))
        if isinstance(annotation, Written):
            return self.of(annotation.annotation, scope._replace(space=annotation.space))
        if isinstance(annotation, Guess):
            return guessing.guessed(self, annotation, scope)
        if isinstance(annotation, Duck):
            return self.duck(annotation, scope)
        if isinstance(annotation, Keyed):
            both = annotation.required, annotation.optional
            return _keyed(dict, *({k: self.of(v, scope) for k, v in it.items()} for it in both))
        if names.is_unread(annotation):
            raise Unmade(annotation.reason)
        try:
            make = elsewhere(annotation, False)
            return Shape(make, eager=True) if make else self._stated(annotation, scope)
        except Unmade:
            if make := elsewhere(annotation, True):
                return Shape(make, eager=True)
            raise

    def _stated(self, annotation: Any, scope: Scope) -> Shape:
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
            return guessing.anything(self, scope, instances.Unknown)
        if origin is typing.Annotated:
            return constrained.shape_of(self, given[0], given[1:], scope)
        form = getattr(origin, "_name", "") if not isinstance(origin, type) else ""
        if form in _WRAPPERS or form in _NARROWING:
            return self.of(bool if form in _NARROWING else (*given, Any)[0], scope)
        if isinstance(origin, typing.ParamSpecArgs | typing.ParamSpecKwargs) or form == "Unpack":
            return guessing.anything(self, scope, instances.Unknown)
        if origin in _UNIONS:
            return self._union(given, scope)
        if origin is typing.Literal:
            return either([self.constant(value) for value in given])
        if isinstance(origin, typing.TypeVar):
            options = origin.__constraints__ or [origin.__bound__] * bool(origin.__bound__)
            if not options:
                return guessing.anything(self, scope, instances.Variable)
            return either([self.of(option, scope) for option in options])
        if isinstance(origin, typing.NewType):
            return self.by_factory(origin) or self.of(origin.__supertype__, scope)
        if type(origin).__name__ == "TypeAliasType":
            inner = self._bound(origin.__type_params__, given, scope)
            return self.recursive(origin, lambda: self.of(origin.__value__, inner))
        cls = _STANDS_FOR.get(origin, origin)
        if not isinstance(cls, type):
            raise Unmade(f"{annotation!r} is not a type that can be made; use a concrete type")
        if made := self.by_factory(cls):
            return made
        if not (usual := self._builtin(cls, annotation, scope)):
            return self._of_library(cls, given, scope) or self._class(cls, given, scope)
        others = (
            self._builtin(each, annotation, scope) or self._of_library(each, given, scope)
            for each in self._also(origin, cls)
        )
        return either([usual, *filter(None, others)])._replace(kind=usual.kind)

    def _union(self, given: Sequence[Any], scope: Scope) -> Shape:
        """A member that cannot be made is a gap, unless it is the only one."""
        options, failures = list[Shape](), list[Unmade]()
        for each in given:
            try:
                options += [self.of(each, scope)] if each is not types.NoneType else []
            except Unmade as cause:
                failures.append(cause)
        if len(failures) == len(given):
            raise failures[0] if given else Unmade("a union has no members to choose from")
        reasons = (f"only some types were tried for {scope.subject}: {each}" for each in failures)
        shape = either([*options, *(Shape(makers.left_out(reason)) for reason in reasons)])
        if types.NoneType not in given:
            return shape
        return Shape(makers.optional(shape.make), kind=("union", (types.NoneType,), shape.kind))

    def _of_library(self, cls: type, given: Sequence[Any], scope: Scope) -> Shape | None:
        def inner(annotation: Any) -> Shape:
            with self.unshared() if annotation not in given else contextlib.nullcontext():
                return self.of(annotation, scope)

        if cls in self.own_classes:
            return None
        request = library_types.Request(cls, given, inner, scope.subject, self.limit, self.reach)
        if not (shape := library_types.shape_of(request)):
            return None
        library.want(cls.__module__.partition(".")[0].lstrip("_"))
        if cls.__name__ not in library_types.MUTABLE:
            return shape._replace(kind=(cls,))
        return self.shared(shape._replace(kind=(cls, *(inner(each).kind for each in given))))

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

    def _container(self, make: makers.Maker, cls: type, *parts: Shape) -> Shape:
        shape = Shape(make, lambda _: Display(cls, []), (cls, *(part.kind for part in parts)))
        return self.shared(shape) if cls in (list, dict, set) else shape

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
            return self._class_objects(cls, scope)
        if kind is abc.Callable:
            make = function_makers.function(callables.results(self, second, scope))
            return Shape(make, lambda _: literals.Source("lambda *args, **kwargs: None"))
        return None

    def _class_objects(self, base: type, scope: Scope) -> Shape | None:
        """For `type[base]`. Only for one of the target's own are all subclasses known."""
        found = [c for c in self.own_classes if base in c.__mro__ and not inspect.isabstract(c)]
        if base not in self.own_classes and not inspect.isabstract(base):
            self.require_name(base)
            found.insert(0, ValueError if base in (Exception, BaseException) else base)
        options = [
            Shape(makers.named(c), lambda _: literals.Named(found[0]), (type,)) for c in found
        ]
        if options and base not in self.own_classes:
            options.append(
                Shape(makers.left_out(f"only some classes were tried for {scope.subject}"))
            )
        return either(options)._replace(kind=(type,)) if options else None

    def _key(self, annotation: Any, scope: Scope) -> Shape:
        kind = evaluated(annotation, scope)
        kind = typing.get_origin(kind) or kind
        if isinstance(kind, type) and not issubclass(kind, abc.Hashable):
            raise Unmade(f"{kind.__qualname__} cannot be hashed; use another type for the keys")
        shape = self.of(annotation, scope)
        return shape._replace(make=makers.hashable(shape.make)) if shape.kind == ANY else shape

    def _class(self, cls: Any, given: Sequence[Any], scope: Scope, method: str = "") -> Shape:
        if issubclass(cls, enum.Enum):
            return self._members(cls)
        if _is_typed_dict(cls) or _is_plain_named_tuple(cls):
            return self.recursive(cls, lambda: self._record(cls, self._inside(cls, given, scope)))
        foreign = cls.__module__ != self.space["__name__"]
        if foreign and cls.__module__.partition(".")[0] in sys.stdlib_module_names:
            raise Unmade(f"there is no model of {cls.__qualname__}; {remedy(cls)}")
        return self.family(cls, given, scope, method)

    def _members(self, cls: Any) -> Shape:
        """For a `Flag`, these are all combinations. An enum without members is a base of others."""
        found = [member for each in (cls, *descendants(cls)) for member in each]
        if not found:
            raise Unmade(f"{cls.__qualname__} has no members; {remedy(cls)}")
        is_flag = issubclass(cls, enum.Flag) and len(cls) > 0
        if is_flag and len(found) <= _MOST_FLAGS:
            found = [cls(0)]
            for member in cls:
                found += [each | member for each in found]
        options = [self.constant(member) for member in found]
        if is_flag and len(cls) > _MOST_FLAGS:
            options.append(Shape(makers.left_out(f"{cls.__qualname__} has too many combinations")))
        return either(options)

    def _inside(self, cls: Any, given: Sequence[Any], scope: Scope) -> Scope:
        return self._bound(getattr(cls, "__parameters__", ()), given, scope)

    def field(self, cls: type, name: str, written: Written, scope: Scope) -> Shape:
        inner = Scope(written.space, scope.variables, f"{cls.__name__}.{name}")
        return self.of(written.annotation, inner)

    def _fields(self, cls: type, written: Mapping[str, Written], scope: Scope) -> dict[str, Shape]:
        shapes = {}
        for name, each in written.items():
            try:
                with self.apart():
                    shapes[name] = self.field(cls, name, each, scope)
            except Unmade as cause:
                raise Unmade(f"in the field {cls.__name__}.{name}, {cause}") from None
        return shapes

    def _record(self, cls: Any, scope: Scope) -> Shape:
        written = hints.declared(cls, self.space)
        if issubclass(cls, tuple):
            self.require_name(cls)
            missing = (name for name in cls._fields if name not in written)
            written |= {name: Written(self.evidence.of_field(cls, name), {}) for name in missing}
            written = {name: written[name] for name in cls._fields}
            return _tuple(cls, [*self._fields(cls, written, scope).values()])
        shapes = self._fields(cls, written, scope)
        needed = {name: shape for name, shape in shapes.items() if _is_required(cls, name)}
        others = {name: shape for name, shape in shapes.items() if name not in needed}
        return self.shared(_keyed(cls, needed, others))


def _keyed(cls: type, needed: dict[str, Shape], others: dict[str, Shape]) -> Shape:
    def plain(within: tuple[type, ...]) -> Display:
        pairs = [(name, shape.plain(within)) for name, shape in needed.items()]
        return Display(dict, [part for pair in pairs for part in pair])

    make = makers.typed_dict(*([(n, s.make) for n, s in it.items()] for it in (needed, others)))
    return Shape(make, plain, (cls,), any(each.eager for each in needed.values()))


def _is_typed_dict(cls: type) -> bool:
    """That of typing_extensions has another metaclass."""
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def _is_plain_named_tuple(cls: type) -> bool:
    """Whether it is called with its fields."""
    if not (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return False
    return "_fields" in vars(next(base for base in cls.__mro__ if "__new__" in vars(base)))


def _tuple(kind: type, parts: list[Shape]) -> Shape:
    return Shape(
        makers.fixed_tuple(kind, [part.make for part in parts]),
        lambda within: Display(kind, [part.plain(within) for part in parts]),
        (tuple, *(part.kind for part in parts)),
        any(part.eager for part in parts),
    )


def _is_required(cls: Any, name: str) -> bool:
    """A TypedDict cannot see the markers in an annotation that is a string."""
    text = getattr(annotations_of(cls)[name], "__forward_arg__", "").partition("[")[0]
    marker = text.rpartition(".")[2]
    return marker == "Required" or (marker != "NotRequired" and name in cls.__required_keys__)
