"""Evaluates lowered expressions, and the conditions and loops that they share with statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial

from merger.frontend.python import lower
from merger.frontend.python.expressions import OPERATORS
from merger.frontend.python.sites import HOOKS as MODULE
from merger.python.joining import attributes, iteration, operators
from merger.python.joining.calls import Calls
from merger.python.joining.code import Code, Definition
from merger.python.joining.flow import Flow, Jump
from merger.python.joining.frames import Frame
from merger.python.joining.hooks import HOOKS
from merger.python.joining.things import Function, Generator
from merger.python.joining.values import NONE, TUPLE, Single, Value, of_constant, row
from merger.python.pure import Unmodelled

Outcomes = tuple[list[Jump], list[Jump]]
"""The ways on which a condition holds, and those on which it does not."""


def hook_of(node: ast.expr) -> tuple[int, list[ast.expr]] | None:
    """The site and the operands of a call of a hook that has a site."""
    match node:
        case ast.Call(
            ast.Attribute(ast.Name(module), name), [_, ast.Constant(int(site)), *operands]
        ):
            return (site, operands) if module == MODULE and name not in ("keep", "kept") else None
    return None


class Expressions:
    """Of one frame."""

    def __init__(self, flow: Flow, calls: Calls, frame: Frame) -> None:
        self.flow, self.calls, self.frame = flow, calls, frame

    def at(self, line: int) -> None:
        self.flow.is_own = self.frame.file.is_own
        if self.frame.file.is_own:
            self.flow.blame = self.frame.file.index, line

    def value(self, node: ast.expr) -> Value:
        flow, frame = self.flow, self.frame
        if hook := hook_of(node):
            return self._hook(*hook)
        match node:
            case ast.Constant():
                return of_constant(node.value)
            case ast.Name():
                return flow.bound(flow.read(frame.variable(node.id)))
            case ast.Call(ast.Attribute(attr="keep"), [_, ast.Constant(int(slot)), kept]):
                frame.kept[slot] = self.value(kept)
                return frame.kept[slot]
            case ast.Call(ast.Attribute(attr="kept"), [_, ast.Constant(int(slot))]):
                return frame.kept[slot]
            case ast.Call(ast.Lambda(body=body)):  # how a lambda gets its frame
                return self.value(body)
            case ast.IfExp():
                holds, fails = self.condition(node.test)
                ends = self.go_on(holds, self.value, node.body)
                return flow.join(ends + self.go_on(fails, self.value, node.orelse))
            case ast.NamedExpr():
                flow.write(frame.variable(node.target.id), value := self.value(node.value))
                return value
            case ast.Tuple() | ast.List():  # in turn, for their effects
                return row(TUPLE, list(map(self.value, node.elts)))
            case ast.Subscript(ast.Tuple(parts), ast.Constant(int(index))):
                return list(map(self.value, parts))[index]
            case ast.ListComp():
                return self._comprehension(node)
            case ast.Lambda():
                return self.function(node)
        return self._plain(node)

    def _plain(self, node: ast.expr) -> Value:
        """An expression that is the same in every run, and has no sites."""
        flow = self.flow
        match node:
            case ast.UnaryOp(ast.Not()):
                return operators.negation(flow, self.value(node.operand))
            case ast.UnaryOp():
                return self.operate("unary", node, OPERATORS[type(node.op)], [node.operand])
            case ast.BinOp():
                return self.operate(
                    "binary", node, OPERATORS[type(node.op)], [node.left, node.right]
                )
            case ast.Compare() if all(type(each) in OPERATORS for each in node.ops):
                result: Value = of_constant(True)
                left = node.left
                for each, right in zip(node.ops, node.comparators, strict=True):
                    result = self.operate("binary", node, OPERATORS[type(each)], [left, right])
                    if result == of_constant(False) or len(node.ops) == 1:
                        break
                    if result != of_constant(True):
                        raise Unmodelled
                    left = right
                return result
            case ast.Call(ast.Name("range"), given):
                return flow.call(flow.world.native("range"), *map(self.value, given))
        raise Unmodelled

    def operate(
        self, hook: str, at: ast.expr | ast.stmt, name: str, of: Sequence[ast.expr]
    ) -> Value:
        values = list(map(self.value, of))
        self.at(at.lineno)
        return HOOKS[hook](self.flow, name, *values) or NONE

    def _hook(self, number: int, operands: list[ast.expr]) -> Value:
        flow, frame, site = self.flow, self.frame, self.frame.file.sites[number]
        match site.hook, operands:
            case "enter", _:
                return NONE
            case "load_global", _:
                self.at(site.line)
                spaces = [frame.module, flow.world.builtins]
                return attributes.look_up(flow, spaces, site.detail, flow.bound)
            case "store_global", [given]:
                flow.write(frame.module.place(site.detail), value := self.value(given))
                return value
            case "cells", [ast.Lambda(body=ast.Tuple(names))]:
                frame.add_cells(name.id for name in names if isinstance(name, ast.Name))
                return NONE
            case "load_cell", [ast.Name(name), _] if name in frame.cells:
                return flow.bound(flow.read(frame.cells[name]))
            case "store_cell", [given, ast.Lambda(body=ast.Name(name))] if name in frame.cells:
                flow.write(frame.cells[name], value := self.value(given))
                return value
            case "function", [made, *_]:
                return self.value(made)
            case "generator", [ast.Lambda(body=ast.GeneratorExp() as made), source]:
                return self.calls.generator(made, frame, self.value(source))
            case "spread", _:
                callee, *parts = map(self.value, operands)
                self.at(site.line)
                return flow.on(partial(self.calls.spread, callee), *parts)
        self.at(site.line)
        if site.hook not in HOOKS:
            raise Unmodelled
        values = list(map(self.value, operands))
        self.at(site.line)
        return HOOKS[site.hook](flow, site.detail, *values) or NONE

    def function(self, node: Definition) -> Value:
        frame, given = self.frame, node.args
        annotations = [getattr(it, "annotation", None) for it in ast.iter_child_nodes(given)]
        annotations.append(getattr(node, "returns", None))
        if lower.entry_of(node) is None or any(isinstance(it, ast.Call) for it in annotations):
            raise Unmodelled
        positional = [*given.posonlyargs, *given.args][::-1][: len(given.defaults)][::-1]
        pairs = zip(
            [*positional, *given.kwonlyargs], [*given.defaults, *given.kw_defaults], strict=True
        )
        defaults = {name.arg: self.value(default) for name, default in pairs if default}
        code = Code(self.flow.world.files, (frame.file, node))
        return Function(code, frame.module, dict(frame.cells), defaults)

    def assign(self, target: ast.expr, value: Value) -> None:
        assert isinstance(target, ast.Name)
        self.flow.write(self.frame.variable(target.id), value)

    # Conditions

    def go_on(
        self, ends: Sequence[Jump], do: Callable[..., Value | None], *given: object
    ) -> list[Jump]:
        if not ends:
            return []
        self.flow.join([end._replace(value=NONE) for end in ends])
        return self.flow.attempt(self.flow.trace.way, do, *given)

    def condition(self, node: ast.expr) -> Outcomes:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                fails, holds = self.condition(operand)
                return holds, fails
            case ast.BoolOp(operator, parts):
                is_and = isinstance(operator, ast.And)
                going, decided = [Jump("next", self.flow.trace.way)], list[Jump]()
                for part in parts:
                    found: list[Outcomes] = []
                    self.go_on(going, lambda it: found.append(self.condition(it)), part)  # noqa: B023
                    holds, fails = found[0] if found else ([], [])
                    going, decided = (
                        (holds, decided + fails) if is_and else (fails, decided + holds)
                    )
                return (going, decided) if is_and else (decided, going)
        site, operands = hook_of(node) or (0, [])
        if not (operands and self.frame.file.sites[site].hook in ("test", "cover")):
            return self._outcomes(None, self.value(node))
        value = self.value(operands[0])
        self.at(self.frame.file.sites[site].line)
        return self._outcomes(site, value)

    def _outcomes(self, site: int | None, value: Value) -> Outcomes:
        flow = self.flow

        def decide() -> bool:
            holds = flow.decide(operators.truth(flow, value))
            if site is not None:
                self._took(site, holds)
            return holds

        answers = flow.split(decide)
        holds, fails = (
            [Jump("next", w) for w, it in answers if it is side] for side in (True, False)
        )
        return holds, fails

    def _took(self, site: int, holds: bool) -> None:
        if (first := self.frame.file.first) is not None:
            side = 2 * (first + site) + holds
            is_told = self.frame.file.sites[site].hook != "cover_loop"
            self.flow.trace.took(side, self.flow.reporting.branch(side), is_told)

    # Loops

    def source_of(self, head: ast.expr) -> tuple[int, Value]:
        """The site of a loop's head, and the iterator."""
        site, (source,) = hook_of(head) or (0, [])
        return site, self.flow.on(partial(self._iterator, site), self.value(source))

    def _iterator(self, site: int, source: Single) -> Value:
        is_made = self.frame.file.sites[site].hook == "loop"
        return source if is_made else iteration.iterator(self.flow, source)

    def next_item(self, site: int, source: Value, target: ast.expr) -> None:
        """Begins a round. The ways without an item jump to the "end"."""
        flow = self.flow
        self.at(self.frame.file.sites[site].line)
        jumps = iteration.advance(flow, source)
        for jump in jumps:
            flow.trace.way = jump.way
            self._took(site, jump.how == "next")
            if jump.how == "end":
                flow.attempt(jump.way, flow.jump, "end")
        self.assign(target, flow.join([jump for jump in jumps if jump.how == "next"]))

    def loop(
        self, site: int, source: Value, target: ast.expr, body: Callable[[], object]
    ) -> list[Jump]:
        if isinstance(source, Generator) and source.is_fresh():
            return self._fed(site, source, target, body)

        def one_round() -> None:
            self.next_item(site, source, target)
            body()

        return self.flow.repeat(
            (self.frame.file.index, site), iteration.weight_of(source), one_round
        )

    def _fed(
        self, site: int, source: Generator, target: ast.expr, body: Callable[[], object]
    ) -> list[Jump]:
        """The body's jumps are kept from the generator's own loops, and made once it is done."""
        flow, left = self.flow, list[Jump]()

        def one_round(item: Value) -> None:
            self.at(self.frame.file.sites[site].line)
            self._took(site, True)
            self.assign(target, item)
            body()

        def take(item: Value) -> None:
            again: list[Jump] = []
            for jump in flow.catch(partial(one_round, item), lambda jump: True):
                (again if jump.how in ("next", "continue") else left).append(jump)
            flow.join([jump._replace(value=NONE) for jump in again])

        for end in flow.attempt(flow.trace.way, source.feed, take):
            self._took(site, False)
            left.append(Jump("end", end.way))
        for jump in left:
            if jump.how not in ("end", "break"):
                flow.attempt(jump.way, flow.jump, jump.how, jump.value)
        return [jump for jump in left if jump.how in ("end", "break")]

    def _clauses(self, clauses: Sequence[ast.comprehension], last: Callable[[], object]) -> None:
        """The first has got its item. One that is no loop has a tuple of one."""
        for test in clauses[0].ifs:
            holds, fails = self.condition(test)
            self.go_on(fails, self.flow.jump, "continue")
            self.flow.join(holds)
        if not (rest := clauses[1:]):
            last()
        elif isinstance(once := rest[0].iter, ast.Tuple):
            self.assign(rest[0].target, self.value(once.elts[0]))
            self._clauses(rest, last)
        else:
            body = partial(self._clauses, rest, last)
            self.flow.join(self.loop(*self.source_of(rest[0].iter), rest[0].target, body))

    def _comprehension(self, node: ast.ListComp) -> Value:
        first = node.generators[0]
        site, source = self.source_of(first.iter)
        names = {it.target.id for it in node.generators if isinstance(it.target, ast.Name)}
        with self.frame.comprehension(names):
            body = partial(self._clauses, node.generators, partial(self.value, node.elt))
            self.flow.join(self.loop(site, source, first.target, body))
            for name in names:
                self.flow.forget(self.frame.variable(name))
        return NONE
