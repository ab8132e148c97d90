"""Describes the functions, and the classes that stand in for others, whose results are inputs."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from merger.debugger.python.tracer.literals import Custom, Writer

_NAMES = ("x", "y", "z")


class Answer(NamedTuple):
    arity: int | None
    """The number of arguments, unless there were keywords."""
    key: tuple[Any, ...] | None
    """The arguments, if `==` on their literals tells the same as it did in the run."""
    result: Any


def is_key(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(is_key, value))
    is_scalar = type(value) in (type(None), bool, int, float, str, bytes)
    return (is_scalar and value == value) or isinstance(value, enum.Enum)


class Answers(Custom):
    """What one function gave on each call. `wrapper` is the function, with its first arguments,
    that each result went through."""

    def __init__(self, wrapper: tuple[Any, ...] = ()) -> None:
        self.calls: list[Answer] = []
        self._wrapper = wrapper

    def parts(self) -> list[Any]:
        return [call.result for call in self.calls]

    def write(self, writer: Writer) -> str:
        parameters, body = self.definition(writer)
        return f"lambda{' ' * bool(parameters)}{', '.join(parameters)}: {body}"

    def definition(self, writer: Writer) -> tuple[list[str], str]:
        results = [writer.expression(call.result) for call in self.calls]
        counts = {call.arity for call in self.calls}
        count = counts.pop() if len(counts) == 1 else None
        if count is not None and count <= len(_NAMES):
            parameters = [writer.local(name) for name in _NAMES[:count]]
            subject = parameters[0] if count == 1 else f"({', '.join(parameters)})"
        else:
            subject = writer.local("args")
            parameters, count = [f"*{subject}", f"**{writer.local('kwargs')}"], None
        table = {call.key: result for call, result in zip(self.calls, results, strict=True)}
        is_table = None not in table and [table[call.key] for call in self.calls] == results
        body = results[-1] if results else "None"
        if is_table:
            for key, result in table.items():
                if key is not None and result != results[-1]:
                    literal = writer.literal(key[0] if count == 1 else key)
                    body = f"{result} if {subject} == {literal} else {body}"
        elif len(set(results)) > 1:
            name = writer.fresh("results")
            writer.statements.append(f"{name} = {writer.name(iter)}([{', '.join(results)}])")
            body = f"{writer.name(next)}({name})"
        if self._wrapper and self.calls and self._wrapper[0] not in (list, dict, set):
            function, *first = self._wrapper
            body = f"{writer.name(function)}({', '.join([*map(repr, first), body])})"
        return parameters, body


class StandIn(Custom):
    """A class whose `_stand_in_` has its base or None, and for each method its decorator or None
    and the wrapper of its results."""

    def __init__(self, cls: Any) -> None:
        self.__name__: str = cls.__name__
        self._base, members = cls._stand_in_
        self._decorators = {name: decorator for name, (decorator, _) in members.items()}
        self.methods = {name: Answers(wrapper) for name, (_, wrapper) in members.items()}

    def parts(self) -> list[Any]:
        return [*self.methods.values()]

    def write(self, writer: Writer) -> str:
        lines = []
        for name, answers in self.methods.items():
            parameters, body = answers.definition(writer)
            decorator = self._decorators[name]
            lines += [f"    @{writer.name(decorator)}"] if decorator else []
            parameters = ["self", *parameters * (decorator is not property)]
            lines += [f"    def {name}({', '.join(parameters)}):", f"        return {body}"]
        name = writer.reserved(self.__name__)
        base = f"({writer.name(self._base)})" if self._base else ""
        writer.statements += [f"class {name}{base}:", *(lines or ["    pass"])]
        return writer.known_as(self, name)
