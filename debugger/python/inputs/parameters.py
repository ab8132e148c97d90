"""Turns a signature into makers of arguments."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
import string
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from merger.debugger.python.contracts import constraints
from merger.debugger.python.inputs import fields, hints, input_shapes
from merger.debugger.python.inputs.annotations import Shapes
from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.inputs.guesses import Guess
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import Refused, Scope, Shape, Unmade, evaluated
from merger.debugger.python.prelude import instances, makers
from merger.debugger.python.tracer.doubts import Basis
from merger.debugger.python.tracer.literals import is_literal
from merger.debugger.python.tracer.reach import definitions_of, signature_of

_OMIT = makers.constant(makers.OMITTED)
_WITH_FIXED_ARGUMENTS = UnicodeError, SyntaxError, BaseExceptionGroup
_CONVERTED = str, bytes, int, float, list, tuple, dict, set, frozenset, bytearray
NOT_DRAWN = Shape(makers.constant(None))
SCALARS = (NoneType, bool, int, float, str, bytes)
ShapeOf = Callable[[inspect.Parameter, Scope], Shape | None]
"""Gives the shape of a parameter that is no ordinary input, or None to leave it at its default."""


@dataclass
class Parameters:
    positional: dict[str, Shape] = field(default_factory=dict)
    keywords: dict[str, Shape] = field(default_factory=dict)
    optional: dict[str, makers.Maker] = field(default_factory=dict)
    """The keywords that a call may leave out."""
    rest: makers.Maker | None = None
    more: makers.Maker | None = None
    gaps: list[str] = field(default_factory=list)

    def makers(self) -> tuple[Any, ...]:
        """For `makers.arguments`."""
        named = [(name, shape.make) for name, shape in self.keywords.items()]
        named += self.optional.items()
        named += (("", makers.with_gap(reason, _OMIT)) for reason in self.gaps)
        return [shape.make for shape in self.positional.values()], named, self.rest, self.more

    def plain(self, within: tuple[type, ...] = ()) -> tuple[list[Any], dict[str, Any]]:
        given = [shape.plain(within) for shape in self.positional.values()]
        return given, {name: shape.plain(within) for name, shape in self.keywords.items()}

    def without(self, names: Collection[str]) -> Parameters:
        """With None for the parameters that nothing looks at during the call."""

        def kept(shapes: dict[str, Shape]) -> dict[str, Shape]:
            return {n: NOT_DRAWN if n in names and not s.eager else s for n, s in shapes.items()}

        positional, keywords = kept(self.positional), kept(self.keywords)
        return dataclasses.replace(self, positional=positional, keywords=keywords)

    def restored(
        self, drawn: Parameters, given: list[Any], named: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """Describes arguments that were `drawn`, with a plain value for each that was not."""
        given, named = list(given), dict(named)
        for at, (name, shape) in enumerate(self.positional.items()):
            if drawn.positional[name] is NOT_DRAWN:
                given[at] = shape.plain(())
        for name, shape in self.keywords.items():
            if drawn.keywords[name] is NOT_DRAWN:
                named[name] = shape.plain(())
        return given, named


class Signature:
    """`written` has annotations that take the place of the function's own."""

    def __init__(
        self, shapes: Shapes, function: Any, label: str, written: Mapping[str, Written] = {}
    ) -> None:
        self._shapes, self._function, self._written = shapes, function, written
        try:
            self.listed = [*signature_of(function).parameters.values()]
        except (TypeError, ValueError):
            raise Refused(f"{label} has no signature; wrap it in a Python function") from None
        self._definitions = definitions_of(shapes.reach.sources, function_of(function))
        self.failed = "self"
        """The parameter that an `Unmade` is about."""

    def parameters(self, scope: Scope, first: int, given: Mapping[str, ShapeOf] = {}) -> Parameters:
        result, by_name = Parameters(), False
        has_rest = any(p.kind is p.VAR_POSITIONAL and self.is_used(p) for p in self.listed)
        for parameter in self.listed[first:]:
            name, kind = parameter.name, parameter.kind
            self.failed = name
            inner = scope._replace(subject=f"`{name}`")
            by_position = kind is parameter.POSITIONAL_ONLY
            if kind is parameter.VAR_KEYWORD:
                result.more = self._more(parameter, inner, result)
            elif kind is parameter.VAR_POSITIONAL or (by_name and by_position):
                if by_name and self.is_used(parameter):
                    reason = "a parameter before it was not"
                    result.gaps.append(f"`{name}` was not passed, since {reason}")
                elif has_rest and not by_name:
                    item = self._item(parameter, inner)
                    result.rest = makers.sequence(list, item, self._shapes.limit)
            elif (shape := self._shape_of(parameter, inner, result, given)) is None:
                by_name = True
            elif not self._can_write(parameter.default) and name not in self._written:
                if kind is parameter.KEYWORD_ONLY or not (has_rest or by_position):
                    result.optional[name], by_name = makers.one_of([_OMIT, shape.make]), True
                else:
                    result.positional[name] = shape
                    result.gaps.append(f"`{name}` was not left to its default")
            elif by_name or kind is parameter.KEYWORD_ONLY:
                result.keywords[name] = shape
            else:
                result.positional[name] = shape
        return result

    def is_untyped(self, first: int) -> bool:
        listed = self.listed[first:] if self._definitions else ()
        return any(each.annotation is each.empty for each in listed)

    def _shape_of(
        self,
        parameter: inspect.Parameter,
        scope: Scope,
        result: Parameters,
        given: Mapping[str, ShapeOf],
    ) -> Shape | None:
        """None leaves a parameter at its default."""
        shapes, name, default = self._shapes, parameter.name, parameter.default
        if name in given:
            return given[name](parameter, scope)
        if name in getattr(self._function, "concrete_args", ()):
            return shapes.constant(self._function.concrete_args[name])
        if name in getattr(self._function, "symbolic_args", ()):
            return shapes.of(hints.type_of(self._function.symbolic_args[name]), scope)
        try:
            if default is not parameter.empty and self._is_left_alone(parameter):
                raise Unmade("it has no annotation")
            shape = self._shape(parameter, scope)
        except Unmade as cause:
            if default is parameter.empty:
                return self._in_place_of(parameter, scope, cause)
            if self.is_used(parameter):
                result.gaps.append(f"`{name}` was left to its default, since {cause}")
            return None
        if name in getattr(self._function, "keywords", ()):  # of a `partial`
            other = instances.supposing(f"a caller overrides `{name}`", shape.make)
            result.optional[name] = instances.chosen(instances.supposition(), other, _OMIT)
            return None
        return self._with_known_values(parameter, shape, scope)

    def _is_left_alone(self, parameter: inspect.Parameter) -> bool:
        """Whether nothing says what else it could be than its default."""
        if parameter.annotation is not parameter.empty or parameter.name in self._written:
            return False
        if not self._definitions:
            is_generated = fields.is_generated(function_of(self._function))
            return not (is_generated and is_literal(parameter.default))
        return not (self.is_used(parameter) or is_literal(parameter.default))

    def _with_known_values(self, parameter: inspect.Parameter, shape: Shape, scope: Scope) -> Shape:
        """A text that is known to be meant comes first, since few others may get far."""
        default, known = parameter.default, list[Any]()
        fits = type(default) not in SCALARS or input_shapes.accepts(shape.kind, (type(default),))
        if not fits or (type(default) in (str, bytes) and len(default) > 1):
            known.append(default)
        elif shape.eager and default is not parameter.empty and is_literal(default):
            stated = evaluated(parameter.annotation, scope)
            known += [default] * constraints.rejects(stated, default)
        if parameter.annotation is parameter.empty and self._definitions:
            texts = self._shapes.evidence.texts_for(function_of(self._function), parameter.name)
            fitting = (each for each in texts if input_shapes.accepts(shape.kind, (type(each),)))
            known += (each for each in fitting if each not in known)
        if not known:
            return shape
        whole = input_shapes.either([*map(self._shapes.constant, known), shape])
        return whole._replace(kind=shape.kind) if fits else whole

    def _in_place_of(self, parameter: inspect.Parameter, scope: Scope, cause: Unmade) -> Shape:
        """For a type that cannot be made: what the code uses of it. No failure on that is a
        finding, but the rest of the function gets checked."""
        if not self.is_used(parameter):
            return self._shapes.constant(None)
        if not self._definitions:
            raise cause
        used = self._shapes.evidence.used(function_of(self._function), parameter)
        shape = self._shapes.of(Guess(used.options, None, Basis.INVENTED), scope)
        reason = f"{scope.subject} was only a stand-in, since {cause}"
        return shape._replace(make=makers.with_gap(reason, shape.make), eager=True)

    def _shape(self, parameter: inspect.Parameter, scope: Scope) -> Shape:
        written = self._written.get(parameter.name, Written(parameter.annotation, scope.space))
        function = function_of(self._function)
        if not (found := self._shapes.evidence.type_of(function, parameter, written)):
            raise Unmade("it has no annotation")
        return self._shapes.of(found, scope)

    def _item(self, parameter: inspect.Parameter, scope: Scope) -> makers.Maker:
        """For `*args` and `**kwargs`."""
        try:
            return self._shape(parameter, scope).make
        except Unmade as cause:
            return makers.left_out(f"{scope.subject} was left empty, since {cause}")

    def _can_write(self, default: Any) -> bool:
        return default is inspect.Parameter.empty or is_literal(default)

    def _mentions(self, name: str) -> list[tuple[ast.AST, ast.AST]]:
        """Each with its parent's parent too."""
        return [
            (parent := source.parents[node], source.parents[parent])
            for source, definition in self._definitions
            for node in _names_in(definition)
            if node.id in (name, "locals")
        ]

    def is_used(self, parameter: inspect.Parameter) -> bool:
        return not self._definitions or bool(self._mentions(parameter.name))

    def _more(self, parameter: inspect.Parameter, scope: Scope, result: Parameters) -> Any:
        """The keys that the code looks up are all that matter, unless it does more than that."""
        if not self.is_used(parameter):
            return None
        if typing.get_origin(stated := evaluated(parameter.annotation, scope)) is typing.Unpack:
            return self._shapes.of(typing.get_args(stated)[0], scope).make
        keys = [_key_in(*mention) for mention in self._mentions(parameter.name)]
        taken = {each.name for each in self.listed}
        others = []
        if None in keys or not keys:
            others = [name for name in string.ascii_lowercase if name not in {*taken, *keys}]
            result.gaps.append(f"only some names were tried for `**{parameter.name}`")
        looked_up = [key for key in dict.fromkeys(keys) if key is not None and key not in taken]
        value = self._item(parameter, scope)
        return instances.keywords(looked_up, others[: self._shapes.limit], value, scope.subject)


