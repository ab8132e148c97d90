"""A Python file in its own words: the text of its decisions and of its statements."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from merger.findings.safe import shortened
from merger.frontend.limits import read_python
from merger.frontend.python.sites import Site

_LONGEST_OPERAND = 36  # so that a condition fits beside its line
_SYMBOLS: dict[type[ast.cmpop], str] = {
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
}
# An ordering has no opposite: NaN, or two sets, can fail both `<` and `>=`.
_OPPOSITES = {"==": "!=", "is": "is not", "in": "not in"}
_OPPOSITES |= {opposite: symbol for symbol, opposite in _OPPOSITES.items()}
_LOOSE = ast.BoolOp, ast.IfExp, ast.Lambda, ast.NamedExpr, ast.Compare


class Side(NamedTuple):
    condition: str
    begins: int


class Decision(NamedTuple):
    fails: Side
    holds: Side


class Header(NamedTuple):
    """A node of a control flow graph: a simple statement, or the top of a compound one."""

    text: str
    lines: range
    decides: bool = False


class SourceFile:
    """It is empty if the file cannot be parsed, as when another Python has run it."""

    def __init__(self, path: str) -> None:
        text, self.tree = read_python(path), ast.Module([], [])
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text)
        self._lines = text.encode().split(b"\n")
        self.decisions: dict[tuple[int, int], list[Decision]] = defaultdict(list)
        """By line and column, and then in the order in which they are lowered."""
        self._block(self.tree.body, None)

    def decisions_of(self, sites: Mapping[int, Site]) -> dict[int, Decision]:
        """By the numbers of `sites`, which are the decisions of this file."""
        remaining = {spot: iter(each) for spot, each in self.decisions.items()}
        return {
            number: decision
            for number, site in sites.items()
            if (decision := next(remaining.get((site.line, site.column), iter(())), None))
        }

    def _text(self, node: ast.expr | ast.stmt | ast.pattern) -> str:
        rows = self._lines[node.lineno - 1 : node.end_lineno]
        rows[-1] = rows[-1][: node.end_col_offset]
        rows[0] = rows[0][node.col_offset :]
        return " ".join(row.decode().strip() for row in rows)

    def _operand(self, node: ast.expr | ast.pattern) -> str:
        text = shortened(self._text(node), _LONGEST_OPERAND)
        return f"({text})" if isinstance(node, _LOOSE) else text

    # Decisions

    def _block(self, body: Sequence[ast.stmt], after: int | None) -> None:
        """`after` is the line that runs next, unless the function ends."""
        for index, node in enumerate(body, 1):
            self._statement(node, body[index].lineno if index < len(body) else after)

    def _statement(self, node: ast.stmt, after: int | None) -> None:
        match node:
            case ast.If() | ast.While() | ast.For():
                otherwise = node.orelse[0].lineno if node.orelse else after or node.lineno
                if isinstance(node, ast.For):
                    self._loop(node, node.iter, node.body[0].lineno, otherwise)
                else:
                    self._condition(node.test, node.body[0].lineno, otherwise)
                self._block(node.body, after if isinstance(node, ast.If) else node.lineno)
                self._block(node.orelse, after)
            case ast.Assert():
                self._condition(node.test, after or node.lineno, node.lineno)
                self._within(node.msg, after)
            case _:
                self._within(node, None if isinstance(node, ast.FunctionDef) else after)

    def _within(self, node: ast.AST | None, after: int | None = None) -> None:
        match node:
            case ast.BoolOp():
                for part in node.values:
                    self._within(part)
                    if part is not node.values[-1]:
                        self._add(node, *self._truth(part), node.lineno, node.lineno)
            case ast.Compare():
                for part in node.left, *node.comparators:
                    self._within(part)
                for link in list(self._links(node))[:-1]:
                    self._add(node, *link, node.lineno, node.lineno)
            case ast.IfExp():
                self._condition(node.test, node.body.lineno, node.orelse.lineno)
                self._within(node.body)
                self._within(node.orelse)
            case ast.comprehension():
                self._loop(node.iter, node.iter, node.iter.lineno, node.iter.lineno)
                for test in node.ifs:
                    self._condition(test, test.lineno, test.lineno)
            case ast.match_case(pattern=pattern):
                for each in ast.walk(pattern):
                    self._pattern(each, pattern.lineno)
                if node.guard:
                    self._condition(node.guard, node.body[0].lineno, node.guard.lineno)
                self._block(node.body, after)
            case ast.AST():
                for _, value in ast.iter_fields(node):
                    parts = value if isinstance(value, list) else [value]
                    if parts and isinstance(parts[0], ast.stmt):
                        self._block(parts, after)
                    else:
                        for part in parts:
                            self._within(part, after)

    def _condition(self, node: ast.expr, then: int, otherwise: int) -> None:
        match node:
            case ast.BoolOp(op=operator, values=parts):
                for part, following in pairwise(parts):
                    if isinstance(operator, ast.And):
                        self._condition(part, following.lineno, otherwise)
                    else:
                        self._condition(part, then, following.lineno)
                self._condition(parts[-1], then, otherwise)
            case ast.UnaryOp(op=ast.Not()):
                self._condition(node.operand, otherwise, then)
            case ast.Compare():
                for part in node.left, *node.comparators:
                    self._within(part)
                *first, last = self._links(node)
                for link in first:
                    self._add(node, *link, node.lineno, otherwise)
                self._add(node, *last, then, otherwise)
            case _:
                self._within(node)
                self._add(node, *self._truth(node), then, otherwise)

    def _pattern(self, node: ast.AST, line: int) -> None:
        """A pattern with parts is lowered to a test that its shape is missing, then theirs."""
        match node:
            case ast.MatchValue() | ast.MatchSingleton():
                text = self._operand(node)
                self._add(node, f"matches {text}", f"does not match {text}", line, line)
            case ast.MatchSequence() | ast.MatchMapping() | ast.MatchClass():
                text = self._operand(node)
                self._add(node, f"not shaped like {text}", f"shaped like {text}", line, line)

    def _loop(self, at: ast.For | ast.expr, items: ast.expr, then: int, otherwise: int) -> None:
        self._within(items)
        text = self._operand(items)
        self._add(at, f"more in {text}", f"end of {text}", then, otherwise)

    def _truth(self, node: ast.expr) -> tuple[str, str]:
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            return next(self._links(node))
        return self._operand(node), f"not {self._operand(node)}"

    def _links(self, node: ast.Compare) -> Iterator[tuple[str, str]]:
        operands = pairwise(map(self._operand, (node.left, *node.comparators)))
        for operator, (left, right) in zip(node.ops, operands, strict=True):
            symbol = _SYMBOLS[type(operator)]
            holds, opposite = f"{left} {symbol} {right}", _OPPOSITES.get(symbol)
            yield holds, f"{left} {opposite} {right}" if opposite else f"not {holds}"

    def _add(
        self, at: ast.For | ast.expr | ast.pattern, holds: str, fails: str, then: int, other: int
    ) -> None:
        decision = Decision(Side(fails, other), Side(holds, then))
        self.decisions[at.lineno, at.col_offset + 1].append(decision)

    # Statements

    def headers(self, function: ast.FunctionDef) -> dict[int, list[Header]]:
        """By line, in the order of the nodes that the function's graph has there."""
        found: dict[int, list[Header]] = defaultdict(list)
        pending: list[ast.AST] = [function]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.stmt | ast.ExceptHandler):
                found[node.lineno] += self._headers(node)
            is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            if node is function or not is_scope:
                pending += reversed(list(ast.iter_child_nodes(node)))
        return found

    def _headers(self, node: ast.stmt | ast.ExceptHandler) -> list[Header]:
        def header(text: str, last: ast.expr | ast.stmt | None, decides: bool = False) -> Header:
            end = (last and last.end_lineno) or node.lineno
            return Header(text, range(node.lineno, end + 1), decides)

        match node:
            case ast.If(test=test) | ast.While(test=test):
                return [header(f"{type(node).__name__.lower()} {self._text(test)}", test, True)]
            case ast.For(target=target, iter=items):
                return [
                    header(f"iter({self._text(items)})", items),
                    header(f"if more in {self._operand(items)}", None, True),
                    header(f"{self._text(target)} = the next item", target),
                ]
            case ast.With(items=items):
                managers = [item.context_expr for item in items]
                return [header(f"with {', '.join(map(self._text, managers))}", managers[-1])]
            case ast.Match(subject=subject):
                return [header(f"match {self._text(subject)}", subject)]
            case ast.Try() | ast.TryStar():
                return [header("try", None)]
            case ast.ExceptHandler(type=caught):
                return [header(f"except {self._text(caught)}" if caught else "except", caught)]
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                return [header(f"def {name}", None)]
            case ast.ClassDef(name=name):
                return [header(f"class {name}", None)]
        return [header(self._text(node), node)]
