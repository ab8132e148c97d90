"""Refuses code that is nested past the limits, so that every later pass may recurse freely."""

from __future__ import annotations

from collections.abc import Iterable

from pycparser.c_ast import Node  # type: ignore[import-untyped]

from merger.frontend import limits
from merger.frontend.c.syntax.tokens import Token, span_of

_STEPS = {"LPAREN": 1, "LBRACKET": 1, "LBRACE": 1, "RPAREN": -1, "RBRACKET": -1, "RBRACE": -1}


def check_brackets(tokens: Iterable[Token]) -> None:
    depth, most = 0, limits.BRACKETS.most
    for token in tokens:
        if token.type in _STEPS and (depth := depth + _STEPS[token.type]) > most:
            raise span_of(token).past(limits.BRACKETS)


def check_declarator(declarator: Node, at: Token) -> None:
    """While it is parsed, since pycparser walks through all of it for each suffix."""
    for _ in range(limits.TYPE_DEPTH.most):
        if (declarator := getattr(declarator, "type", None)) is None:
            return
    raise span_of(at).past(limits.TYPE_DEPTH)


def is_too_deep(root: Node | list[Node]) -> bool:
    level = root if isinstance(root, list) else [root]
    for _ in range(limits.SYNTAX.most):
        # The declarators of a declaration share its type, which must not count once for each.
        level = list({id(child): child for node in level for child in _children(node)}.values())
        if not level:
            return False
    return True


def _children(node: object) -> Iterable[Node]:
    for name in getattr(node, "__slots__", ()):
        value = getattr(node, name)
        for item in value if isinstance(value, list) else (value,):
            if isinstance(item, Node):
                yield item
