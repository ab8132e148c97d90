"""Lowers the patterns of a match statement to conditions."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from merger.frontend.python.emitter import Emitter, Unsupported, Value, constant, store
from merger.frontend.python.expressions import expression, tested


def matches(e: Emitter, pattern: ast.pattern, subject: Value) -> ast.expr:
    """`subject` may be evaluated any number of times."""
    match pattern:
        case ast.MatchValue():
            equal = e.emit("binary", pattern, subject, expression(e, pattern.value), detail="eq")
            return tested(e, equal, pattern)
        case ast.MatchSingleton():
            return tested(e, e.emit("same", pattern, subject, constant(pattern.value)), pattern)
        case ast.MatchOr():
            return ast.BoolOp(ast.Or(), [matches(e, each, subject) for each in pattern.patterns])
        case ast.MatchAs(pattern=inner, name=name):
            tests = [matches(e, inner, subject)] if inner else []
            return _all([*tests, _capture(e, name, subject, pattern)])
        case ast.MatchStar(name=name):
            return _capture(e, name, subject, pattern)
        case ast.MatchSequence(patterns=parts):
            stars = [index for index, part in enumerate(parts) if isinstance(part, ast.MatchStar)]
            shape = constant(len(parts)), constant(stars[0] if stars else None)
            return _parts(e, pattern, e.helper("match_sequence", pattern, subject, *shape), parts)
        case ast.MatchMapping(patterns=parts, rest=rest):
            listed = [expression(e, key) for key in pattern.keys]
            keys, again = e.kept(e.emit("build", pattern, *listed, detail="tuple"), pattern)
            test = _parts(e, pattern, e.helper("match_mapping", pattern, subject, keys), parts)
            others = e.helper("mapping_rest", pattern, subject, again)
            return _all([test, _capture(e, rest, others, pattern)])
        case ast.MatchClass(patterns=parts):
            names = e.emit("build", pattern, *map(constant, pattern.kwd_attrs), detail="tuple")
            shape = constant(len(parts)), names
            found = e.helper("match_class", pattern, subject, expression(e, pattern.cls), *shape)
            return _parts(e, pattern, found, [*parts, *pattern.kwd_patterns])
    raise Unsupported


def _all(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [*tests, ast.Constant(True)])


def _capture(e: Emitter, name: str | None, value: Value, at: ast.AST) -> ast.expr:
    if name is None:
        return ast.Constant(True)
    return ast.List([ast.NamedExpr(store(name), e.assigned(name, value, at))], ast.Load())


def _parts(e: Emitter, at: ast.AST, found: Value, parts: Sequence[ast.pattern]) -> ast.expr:
    """`found` is None, or a list with a value for each part."""
    first, again = e.kept(found, at)
    missing = tested(e, e.emit("same", at, first, constant(None)), at)
    tests: list[ast.expr] = [ast.UnaryOp(ast.Not(), missing)]
    for index, part in enumerate(parts):
        item, item_again = e.kept(e.emit("item", at, again, constant(index)), at)
        tests += ast.List([item.code], ast.Load()), matches(e, part, item_again)
    return _all(tests)
