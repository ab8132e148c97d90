"""Turns a signature into makers of arguments."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import string
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from merger.debugger.python.inputs import fields, hints, input_shapes
from merger.debugger.python.inputs.annotations import Shapes
from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.inputs.input_shapes import Refused, Scope, Shape, Unmade, evaluated
from merger.debugger.python.inputs.usage import Guess
from merger.debugger.python.prelude import instances, makers
from merger.debugger.python.tracer.literals import Unwritable, describe
from merger.debugger.python.tracer.reach import definitions_of

_OMIT = makers.constant(makers.OMITTED)
_WITH_FIXED_ARGUMENTS = UnicodeError, SyntaxError, BaseExceptionGroup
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
            self.listed = [*hints.signature_of(function).parameters.values()]
        except (TypeError, ValueError):
            raise Refused(f"{label} has no signature; wrap it in a Python function") from None
        self._definitions = definitions_of(shapes.reach.sources, function_of(function))
        self.failed = "self"
        """The parameter that an `Unmade` is about."""

    def parameters(self, scope: Scope, first: int, given: Mapping[str, ShapeOf] = {}) -> Parameters:
        result, by_name = Parameters(), False
        has_rest = any(p.kind is p.VAR_POSITIONAL and self._is_used(p) for p in self.listed)
        for parameter in self.listed[first:]:
            name, kind = parameter.name, parameter.kind
            self.failed = name
            inner = scope._replace(subject=f"`{name}`")
            by_position = kind is parameter.POSITIONAL_ONLY
            if kind is parameter.VAR_KEYWORD:
                result.more = self._more(parameter, inner, result)
            elif kind is parameter.VAR_POSITIONAL or (by_name and by_position):
                if by_name and self._is_used(parameter):
                    reason = "a parameter before it was not"
                    result.gaps.append(f"`{name}` was not passed, since {reason}")
                elif has_rest and not by_name:
                    item = self._shape(parameter, inner).make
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
            if parameter.annotation is parameter.empty and not self._can_write(default):
                raise Unmade("it has no annotation")
            shape = self._shape(parameter, scope)
        except Unmade as cause:
            if default is parameter.empty:
                raise
            if self._is_used(parameter):
                result.gaps.append(f"`{name}` was left to its default, since {cause}")
            return None
        if name in getattr(self._function, "keywords", ()):  # of a `partial`
            other = instances.supposing(f"a caller overrides `{name}`", shape.make)
            result.optional[name] = instances.chosen(instances.supposition(), other, _OMIT)
            return None
        is_long = type(default) in (str, bytes) and len(default) > shapes.limit
        fits = type(default) not in SCALARS or input_shapes.accepts(shape.kind, (type(default),))
        if is_long or not fits:
            return input_shapes.either([shapes.constant(default), shape])
        return shape

    def _shape(self, parameter: inspect.Parameter, scope: Scope) -> Shape:
        name, annotation = parameter.name, parameter.annotation
        if name in self._written:
            annotation, space = self._written[name]
            scope = scope._replace(space=space)
        if annotation is not parameter.empty and evaluated(annotation, scope) not in (Any, object):
            return self._shapes.of(annotation, scope)
        if not self._definitions:
            return self._shapes.of(hints.annotation_of(parameter), scope)
        is_open = parameter.default is parameter.empty or not self._can_write(parameter.default)
        default = ... if is_open else hints.type_of(parameter.default)
        guess = self._shapes.usage.guess(*self._definitions[0], name, default)
        if annotation is not parameter.empty:
            guess = Guess(guess.options)
        elif guess.other is None and guess.options == [default]:
            return self._shapes.of(default, scope)
        return self._shapes.of(guess, scope)

    def _can_write(self, default: Any) -> bool:
        try:
            describe(None if default is inspect.Parameter.empty else default, {})
        except (Unwritable, RecursionError):
            return False
        return True

    def _mentions(self, name: str) -> list[tuple[ast.AST, ast.AST]]:
        """Each with its parent's parent too."""
        return [
            (parent := source.parents[node], source.parents[parent])
            for source, definition in self._definitions
            for node in ast.walk(definition)
            if isinstance(node, ast.Name) and node.id in (name, "locals")
        ]

    def _is_used(self, parameter: inspect.Parameter) -> bool:
        return not self._definitions or bool(self._mentions(parameter.name))

    def _more(self, parameter: inspect.Parameter, scope: Scope, result: Parameters) -> Any:
        """The keys that the code looks up are all that matter, unless it does more than that."""
        if not self._is_used(parameter):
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
        value = self._shape(parameter, scope).make
        return instances.keywords(looked_up, others[: self._shapes.limit], value, scope.subject)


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


def constructor_of(shapes: Shapes, cls: Any) -> tuple[Signature, int]:
    """With the number of its parameters that the call of the class fills in."""
    init, label = cls.__init__, f"{cls.__name__}()"
    if fields.is_generated(init) and hasattr(cls, "__dataclass_fields__"):
        return Signature(shapes, init, label, hints.annotated(cls, shapes.space)), 1
    for function in init, cls.__new__:
        if function_of(function) and not hasattr(cls, "__signature__"):
            return Signature(shapes, function, label), 1
    if issubclass(cls, BaseException) and not issubclass(cls, _WITH_FIXED_ARGUMENTS):
        return Signature(shapes, _exception, label), 0
    return Signature(shapes, (lambda: None) if init is object.__init__ else cls, label), 0
