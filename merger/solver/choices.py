"""Moves a comparison with a constant into the choices that it compares.

The length of a text is a choice among constants, and a byte that was copied is a choice between two
bytes. So `3 < strlen(text)` is one condition on all of the text. As a condition on each of four
bytes, value sets can settle it.
"""

from __future__ import annotations

from collections.abc import Callable

from merger.solver import tuning
from merger.terms import operators as op
from merger.terms.rewrite import rebuild
from merger.terms.term import BOOL, Term, few_symbols_in

_COMPARISONS = frozenset({"equal", "ult", "slt"})
_PASSED = _COMPARISONS | {"add", "sub", "mul", "bitand", "zext", "sext", "extract"}


class Choices:
    def __init__(self) -> None:
        self._done: dict[Term, Term] = {}

    def opened(self, condition: Term) -> Term:
        """An equivalent condition."""
        if len(self._done) > tuning.MOST_CACHED_TERMS:
            self._done.clear()
        return self._open(condition)

    def _open(self, term: Term) -> Term:
        if (result := self._done.get(term)) is None:
            symbols = few_symbols_in(term)
            if term.numeric or (symbols is not None and len(symbols) < 2):
                result = term
            elif term.op in _COMPARISONS and term.args[0].sort != BOOL:
                result = self._compare(term)
            elif all(arg.sort == BOOL for arg in term.args):
                result = rebuild(term, self._open)
            else:
                result = term
            self._done[term] = result
        return result

    def _compare(self, comparison: Term) -> Term:
        around, core = [], comparison
        while (
            core.op in _PASSED and len(varying := [a for a in core.args if not a.is_constant]) == 1
        ):
            around.append(core)
            core = varying[0]
        if core.op != "ite":
            return comparison
        done: dict[Term, Term] = {}

        def of(choice: Term) -> Term:
            if choice not in done:
                whole = choice
                for outer in reversed(around):
                    whole = rebuild(outer, _putting(whole))
                if choice.op == "ite" and not whole.is_constant:
                    condition, then, otherwise = choice.args
                    done[choice] = op.ite(self._open(condition), of(then), of(otherwise))
                else:
                    done[choice] = self._open(whole)
            return done[choice]

        return of(core)


def _putting(inner: Term) -> Callable[[Term], Term]:
    return lambda arg: arg if arg.is_constant else inner
