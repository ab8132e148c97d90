"""What the makers of one entry share: a limit on the number of objects, and their containers."""

from __future__ import annotations

import contextlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from merger.debugger.python.inputs import evidence, input_shapes
from merger.debugger.python.inputs.input_shapes import Kind, Scope, Shape, Unmade
from merger.debugger.python.prelude import instances, makers
from merger.debugger.python.tracer import literals
from merger.debugger.python.tracer.literals import Unwritable, Writer
from merger.debugger.python.tracer.reach import Reach, annotations_of


class Making(ABC):
    """An alias is drawn only if the code in `reach` can tell."""

    def __init__(self, space: dict[str, Any], limit: int, reach: Reach) -> None:
        self.space, self.limit, self.reach = space, limit, reach
        self.count = [0]
        self.evidence = evidence.about(*reach.sources)
        self.own_classes = self.evidence.classes
        self.is_other: dict[Any, Any] = {each: instances.supposition() for each in (float, object)}
        """Whether, in one run, the guessed values are of another type."""
        self.unknown_constraints: list[Any] | None = None
        """While a library is going to test them, those that merger cannot."""
        self.made: dict[Any, Shape] = {}
        self._open: dict[Any, list[makers.Maker]] = {}
        self._named: set[type] = set()
        self._shares = reach.tells_aliases
        self._pools: dict[Kind, tuple[list[Any], list[makers.Maker], makers.Maker]] = {}

    @abstractmethod
    def of(self, annotation: Any, scope: Scope) -> Shape: ...

    def constant(self, value: Any) -> Shape:
        try:
            described = literals.describe(value, {})
            Writer(self.space, [described]).expression(described)
        except Unwritable as error:
            raise Unmade(f"a value of type {error} cannot be written; use a literal") from None
        return Shape(makers.constant(value), lambda _: described, (type(value),))

    def require_name(self, cls: type) -> None:
        try:
            if cls not in self._named:
                Writer(self.space, []).name(cls)
        except Unwritable:
            raise Unmade(f"{cls.__qualname__} cannot be reached by name; {remedy(cls)}") from None
        self._named.add(cls)

    def recursive(self, key: Any, work: Callable[[], Shape]) -> Shape:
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

    def once(self, key: Any, subject: str, work: Callable[[], Shape]) -> Shape:
        """As `recursive`, for what the methods of many classes ask for in the same words."""
        if key in self._open or self.unknown_constraints is not None:
            return self.recursive(key, work)
        if (asked := (key, subject, self.limit, self._shares)) not in self.made:
            shape = self.recursive(key, work)  # it may replace `made`
            self.made[asked] = shape
        return self.made[asked]

    @contextlib.contextmanager
    def _with(self, name: str, value: Any) -> Iterator[None]:
        outer = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, outer)

    def apart(self) -> contextlib.AbstractContextManager[None]:
        """For a class's own annotations, in which a string may mean something else."""
        kept = {key: each for key, each in self._open.items() if not isinstance(key, str)}
        return self._with("_open", kept)

    def unshared(self) -> contextlib.AbstractContextManager[None]:
        """For containers that no caller holds."""
        return self._with("_shares", False)

    def validated(self, unknown: list[Any]) -> contextlib.AbstractContextManager[None]:
        return self._with("unknown_constraints", unknown)

    def up_to(self, limit: int) -> contextlib.AbstractContextManager[None]:
        return self._with("limit", limit)

    def shared(self, shape: Shape) -> Shape:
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

    def _in_variables(self, kind: Kind) -> Iterator[Any]:
        """The module's public containers that the code uses, and that a caller could pass."""
        module = sys.modules.get(self.space["__name__"])
        declared = annotations_of(module) if module else {}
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


def descendants(cls: type) -> Iterator[Any]:
    each: type
    for each in type.__subclasses__(cls):
        yield each
        yield from descendants(each)


def remedy(cls: type) -> str:
    return f"give a factory for {cls.__name__}"
