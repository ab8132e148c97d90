"""Asks z3, which is loaded when the first query needs it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Literal

from merger.terms.term import Term, symbols_of

if TYPE_CHECKING:
    from merger.solver.libz3 import Context, Handle
    from merger.solver.translation import Translation


class NoModel(Enum):
    UNSATISFIABLE = "unsatisfiable"
    UNKNOWN = "unknown"


Answer = dict[Term, int] | NoModel
Theory = Literal["bits", "arrays", "integers", "floats", "circuits"]

_MOST_TERMS = 300_000
_preloaded: list[Translation] = []


def _new_translation() -> Translation:
    from merger.solver.translation import Translation

    return Translation()


def preload() -> None:
    """Loads z3 and makes the next backend's context, for a caller that has time to spare."""
    if not _preloaded:
        _preloaded.append(_new_translation())


def _new_solver(z3: Context, theory: Theory) -> Handle:
    match theory:
        case "bits":
            solver: Handle = z3.mk_solver_for_logic(z3.mk_string_symbol(b"QF_BV"))
        case "arrays":
            solver = z3.mk_solver()
        case "integers":
            solver = z3.mk_simple_solver()
        case "floats":
            solver = _from_tactics(z3, b"qffp")
        case "circuits":  # QF_BV's further rewriting costs these more than it saves
            solver = _from_tactics(z3, b"simplify", b"bit-blast", b"sat")
    return z3.keep(solver, "solver_")


def _from_tactics(z3: Context, first: bytes, *others: bytes) -> Handle:
    tactic = z3.keep(z3.mk_tactic(first), "tactic_")
    for name in others:
        following = z3.keep(z3.mk_tactic(name), "tactic_")
        tactic = z3.keep(z3.tactic_and_then(tactic, following), "tactic_")
    solver: Handle = z3.mk_solver_from_tactic(tactic)
    return solver


class Backend:
    def __init__(self) -> None:
        self._translation: Translation | None = None
        self._solvers: dict[Theory, Handle] = {}
        self._efforts: dict[Theory, int] = {}

    def check(
        self, constraints: Sequence[Term], effort: int, seconds: float, theory: Theory = "bits"
    ) -> Answer:
        """`effort` is in z3's resource units, which unlike time are the same on every run."""
        translation = self._current()
        z3, translated = translation.z3, [translation.translate(term) for term in constraints]
        if not translation.with_arrays.isdisjoint(constraints):
            theory = "arrays"
        solver = self._solver(z3, theory, effort)
        # Setting a solver's own parameters changes its later models, so the clock must not do that.
        z3.update_param_value(b"timeout", b"%d" % max(1, math.ceil(1000 * seconds)))
        z3.solver_push(solver)
        try:
            for assertion in translated:
                z3.solver_assert(solver, assertion)
                z3.check_last_call()
            verdict = z3.solver_check(solver)
            if verdict > 0:
                return _values(translation, solver, constraints)
            if verdict < 0:
                return NoModel.UNSATISFIABLE
            # z3 takes SIGINT for itself while it works.
            if b"keyboard" in z3.solver_get_reason_unknown(solver):
                raise KeyboardInterrupt
            return NoModel.UNKNOWN
        finally:
            z3.solver_pop(solver, 1)

    def _current(self) -> Translation:
        """A new context frees every translated term at once."""
        if self._translation is None or len(self._translation.known) > _MOST_TERMS:
            self._translation = _preloaded.pop() if _preloaded else _new_translation()
            self._solvers, self._efforts = {}, {}
        return self._translation

    def _solver(self, z3: Context, theory: Theory, effort: int) -> Handle:
        if theory not in self._solvers:
            self._solvers[theory] = _new_solver(z3, theory)
        solver = self._solvers[theory]
        if self._efforts.get(theory) != effort:
            self._efforts[theory] = effort
            z3.params_inc_ref(params := z3.mk_params())
            z3.params_set_uint(params, z3.mk_string_symbol(b"rlimit"), effort)
            z3.solver_set_params(solver, params)
            z3.check_last_call()
            z3.params_dec_ref(params)
        return solver


def _values(translation: Translation, solver: Handle, constraints: Sequence[Term]) -> Answer:
    z3, symbols = translation.z3, symbols_of(constraints)
    model = z3.solver_get_model(solver)
    z3.check_last_call()
    z3.model_inc_ref(model)
    try:
        return {each: translation.value(model, each) for each in symbols if each.sort >= 0}
    finally:
        z3.model_dec_ref(model)
