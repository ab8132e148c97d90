"""Takes every way through a call of the entry, and through the functions that it calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial

from merger.python.joining.calls import Calls
from merger.python.joining.flow import Flow, Jump
from merger.python.joining.frames import Frame
from merger.python.joining.generators import Resumable, body_of
from merger.python.joining.natives import Handler
from merger.python.joining.statements import Statements
from merger.python.joining.things import Error, Function, Generator
from merger.python.joining.values import Value
from merger.python.pure import Unmodelled

_DEEPEST = 150
"""In calls. It is far below Python's limit, so no joined path has a RecursionError."""


class Walk:
    def __init__(self, flow: Flow, handlers: Mapping[str, tuple[Handler, int, int]]) -> None:
        self._flow, self._calls = flow, Calls(flow, handlers, self._enter, self._generator_of)
        flow.invoke = self._calls.invoke
        self._entered: Counter[Hashable] = Counter()

    def run(self) -> None:
        flow = self._flow
        for jump in flow.catch(partial(flow.call, flow.world.entry), lambda jump: True):
            if isinstance(jump.value, Error) and jump.how == "raise":
                flow.attempt(jump.way, flow.escape, jump.value)
            else:
                flow.attempt(jump.way, flow.trace.complete)

    def _enter(self, function: Function, parameters: dict[str, Value]) -> Value:
        flow, (file, definition) = self._flow, function.code.found
        if not isinstance(definition, ast.FunctionDef | ast.Lambda):
            raise Unmodelled
        frame = Frame(flow.world, file, function.module, function.cells)
        frame.variables |= {name: flow.world.place(value) for name, value in parameters.items()}
        inside, body = Statements(flow, self._calls, frame), definition.body
        if file.yields(definition):
            if not isinstance(body, list):
                raise Unmodelled
            return self._generator(definition, frame, body)
        run = partial(inside.block, body) if isinstance(body, list) else partial(inside.value, body)
        ends = self._within(definition, run, "return")
        cells = [cell for place in frame.variables.values() for cell in place.cells()]
        for end in ends:
            end.way.forget(cells)
        return flow.join(ends)

    def _within(self, code: Hashable, run: Callable[[], Value | None], how: str = "") -> list[Jump]:
        """Runs it one call deeper. Returns the ways that get to its end, or that leave `how`."""
        flow, depth = self._flow, self._entered[code]
        if self._entered.total() > _DEEPEST:
            raise Unmodelled
        if depth and not flow.trace.goes_deeper(flow.trace.way, code, depth):
            return []
        self._entered[code] += 1
        ends = flow.catch(run, lambda jump: jump.how == how)
        self._entered[code] -= 1
        return ends

    def _generator_of(self, node: ast.GeneratorExp, outer: Frame, source: Value) -> Value:
        world = self._flow.world
        frame = Frame(world, outer.file, outer.module, outer.cells)
        frame.variables["_source_"] = world.place(source)
        return self._generator(node, frame, body_of(node))

    def _generator(self, code: Hashable, frame: Frame, body: Sequence[ast.stmt]) -> Value:
        flow, inside = self._flow, Resumable(self._flow, self._calls, frame, body)
        return Generator(
            lambda: flow.join(self._within(code, inside.resume)),
            inside.is_fresh,
            lambda take: flow.join(self._within(code, partial(inside.feed, take))),
        )
