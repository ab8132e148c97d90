"""Decides how a call is carried out: followed, by a model, by the prelude, or not at all."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import Parameter

from merger.python import models
from merger.python.joining import attributes, containers, modelled, operators
from merger.python.joining.flow import Flow
from merger.python.joining.frames import Frame
from merger.python.joining.natives import Handler
from merger.python.joining.things import (
    Bound,
    Class,
    Error,
    Function,
    Instance,
    Listed,
    Native,
)
from merger.python.joining.values import NONE, TUPLE, UNBOUND, Row, Single, Value, of_constant, row
from merger.python.pure import Unmodelled

Named = Mapping[str, Value]
_OF_SCALARS = frozenset(
    ("abs", "int", "float", "str", "ord", "chr", "divmod", "round", "pow", "hex", "bin", "oct"),
)
_RECEIVERS = "list", "tuple", "dict", "set", "frozenset"
"""Their methods in the prelude take it for granted that they are called on that type."""
_LOOK_INTO_ARGUMENTS = "OSError", "UnicodeError", "SyntaxError", "BaseExceptionGroup"


class Calls:
    """`enter` runs a followed function, given a value for each parameter. `generator` makes one
    of an expression, in a frame and from its first iterator."""

    def __init__(
        self,
        flow: Flow,
        handlers: Mapping[str, tuple[Handler, int, int]],
        enter: Callable[[Function, dict[str, Value]], Value],
        generator: Callable[[ast.GeneratorExp, Frame, Value], Value],
    ) -> None:
        self._flow, self._handlers, self._enter, self.generator = flow, handlers, enter, generator

    def invoke(self, callee: Value, given: Sequence[Value], named: Named) -> Value:
        return self._flow.on(lambda single: self._invoke(single, given, named), callee)

    def _invoke(self, callee: Single, given: Sequence[Value], named: Named) -> Value:
        flow = self._flow
        match callee:
            case Function():
                return self._enter(callee, self._parameters(callee, given, named))
            case Bound():
                return self.invoke(
                    callee.function, [*callee.given, *given], callee.named | dict(named)
                )
            case Class() | Native() if flow.is_a(callee, "BaseException"):
                return self._error(callee, named)
            case Class():
                return self._construct(callee, given, named)
            case Native():
                return flow.on(lambda *singles: self._native(callee.name, singles, named), *given)
        if method := attributes.special(flow, callee, "__call__"):
            return self.invoke(method, [callee, *given], named)
        raise Unmodelled

    def _parameters(
        self, function: Function, given: Sequence[Value], named: Named
    ) -> dict[str, Value]:
        signature, values = function.code.signature, dict[str, Value]()
        if any(name.startswith("_") and "__" in name for name in named):  # it may be mangled
            raise Unmodelled
        try:
            passed = signature.bind(*given, **named).arguments
        except TypeError:
            raise Unmodelled from None
        for name, parameter in signature.parameters.items():
            if parameter.kind is Parameter.VAR_POSITIONAL:
                values[name] = row(TUPLE, passed.get(name, ()))
            elif parameter.kind is Parameter.VAR_KEYWORD:
                pairs = passed.get(name, {}).items()
                parts = [part for key, value in pairs for part in (of_constant(key), value)]
                values[name] = operators.build(self._flow, "dict", parts)
            elif value := passed.get(name) or function.defaults.get(name):
                values[name] = value
            else:
                raise Unmodelled
        return values

    def _error(self, cls: Class | Native, named: Named) -> Value:
        flow, own = self._flow, ("__init__", "__new__", "__del__")
        is_plain = isinstance(cls, Native) or (
            cls.is_plain and all(attributes.fixed_member(flow, cls, it) is UNBOUND for it in own)
        )
        if named or not is_plain or any(flow.is_a(cls, name) for name in _LOOK_INTO_ARGUMENTS):
            raise Unmodelled
        return Error(cls, flow.blame)

    def _construct(self, cls: Class, given: Sequence[Value], named: Named) -> Value:
        flow = self._flow
        is_usual = all(
            attributes.fixed_member(flow, cls, it) is UNBOUND for it in ("__new__", "__del__")
        )
        if not (cls.is_plain and cls.has_instances and is_usual):
            raise Unmodelled
        made = Instance(cls, flow.world.space())
        if initialiser := attributes.special(flow, made, "__init__"):
            flow.on(_if_none, self.invoke(initialiser, [made, *given], named))
        elif given or named:
            raise Unmodelled
        return made

    def _native(self, name: str, given: Sequence[Single], named: Named) -> Value:
        flow = self._flow
        owner = "list" if name.startswith("heapq.") else name.partition(".")[0]
        if "." in name and owner in _RECEIVERS:
            kind = attributes.builtin_type(given[0]) if given else None
            if kind is None or kind.__name__ != owner:
                raise Unmodelled
        if name in self._handlers and not named:
            handler, least, most = self._handlers[name]
            if least <= len(given) <= most and (result := handler(flow, *given)):
                return result
        if name in models.MODELS and _suits_model(name, given):
            return modelled.applied(flow, name, given, named)
        return self.invoke(flow.world.replacement(name), given, named)

    def spread(self, callee: Value, listed: Single, keywords: Single) -> Value:
        flow = self._flow

        def arguments() -> tuple[Sequence[Value], Named]:
            keys = containers.fixed(flow, keywords)
            values = (containers.get(flow, keywords, flow.single(key)) for key in keys)
            names = map(partial(modelled.known_text, flow), keys)
            return containers.fixed(flow, listed), dict(zip(names, values, strict=True))

        return flow.each(arguments, lambda both: self.invoke(callee, *both))


def _suits_model(name: str, given: Sequence[Single]) -> bool:
    """By the tracer's rules for an operation on immutable values."""
    are_scalars = all(map(modelled.is_scalar, given))
    if name in ("min", "max"):
        return are_scalars and len(given) > 1
    if "." in name or name == "bytes":
        return all(modelled.is_scalar(it) or isinstance(it, Row | Listed) for it in given)
    return are_scalars and name in _OF_SCALARS


def _if_none(result: Single) -> None:
    if result is not NONE:
        raise Unmodelled
