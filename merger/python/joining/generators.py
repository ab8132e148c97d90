"""Runs generators. Their variables are in cells already, so all that one must keep beside those is
the `yield` at which it waits, and the iterators of the loops around that. A resumption looks for
that statement, and goes on behind it. A loop that takes all the items needs none of this, since its
body can run in the place of each `yield`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from merger.python.joining import containers, iteration
from merger.python.joining.calls import Calls
from merger.python.joining.expressions import hook_of
from merger.python.joining.flow import Flow, Jump
from merger.python.joining.frames import Frame
from merger.python.joining.statements import Statements
from merger.python.joining.values import NONE, Value
from merger.python.pure import Int, Unmodelled
from merger.terms.integers import number

_SPENT, _READY, _RUNNING = -1, 0, -2
"""A generator that waits at a `yield` has the number of that, from 1."""
_Route = tuple[ast.stmt, ...]
"""The statements around a `yield`, and then its own."""


def body_of(node: ast.GeneratorExp) -> list[ast.stmt]:
    """As statements. A clause that is no loop has a tuple of one."""
    body: list[ast.stmt] = [ast.Expr(ast.Yield(node.elt))]
    for clause in reversed(node.generators):
        if clause.is_async:
            raise Unmodelled
        for test in reversed(clause.ifs):
            body = [ast.If(test, body, [])]
        if isinstance(clause.iter, ast.Tuple):
            body = [ast.Assign([clause.target], clause.iter.elts[0], lineno=node.lineno), *body]
        else:
            body = [ast.For(clause.target, clause.iter, body, [], lineno=node.lineno)]
    return body


def _yield_in(node: ast.stmt) -> ast.Yield | ast.YieldFrom | None:
    """If the statement is nothing else. What is sent to a generator is a side exit."""
    if not isinstance(node, ast.Expr):
        return None
    _, operands = hook_of(node.value) or (0, [node.value])
    return next((it for it in operands if isinstance(it, ast.Yield | ast.YieldFrom)), None)


def _routes(body: Sequence[ast.stmt], around: _Route = ()) -> Iterator[_Route]:
    """None leads into a `try`, whose clean-up would run when the generator is dropped."""
    for node in body:
        if isinstance(node, ast.If | ast.While | ast.For):
            yield from _routes([*node.body, *node.orelse], (*around, node))
        elif _yield_in(node):
            yield *around, node


class Resumable(Statements):
    def __init__(self, flow: Flow, calls: Calls, frame: Frame, body: Sequence[ast.stmt]) -> None:
        super().__init__(flow, calls, frame)
        self._body, self._routes = body, list(_routes(body))
        self._numbers = {route[-1]: index for index, route in enumerate(self._routes, 1)}
        self._state = flow.world.place(Int(number(_READY)))
        self._take: Callable[[Value], object] | None = None

    def is_fresh(self) -> bool:
        return self.flow.read(self._state) == Int(number(_READY))

    def feed(self, take: Callable[[Value], object]) -> None:
        """A way that jumps out of `take` can never resume it."""
        flow, self._take = self.flow, take
        flow.write(self._state, Int(number(_RUNNING)))
        run = partial(flow.without_stop, partial(self.block, self._body))
        ends = flow.catch(run, lambda jump: jump.how == "return")
        self._take = None
        flow.join([end._replace(value=NONE) for end in ends])
        flow.write(self._state, Int(number(_SPENT)))

    def resume(self) -> Value:
        """Gives the next item. The ways without one jump to the "end"."""
        flow = self.flow

        def state() -> int:
            return flow.concrete(containers.index_of(flow.single(flow.read(self._state))))

        return flow.each(state, self._run)

    def _run(self, state: int) -> Value:
        flow, items = self.flow, list[Jump]()
        if state == _RUNNING:  # or an exception has ended it
            raise Unmodelled
        if state == _SPENT:
            flow.jump("end")
        flow.write(self._state, Int(number(_RUNNING)))
        route = self._routes[state - 1] if state else ()
        run = partial(flow.without_stop, partial(self._go_on, self._body, route))
        for jump in flow.catch(run, lambda jump: jump.how in ("yield", "return")):
            if jump.how == "yield":
                items.append(jump)
            else:
                self._state.write(jump.way, Int(number(_SPENT)))
                flow.attempt(jump.way, flow.jump, "end")
        return flow.join(items)

    def statement(self, node: ast.stmt) -> None:
        if (
            isinstance(node, ast.For)
            and not self._take
            and any(node in route for route in self._routes)
        ):
            self._keep(node, self.source_of(node.iter)[1])
            return self._loop(node, None)
        match _yield_in(node) if node in self._numbers else None:
            case ast.Yield(ast.expr() as item):
                self._wait(node, self.value(item))
            case ast.YieldFrom(delegation):
                _, (source,) = hook_of(delegation) or (0, [])
                self._keep(
                    node, self.flow.on(partial(iteration.iterator, self.flow), self.value(source))
                )
                self._delegate(node)
            case _:
                super().statement(node)

    def _wait(self, node: ast.stmt, item: Value) -> None:
        if self._take:
            self._take(item)
        else:
            self.flow.write(self._state, Int(number(self._numbers[node])))
            self.flow.jump("yield", item)

    def _keep(self, node: ast.stmt, iterator: Value) -> None:
        self.flow.write(self.frame.variable(f"iterator {id(node)}"), iterator)

    def _kept(self, node: ast.stmt) -> Value:
        return self.flow.read(self.frame.variable(f"iterator {id(node)}"))

    def _delegate(self, node: ast.stmt) -> None:
        flow, source = self.flow, self._kept(node)

        def one_round() -> None:
            self.at(node.lineno)
            jumps = iteration.advance(flow, source)
            self.go_on([jump for jump in jumps if jump.how == "end"], flow.jump, "end")
            self._wait(node, flow.join([jump for jump in jumps if jump.how == "next"]))

        flow.join(flow.repeat(node, iteration.weight_of(source), one_round))

    def _go_on(self, body: Sequence[ast.stmt], route: _Route) -> None:
        """Runs what follows the end of `route`, which begins in `body`."""
        if not route:
            return self.block(body)
        node, rest = route[0], route[1:]
        if not isinstance(node, ast.If | ast.While | ast.For):
            if isinstance(_yield_in(node), ast.YieldFrom):
                self._delegate(node)
        elif rest[0] in node.orelse:
            self._go_on(node.orelse, rest)
        elif isinstance(node, ast.If):
            self._go_on(node.body, rest)
        else:
            self._loop(node, partial(self._go_on, node.body, rest))
        return self.block(body[body.index(node) + 1 :])

    def _loop(self, node: ast.While | ast.For, unfinished: Callable[[], None] | None) -> None:
        """`unfinished` is the rest of a round."""
        rounds, weight = [unfinished] if unfinished else [], 1
        if isinstance(node, ast.For):
            (site, _), source = hook_of(node.iter) or (0, []), self._kept(node)
            weight = iteration.weight_of(source)

        def one_round() -> None:
            if rounds:
                return rounds.pop()()
            if isinstance(node, ast.While):
                return self.round_of(node)
            self.next_item(site, source, node.target)
            return self.block(node.body)

        self.leave(node, self.flow.repeat(node, weight, one_round))
