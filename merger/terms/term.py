"""Terms over booleans, bit-vectors, arrays, integers and floats, independent of any solver.

`operators.py`, `arrays.py`, `integers.py` and `floats.py` build them and simplify as they go. A
term made of constants and symbols is hash-consed, so `is` compares it. One with a `Version`
in it belongs to a single path and is not.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, cast

BOOL = 0
"""A sort is a bit-vector's width, BOOL, INT, FLOAT, or minus the width of an array's elements."""
INT, FLOAT = 1 << 70, 1 << 71
"""So large that using one as a width raises OverflowError."""
INDEX_BITS = 64

UNBOUNDED = cast(int, math.inf)
"""As a bound of an INT term. It compares exactly with any integer."""
MOST_ZEROS = 2048
"""Caps `zeros` for INT terms, and stands for all the bits of 0."""
NAN_BITS = 0x7FF8 << 48
"""A FLOAT's value is its bits, and this is the only NaN."""
_FEW_SYMBOLS = 128  # a larger set takes more memory than fifty terms


class Term:
    """`low`, `high` and `zeros` hold in every state: the unsigned value lies between the first
    two, and so many of its lowest bits are clear. The value of an INT term has a sign."""

    __slots__ = (
        "args",
        "folded",
        "has_many_symbols",
        "high",
        "local",
        "low",
        "numeric",
        "op",
        "sort",
        "span",
        "symbols",
        "value",
        "zeros",
    )

    def __init__(self, op: str, sort: int, args: tuple[Term, ...], value: Any) -> None:
        self.op, self.sort, self.args, self.value = op, sort, args, value
        self.local = False
        """Whether a `Version` occurs in it."""
        self.numeric = sort >= INT
        """Whether an INT, a FLOAT or an operation on floats occurs in it."""
        self.low = self.zeros = 0
        if sort < INT:
            self.high = (1 << sort) - 1 if sort > 0 else 1
        else:
            self.low, self.high = (-UNBOUNDED, UNBOUNDED) if sort == INT else (0, (1 << 64) - 1)
        self.folded: Term | None = None
        self.span: tuple[int, int] | None = None
        self.symbols: frozenset[Term] | None = None
        self.has_many_symbols = False

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    def __repr__(self) -> str:
        parts = [self.op, *([] if self.value is None else [self.value]), *self.args]
        return f"({' '.join(map(str, parts))})" if self.args else str(self.value)


_table: dict[tuple[str, int, tuple[Term, ...], Hashable], Term] = {}


def make(
    op: str,
    sort: int,
    args: tuple[Term, ...] = (),
    value: Hashable = None,
    bounds: tuple[int, int] | None = None,
    zeros: int = 0,
) -> Term:
    local = False
    for arg in args:
        local |= arg.local
    if not local and (known := _table.get((op, sort, args, value))) is not None:
        return known
    if bounds and bounds[0] == bounds[1] and op != "constant":
        return constant(bounds[0], sort)
    term = Term(op, sort, args, value)
    term.local, term.zeros = local, zeros
    for arg in args:
        if arg.numeric:
            term.numeric = True
    if bounds:
        term.low, term.high = bounds
    if not local:
        _table[op, sort, args, value] = term
    return term


def constant(value: int, sort: int) -> Term:
    if sort < INT:
        value &= (1 << sort) - 1 if sort else 1
    else:
        value = int(value) if sort == INT else canonical(value)
    known = _table.get(("constant", sort, (), value))
    if known is not None:
        return known
    zeros = (value & -value).bit_length() - 1 if value else sort
    if sort >= INT:
        zeros = min(zeros, MOST_ZEROS) if sort == INT else 0
    return make("constant", sort, (), value, (value, value), zeros)


def canonical(bits: int) -> int:
    """Any integer as the value of a FLOAT."""
    return NAN_BITS if bits & (1 << 63) - 1 > 0x7FF << 52 else bits & (1 << 64) - 1


def symbol(name: Hashable, sort: int) -> Term:
    return make("symbol", sort, (), name)


FALSE, TRUE = constant(0, BOOL), constant(1, BOOL)


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


def symbols_in(term: Term) -> frozenset[Term]:
    if term.symbols is None and (found := few_symbols_in(term)) is not None:
        return found
    if term.symbols is None:
        term.symbols = _many_symbols_in(term)
    return term.symbols


def few_symbols_in(term: Term) -> frozenset[Term] | None:
    """None if there are many. A chain of n parts that each kept their set would take n² words."""
    if term.op == "symbol":
        return frozenset((term,))
    if term.symbols is None and not term.has_many_symbols:
        found: frozenset[Term] = frozenset()
        for arg in term.args:
            more = few_symbols_in(arg)
            if more is not None and not more <= found:
                found = more if found <= more else found | more
            if more is None or len(found) > _FEW_SYMBOLS:
                term.has_many_symbols = True
                return None
        term.symbols = found
    return term.symbols


def _many_symbols_in(term: Term) -> frozenset[Term]:
    found: set[Term] = set()
    seen, pending = {term}, [term]
    while pending:
        for arg in pending.pop().args:
            if arg not in seen:
                seen.add(arg)
                if (known := few_symbols_in(arg)) is None:
                    pending.append(arg)
                else:
                    found |= known
    return frozenset(found)


def leaves(term: Term, op: str) -> Iterator[Term]:
    """The symbols or the versions in a term, each once, from left to right."""
    seen: set[Term] = set()
    pending = [term]
    while pending:
        term = pending.pop()
        if term not in seen and (term.local or op != "version"):
            seen.add(term)
            if term.op == op:
                yield term
            pending += reversed(term.args)


def symbols_of(terms: Iterable[Term]) -> list[Term]:
    """In an order that does not depend on addresses, since z3's answers depend on it."""
    return list(leaves(Term("all", BOOL, tuple(terms), None), "symbol"))


def parts_of(terms: Iterable[Term]) -> list[Term]:
    """The terms and all that is in them, each after its own parts."""
    found: dict[Term, None] = {}

    def visit(term: Term) -> None:
        for arg in term.args:
            if arg not in found:
                visit(arg)
        found[term] = None

    for term in terms:
        visit(term)
    return list(found)


def forget_unused() -> None:
    """Drops the terms that only the table refers to. Newer terms go first, freeing their parts."""
    keys = list(_table)
    while keys:
        key = keys.pop()
        if sys.getrefcount(_table[key]) <= 2:  # the table's reference, and the call's
            del _table[key]
