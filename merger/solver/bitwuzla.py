"""Asks Bitwuzla about circuits. It keeps what it has learnt from one question to the next, so one
that runs out of effort goes on where it stopped when it is asked again."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import repeat
from operator import length_hint, or_
from time import monotonic
from typing import Any

import bitwuzla
from bitwuzla import Kind, Option, Result

from merger.solver import tuning
from merger.solver.backend import Answer, NoModel
from merger.terms.term import BOOL, Term

_KINDS = {
    **{name: getattr(Kind, name.upper()) for name in ("not", "and", "or", "ite", "equal")},
    **{
        name: getattr(Kind, f"BV_{name.upper()}")
        for name in (
            *("add", "sub", "mul", "udiv", "urem", "sdiv", "srem"),
            *("ult", "slt", "xor", "shl", "ashr", "concat"),
        )
    },
    **{"bitand": Kind.BV_AND, "bitor": Kind.BV_OR, "lshr": Kind.BV_SHR},
}


class Bitwuzla:
    def __init__(self) -> None:
        self._terms, options = bitwuzla.TermManager(), bitwuzla.Options()
        options.set(Option.PRODUCE_MODELS, True)
        self._solver = bitwuzla.Bitwuzla(self._terms, options)
        self._sort = cache(self._terms.mk_bv_sort)
        self._known: dict[Term, Any] = {}

    def check(
        self, goal: Term, symbols: Sequence[Term], effort: int, seconds: float
    ) -> tuple[Answer, int]:
        """Also returns the effort that it took. That is counted by how often the solver asks
        whether to stop. No Python code runs to answer, so no signal handler can raise in there."""
        allowed = max(effort // tuning.EFFORT_OF_A_POLL, 1)
        polls, clock = repeat(False, allowed), iter(monotonic, None)
        answers = map(or_, polls, map((monotonic() + seconds).__lt__, clock))
        self._solver.configure_terminator(partial(next, answers, True))
        result = self._solver.check_sat(self._translated(goal))
        spent = (allowed - length_hint(polls)) * tuning.EFFORT_OF_A_POLL
        if result != Result.SAT:
            return NoModel.UNSATISFIABLE if result == Result.UNSAT else NoModel.UNKNOWN, spent
        return {each: self._value(each) for each in symbols if each in self._known}, spent

    def _value(self, symbol: Term) -> int:
        value = self._solver.get_value(self._known[symbol])
        return int(value.value()) if symbol.sort == BOOL else int(value.value(16), 16)

    def _translated(self, term: Term) -> Any:
        if (known := self._known.get(term)) is None:
            known = self._known[term] = self._built(term)
        return known

    def _built(self, term: Term) -> Any:
        terms, args = self._terms, []
        for arg in term.args:
            args.append(self._translated(arg))
        match term.op:
            case "constant" if term.sort == BOOL:
                return terms.mk_true() if term.low else terms.mk_false()
            case "constant":
                return terms.mk_bv_value(self._sort(term.sort), f"{term.low:x}", 16)
            case "symbol":
                return terms.mk_const(self._sort(term.sort) if term.sort else terms.mk_bool_sort())
            case "zext" | "sext":
                kind = Kind.BV_ZERO_EXTEND if term.op == "zext" else Kind.BV_SIGN_EXTEND
                return terms.mk_term(kind, args, [term.sort - term.args[0].sort])
            case "extract":
                bits = [term.value + term.sort - 1, term.value]
                return terms.mk_term(Kind.BV_EXTRACT, args, bits)
        return terms.mk_term(_KINDS[term.op], args)
