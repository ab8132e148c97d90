"""Asks z3. Its C interface is used directly, since a z3py object costs several times a C call."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum
from typing import Any

import z3
from z3 import z3core as core

from merger.engine import arrays
from merger.engine import operators as op
from merger.engine.terms import BOOL, INDEX_BITS, Term, constant, symbols_in


class NoModel(Enum):
    UNSATISFIABLE = "unsatisfiable"
    UNKNOWN = "unknown"


Answer = dict[Term, int] | NoModel

_CALLS = {
    "not": core.Z3_mk_not,
    "ite": core.Z3_mk_ite,
    "equal": core.Z3_mk_eq,
    "bitand": core.Z3_mk_bvand,
    "bitor": core.Z3_mk_bvor,
    "concat": core.Z3_mk_concat,
    "store": core.Z3_mk_store,
    "select": core.Z3_mk_select,
    **{
        name: getattr(core, f"Z3_mk_bv{name}")
        for name in (
            *("ult", "slt", "add", "sub", "mul", "udiv", "urem", "sdiv", "srem"),
            *("xor", "shl", "lshr", "ashr"),
        )
    },
}
_MOST_TERMS = 300_000


class Backend:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        """A new context frees every translated term at once."""
        self._context = z3.Context()
        self._ref = self._context.ref()
        self._translated: dict[Term, Any] = {}
        self._with_arrays: set[Term] = set()
        self._sorts: dict[int, z3.SortRef] = {}
        self._solvers = {
            False: z3.SolverFor("QF_BV", ctx=self._context),
            True: z3.Solver(ctx=self._context),
        }
        self._limits: dict[bool, tuple[int, int]] = {}

    def check(self, constraints: Sequence[Term], effort: int, seconds: float) -> Answer:
        """`effort` is in z3's resource units, which unlike time are the same on every run."""
        if len(self._translated) > _MOST_TERMS:
            self._reset()
        translated = [self._translate(term) for term in constraints]
        with_arrays = not self._with_arrays.isdisjoint(constraints)
        solver, limits = self._solvers[with_arrays], (effort, math.ceil(seconds))
        if self._limits.get(with_arrays) != limits:
            self._limits[with_arrays] = limits
            solver.set(rlimit=effort, timeout=max(1, 1000 * limits[1]))
        solver.push()
        try:
            for assertion in translated:
                core.Z3_solver_assert(self._ref, solver.solver, assertion)
            verdict = core.Z3_solver_check(self._ref, solver.solver)
            if verdict == z3.Z3_L_TRUE:
                return self._values(solver.model(), constraints)
            if verdict == z3.Z3_L_FALSE:
                return NoModel.UNSATISFIABLE
            if "keyboard" in solver.reason_unknown():  # z3 takes SIGINT for itself while it works
                raise KeyboardInterrupt
            return NoModel.UNKNOWN
        finally:
            solver.pop()

    def _values(self, model: z3.ModelRef, constraints: Sequence[Term]) -> dict[Term, int]:
        values = {}
        result = (z3.Ast * 1)()
        for symbol in frozenset().union(*map(symbols_in, constraints)):
            if symbol.sort >= 0:
                core.Z3_model_eval(self._ref, model.model, self._translated[symbol], True, result)
                if symbol.sort == BOOL:
                    values[symbol] = int(core.Z3_get_bool_value(self._ref, result[0]) > 0)
                else:
                    values[symbol] = int(core.Z3_get_numeral_string(self._ref, result[0]))
        return values

    def _sort(self, sort: int) -> Any:
        if sort not in self._sorts:
            if sort < 0:
                index, element = (z3.BitVecSort(n, self._context) for n in (INDEX_BITS, -sort))
                self._sorts[sort] = z3.ArraySort(index, element)
            else:
                made = z3.BitVecSort(sort, self._context) if sort else z3.BoolSort(self._context)
                self._sorts[sort] = made
        return self._sorts[sort].ast

    def _translate(self, term: Term) -> Any:
        known = self._translated.get(term)
        if known is None:
            known = self._translated[term] = self._keep(self._build(term))
        return known

    def _keep(self, ast: Any) -> Any:
        core.Z3_inc_ref(self._ref, ast)
        return ast

    def _build(self, term: Term) -> Any:
        ref, parts = self._ref, term.args
        if term.op == "select" and parts[0].op == "table":
            return self._same(term, arrays.look_up(parts[0].value, parts[1]))
        if term.op in ("mul", "udiv", "urem") and (narrow := _narrowed(term)) is not None:
            return self._same(term, narrow)
        args = []
        for part in parts:
            args.append(self._translate(part))
        if term.sort < 0 or not self._with_arrays.isdisjoint(parts):
            self._with_arrays.add(term)
        match term.op:
            case "constant" if term.sort == BOOL:
                return core.Z3_mk_true(ref) if term.low else core.Z3_mk_false(ref)
            case "constant":
                return core.Z3_mk_numeral(ref, str(term.low), self._sort(term.sort))
            case "symbol":
                return core.Z3_mk_fresh_const(ref, "s", self._sort(term.sort))
            case "and" | "or":
                call = core.Z3_mk_and if term.op == "and" else core.Z3_mk_or
                return call(ref, 2, (z3.Ast * 2)(*args))
            case "zext":
                return core.Z3_mk_zero_ext(ref, term.sort - parts[0].sort, args[0])
            case "sext":
                return core.Z3_mk_sign_ext(ref, term.sort - parts[0].sort, args[0])
            case "extract":
                return core.Z3_mk_extract(ref, term.value + term.sort - 1, term.value, args[0])
            case "filled":
                return core.Z3_mk_const_array(ref, self._sort(INDEX_BITS), args[0])
            case "table":
                array = arrays.filled(constant(0, 8))
                for index, byte in enumerate(term.value):
                    if byte:
                        array = arrays.store(array, constant(index, INDEX_BITS), constant(byte, 8))
                return self._translate(array)
            case "blend":
                return self._blend(*(z3.z3._to_expr_ref(arg, self._context) for arg in args))
        return _CALLS[term.op](ref, *args)

    def _same(self, term: Term, other: Term) -> Any:
        translated = self._translate(other)
        for symbol in symbols_in(term):  # `other` may have lost some, and a model needs them all
            self._translate(symbol)
        if other in self._with_arrays:
            self._with_arrays.add(term)
        return translated

    def _blend(self, old: Any, start: Any, count: Any, source: Any, source_start: Any) -> Any:
        index = z3.BitVec("index", INDEX_BITS, self._context)
        copied = source[index - start + source_start]
        blended = z3.Lambda([index], z3.If(z3.ULT(index - start, count), copied, old[index]))
        return self._keep(blended.ast)


def _narrowed(term: Term) -> Term | None:
    """The same value from a smaller circuit, where the operands' high bits are known to be clear."""
    a, b = term.args
    if term.op != "mul" and not b.low:
        return None
    bits = (a.high * b.high if term.op == "mul" else a.high | b.high).bit_length()
    if not 0 < bits < term.sort:
        return None
    narrow = getattr(op, term.op)(op.extract(a, 0, bits), op.extract(b, 0, bits))
    return op.zext(narrow, term.sort)
