"""Runs the statements of lowered functions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from merger.engine import tuning
from merger.frontend.python.expressions import OPERATORS
from merger.python.joining import containers
from merger.python.joining.expressions import Expressions, hook_of
from merger.python.joining.flow import Jump
from merger.python.joining.things import Class, Error, Native
from merger.python.joining.values import NONE, TUPLE, UNBOUND, Row, Single, Value
from merger.python.pure import Unmodelled


class Statements(Expressions):
    def block(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            self.statement(node)

    def statement(self, node: ast.stmt) -> None:
        flow = self.flow
        match node:
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case ast.AnnAssign(value=None):
                pass
            case ast.Expr():
                self.value(node.value)
            case ast.Assign([target]):
                self.assign(target, self.value(node.value))
            case ast.AugAssign():
                name = OPERATORS[type(node.op)]
                self.assign(
                    node.target, self.operate("binary", node, name, [node.target, node.value])
                )
            case ast.Delete([target]):
                self.assign(target, UNBOUND)
            case ast.FunctionDef():
                flow.write(self.frame.variable(node.name), self.function(node))
            case ast.If():
                holds, fails = self.condition(node.test)
                ends = self.go_on(holds, self.block, node.body)
                flow.join(ends + self.go_on(fails, self.block, node.orelse))
            case ast.While():
                weight = tuning.ITERATED_ROUNDS if self.frame.file.first is None else 1
                self.leave(node, flow.repeat(node, weight, partial(self.round_of, node)))
            case ast.For():
                body = partial(self.block, node.body)
                self.leave(node, self.loop(*self.source_of(node.iter), node.target, body))
            case ast.Break() | ast.Continue():
                flow.jump(type(node).__name__.lower())
            case ast.Return(ast.expr() as returned):
                flow.jump("return", self.value(returned))
            case ast.Raise(error):
                flow.on(self._throw, self.value(error) if error else self.frame.handled or NONE)
            case ast.Assert():
                holds, fails = self.condition(node.test)
                self.go_on(fails, self._fail, node)
                flow.join(holds)
            case ast.Try():
                self._try(node)
            case _:
                self.at(node.lineno)
                raise Unmodelled

    def round_of(self, node: ast.While) -> None:
        holds, fails = self.condition(node.test)
        self.go_on(fails, self.flow.jump, "end")
        self.flow.join(holds)
        self.block(node.body)

    def leave(self, node: ast.While | ast.For, left: list[Jump]) -> None:
        ends = self.go_on([jump for jump in left if jump.how == "end"], self.block, node.orelse)
        self.flow.join(ends + [jump for jump in left if jump.how == "break"])

    # Exceptions

    def _throw(self, error: Single) -> None:
        if not isinstance(error, Error):
            raise Unmodelled
        self.flow.throw(error)

    def _fail(self, node: ast.Assert) -> None:
        if node.msg:
            self.value(node.msg)
        self.at(node.lineno)
        self.flow.throw(self.flow.error(AssertionError))

    def _guarded(self, do: Callable[[], None], wanted: Callable[[Jump], bool]) -> list[Jump]:
        self.flow.handlers += 1
        caught = self.flow.catch(do, wanted)
        self.flow.handlers -= 1
        return caught

    def _try(self, node: ast.Try) -> None:
        if not node.finalbody:
            return self._handled(node)
        ends: list[Jump] = []
        for jump in self._guarded(partial(self._handled, node), lambda jump: True):
            ends += self.flow.attempt(jump.way, self._finally, node.finalbody, jump)
        self.flow.join(ends)
        return None

    def _finally(self, body: list[ast.stmt], jump: Jump) -> None:
        if any(isinstance(it, ast.Raise) and not it.exc for each in body for it in ast.walk(each)):
            raise Unmodelled
        self.block(body)
        if jump.how == "raise":
            self.flow.on(self._throw, jump.value)
        elif jump.how != "next":
            self.flow.jump(jump.how, jump.value)

    def _handled(self, node: ast.Try) -> None:
        flow = self.flow
        caught = self._guarded(partial(self.block, node.body), lambda jump: jump.how == "raise")
        ends = self.go_on([jump for jump in caught if jump.how == "next"], self.block, node.orelse)
        alike: dict[object, list[Jump]] = {}
        for jump in caught:
            if isinstance(error := jump.value, Error) and jump.how == "raise":
                alike.setdefault((error.cls, error.blame, error.is_meant), []).append(jump)
        for jumps in alike.values():
            ends += self.go_on(jumps, self._handle, node.handlers, jumps[0].value)
        flow.join(ends)

    def _handle(self, handlers: Sequence[ast.ExceptHandler], error: Error) -> Value:
        flow, frame = self.flow, self.frame
        if not handlers:
            flow.throw(error)
        handler, caught = handlers[0], replace(error, is_caught=True)

        def go_on(is_taken: bool) -> Value:
            if not is_taken:
                return self._handle(handlers[1:], error)
            outer, frame.handled = frame.handled, caught
            if handler.name:
                flow.write(frame.variable(handler.name), caught)
            ends = flow.catch(partial(self.block, handler.body), lambda jump: bool(handler.name))
            frame.handled = outer
            for jump in ends if handler.name else ():
                frame.variable(handler.name or "").write(jump.way, UNBOUND)
                if jump.how != "next":
                    flow.attempt(jump.way, flow.jump, jump.how, jump.value)
            return flow.join([jump for jump in ends if jump.how == "next"])

        if not isinstance(handler.type, ast.BoolOp):
            return go_on(True)
        _, (written,) = hook_of(handler.type.values[1]) or (0, [])
        classes = self.value(written)
        return flow.each(partial(self._catches, classes, error), go_on)

    def _catches(self, classes: Value, error: Error) -> bool:
        flow, single = self.flow, self.flow.single(classes)
        is_tuple = isinstance(single, Row) and single.kind == TUPLE
        listed = list(map(flow.single, containers.fixed(flow, single))) if is_tuple else [single]
        if not all(
            isinstance(it, Class | Native) and flow.is_a(it, "BaseException") for it in listed
        ):
            raise Unmodelled
        return any(each in error.cls.bases for each in listed)
