"""Lifts GNU attributes out of the token stream.

They can stand almost anywhere, so the grammar is better off without them. Each is filed under
the token that follows it, and the innermost construct around that token claims it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from merger.frontend.c.syntax.tokens import Span, Token, span_of

_MAY_BE_LIFTED = frozenset(("__ATTRIBUTE__", "LBRACKET", "__EXTENSION__"))


@dataclass(eq=False, repr=False, slots=True)
class Attribute:
    """`name` has no enclosing underscores. An asm label is the attribute `asm`.

    `expression` is the parsed argument, for the attributes that need it.
    """

    name: str
    arguments: list[Token]
    span: Span
    expression: Any = None
    owner: tuple[str, int] | None = None


def lift(tokens: list[Token]) -> tuple[list[Token], dict[int, list[Attribute]]]:
    """The other tokens, and the attributes that precede each index into them."""
    rest: list[Token] = []
    attributes: dict[int, list[Attribute]] = {}
    index = 0
    for start in [place for place, token in enumerate(tokens) if token.type in _MAY_BE_LIFTED]:
        if start < index:
            continue
        rest += tokens[index:start]
        token = tokens[index := start]
        if token.type == "__ATTRIBUTE__":
            end = _closing(tokens, index + 1)
            attributes.setdefault(len(rest), []).extend(_read(tokens[index + 3 : end - 1]))
            index = end
        elif token.type == "LBRACKET" and [t.value for t in tokens[index + 1 : index + 2]] == ["["]:
            end = _closing(tokens, index)
            found = _bracketed(tokens[index + 2 : end - 1])
            if rest and rest[-1].type == "RBRACE":  # too late to change a struct's layout
                found = [attribute for attribute in found if attribute.name != "packed"]
            attributes.setdefault(len(rest), []).extend(found)
            index = end
        elif token.type != "__EXTENSION__":
            rest.append(token)
        index += 1
    return rest + tokens[index:], attributes


def _closing(tokens: list[Token], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        kind = tokens[index].type
        depth += (kind in ("LPAREN", "LBRACKET")) - (kind in ("RPAREN", "RBRACKET"))
        if depth <= 0:
            return index
    raise span_of(tokens[start - 1]).error("syntax error: this attribute is not closed")


def _read(tokens: list[Token]) -> list[Attribute]:
    attributes: list[Attribute] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if token.type == "LPAREN" and attributes:
            end = _closing(tokens, index)
            attributes[-1].arguments = tokens[index + 1 : end]
            index = end
        elif token.type == "COLON" and attributes:
            attributes[-1].name += ":"
        elif attributes and attributes[-1].name.endswith(":"):
            attributes[-1].name += token.value.strip("_")
        elif token.type != "COMMA":
            attributes.append(Attribute(token.value.strip("_"), [], span_of(token)))
        index += 1
    return attributes


def _bracketed(tokens: list[Token]) -> list[Attribute]:
    """gcc ignores other compilers' attributes, and of the standard's only one has an effect."""
    found = [x for x in _read(tokens) if x.name.startswith("gnu::") or x.name.lower() == "noreturn"]
    return [replace(item, name=item.name.removeprefix("gnu::").lower()) for item in found]