@functools.cache
def _names_in(definition: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(definition) if isinstance(node, ast.Name)]


def _key_in(parent: ast.AST, grandparent: ast.AST) -> str | None:
    match parent, grandparent:
        case ast.Subscript(_, ast.Constant(str(key))), _:
            return key
        case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()]), _:
            return key
        case ast.Attribute(attr=method), ast.Call(args=[ast.Constant(str(key)), *_]):
            return key if method in ("get", "pop", "setdefault") else None
    return None


def _exception(*args: object) -> None:
    """The signature of a builtin exception."""


def _converting(value: Any, /) -> None:
    """The signature of a builtin type's subclass."""


def constructor_of(shapes: Shapes, cls: Any) -> tuple[Signature, int]:
    """With the number of its parameters that the call of the class fills in."""
    init, label = cls.__init__, f"{cls.__name__}()"
    if fields.is_generated(init) and hasattr(cls, "__dataclass_fields__"):
        return Signature(shapes, init, label, hints.annotated(cls, shapes.space)), 1
    if hasattr(cls, "__attrs_attrs__") and fields.is_generated(init):
        untyped = (each for each in cls.__attrs_attrs__ if each.type is None)
        written = {a.alias: Written(_type_of_attribute(shapes, cls, a), {}) for a in untyped}
        return Signature(shapes, init, label, written), 1
    for function in init, cls.__new__:
        if function_of(function) and not hasattr(cls, "__signature__"):
            return Signature(shapes, function, label), 1
    if issubclass(cls, BaseException) and not issubclass(cls, _WITH_FIXED_ARGUMENTS):
        return Signature(shapes, _exception, label), 0
    if base := next((each for each in _CONVERTED if issubclass(cls, each)), None):
        stated = (
            each for each in getattr(cls, "__orig_bases__", ()) if typing.get_origin(each) is base
        )
        written = {"value": Written(next(stated, base), hints.space_of(cls))}
        return Signature(shapes, _converting, label, written), 0
    return Signature(shapes, cls if hasattr(cls, "__signature__") else lambda: None, label), 0


def _type_of_attribute(shapes: Shapes, cls: type, attribute: Any) -> Any:
    """For one of attrs that has no annotation."""
    if stated := getattr(attribute.validator, "type", None):
        return typing.Union[stated] if isinstance(stated, tuple) else stated  # noqa: UP007
    if type(attribute.default) in SCALARS[1:]:
        return type(attribute.default)
    return shapes.evidence.of_field(cls, attribute.name)
