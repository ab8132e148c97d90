"""Finds the pointers that a function is prepared to find null."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merger.frontend.c.semantics import tree, types
from merger.frontend.c.semantics.uses import bare, callee_of, number_of, parts


def tested_for_null(everything: Sequence[object]) -> set[tree.Local | types.Field]:
    """The variables and members. An assertion that one is not null says the opposite."""
    asserted = {id(inner) for part in everything if _is_assertion(part) for inner in parts(part)}
    tested = set[tree.Local | types.Field]()
    for part in everything:
        for value in map(bare, _tested(part)) if id(part) not in asserted else ():
            match value:
                case tree.Name(symbol=tree.Local() as local):
                    tested.add(local)
                case tree.Member():
                    tested.add(value.field)
    return tested


def _is_assertion(part: object) -> bool:
    if not isinstance(part, tree.Statements | tree.Conditional):
        return False
    callees = (callee_of(inner) for inner in parts(part) if isinstance(inner, tree.Call))
    return any(callee and callee.name == "__assert_fail" for callee in callees)


def _tested(part: object) -> Iterator[tree.Expression]:
    match part:
        case tree.Test() | tree.Conditional():
            yield part.condition
        case tree.Binary(operator="&&" | "||"):
            yield from (part.left, part.right)
        case tree.Binary(operator="==" | "!=") if 0 in map(number_of, (part.left, part.right)):
            yield from (part.left, part.right)
