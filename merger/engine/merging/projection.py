"""Turns constraints over old versions and inputs into a formula over the cells at a key.

Whatever is not a cell is existential. Putting any term in its place gives a formula that implies
the quantified one, so every choice of witness is sound; a good choice lets more paths merge.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from merger.engine import tuning
from merger.engine.cells import Cell
from merger.solver.solver import connected
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.rewrite import replaced
from merger.terms.term import Term, constant, leaves, symbol, symbols_in


def named(cell: Cell) -> Term:
    """Stands for a cell in a formula."""
    return symbol(cell, cell.initial.sort)


def _existentials(term: Term) -> set[Term]:
    return {each for each in symbols_in(term) if not isinstance(each.value, Cell)}


def project(
    equations: Sequence[tuple[Cell, Term]],
    facts: Sequence[Term],
    witnesses: Mapping[Term, Term],
) -> Term:
    """Each cell equals its term, and the facts hold, for some values of the existentials.

    One that no equation can be solved for takes its value from `witnesses`. An input stands for
    itself: the same read on the path that is being tested.
    """
    cells = [named(cell) for cell, _ in equations]
    terms = [*(term for _, term in equations), *facts]
    for index, cell in enumerate(cells):
        if _existentials(terms[index]):
            elsewhere = set().union(*map(_existentials, terms[:index] + terms[index + 1 :]))
            if solution := _solve(cell, terms[index], elsewhere):
                terms = replaced(terms, dict([solution]))
    terms[: len(cells)] = map(op.equal, cells, terms)

    # The rest held on the path that the formula comes from, so it is true for some values.
    of_cells = frozenset().union(*(symbols_in(term) - _existentials(term) for term in terms))
    formula = op.all_of(connected(of_cells, terms))
    unsolved = _existentials(formula)
    bits = [each for each in leaves(formula, "symbol") if each in unsolved and each.sort == 1]
    if len(bits) <= tuning.MOST_EXPANDED_BITS:
        for bit in bits:
            formula = op.any_of(replaced([formula], {bit: constant(n, 1)})[0] for n in (0, 1))
    return replaced([formula], witnesses)[0]


def _solve(value: Term, term: Term, elsewhere: set[Term]) -> tuple[Term, Term] | None:
    """An existential in `term`, and what it is if `term` equals `value`."""
    match term.op, term.args:
        case "symbol", _:
            return term, value
        case "zext" | "sext", (inner,):
            return _solve(op.extract(value, 0, inner.sort), inner, elsewhere)
        case "add" | "sub" | "xor", (a, b) if not _existentials(b):
            undo = {"add": op.sub, "sub": op.add, "xor": op.xor}[term.op]
            return _solve(undo(value, b), a, elsewhere)
        case "add" | "sub" | "xor", (a, b) if not _existentials(a):
            rest = op.sub(a, value) if term.op == "sub" else op.sub(value, a)
            return _solve(op.xor(value, a) if term.op == "xor" else rest, b, elsewhere)
        case "int_add", (a, b) if not (_existentials(a) and _existentials(b)):
            unknown, known = (a, b) if _existentials(a) else (b, a)
            return _solve(integers.sub(value, known), unknown, elsewhere)
        case "int_mul", (a, b) if b.is_constant:
            return _solve(integers.floordiv(value, b), a, elsewhere)
        case "float_neg", (inner,):
            return _solve(floats.neg(value), inner, elsewhere)
        case "bounded", (inner, _):
            return _solve(value, inner, elsewhere)
        # A remainder is its own remainder. That witness would lose what else is known of `a`.
        case "urem" | "srem" | "bitand" | "int_mod" | "int_and", (a, b) if b.is_constant:
            return _solve(value, a, elsewhere) if elsewhere.isdisjoint(symbols_in(a)) else None
    return None
