"""Turns terms into z3's, and checks them. Floats come as circuits, and integers as `relaxation`
leaves them.

Terms are made with z3's C functions: its operators check sorts at several times the cost.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, Literal

import z3

from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.term import BOOL, INDEX_BITS, INT, Term, constant, leaves, symbols_of

Theory = Literal["bits", "arrays", "integers", "circuits"]

_SOLVERS: dict[Theory, Callable[..., z3.Solver]] = {
    # `SolverFor` would make z3's global context too, which takes as long as ten queries.
    "bits": lambda ctx: z3.Solver(
        z3.Z3_mk_solver_for_logic(ctx.ref(), z3.to_symbol("QF_BV", ctx)), ctx
    ),
    "arrays": z3.Solver,
    "integers": z3.SimpleSolver,
    # QF_BV's further rewriting costs the circuits of floats more than it saves.
    "circuits": lambda ctx: z3.Then("simplify", "bit-blast", "sat", ctx=ctx).solver(),
}
_CALLS = {
    **{name: name for name in ("not", "ite", "concat", "store", "select")},
    **{name: f"bv{name}" for name in ("add", "sub", "mul", "udiv", "urem", "sdiv", "srem")},
    **{name: f"bv{name}" for name in ("ult", "slt", "xor", "shl", "lshr", "ashr")},
    "equal": "eq",
    "bitand": "bvand",
    "bitor": "bvor",
    "int_less": "lt",
    "int_floordiv": "div",  # these two agree with Python only for a positive divisor
    "int_mod": "mod",
}
_ON_LISTS = {"and": "and", "or": "or", "int_add": "add", "int_mul": "mul"}


class Context:
    def __init__(self) -> None:
        self._z3 = z3.Context()
        self.known: dict[Term, z3.Ast] = {}
        self._made: list[z3.AstRef] = []
        """z3 frees a term that nothing refers to."""
        self._with_arrays: set[Term] = set()
        self._sorts: dict[int, z3.Sort] = {}
        self._solvers: dict[Theory, tuple[z3.Solver, tuple[int, int]]] = {}
        """Each with the effort and the memory that it is set to."""

    def check(
        self, constraints: Sequence[Term], effort: int, seconds: float, theory: Theory, memory: int
    ) -> dict[Term, int] | str:
        """A model, `unsat` or `unknown`. `memory` is in MiB, or 0 for no limit."""
        translated, context = [self._translate(term) for term in constraints], self._z3.ref()
        if not self._with_arrays.isdisjoint(constraints):
            theory = "arrays"
        solver, limit = self._solvers.get(theory) or (_SOLVERS[theory](ctx=self._z3), None)
        if limit != (effort, memory):
            solver.set(rlimit=effort, **({"max_memory": memory} if memory else {}))
            self._solvers[theory] = solver, (effort, memory)
        # Setting a solver's own parameters changes its later models, so the clock must not do that.
        z3.Z3_update_param_value(context, "timeout", str(max(1, math.ceil(1000 * seconds))))
        solver.push()
        for assertion in translated:
            z3.Z3_solver_assert(context, solver.solver, assertion)
        verdict = z3.CheckSatResult(z3.Z3_solver_check(context, solver.solver))
        answer: dict[Term, int] | str = str(verdict)
        if verdict == z3.sat:
            model, symbols = solver.model(), symbols_of(constraints)
            answer = {each: self._value(model, each) for each in symbols if each.sort >= 0}
        elif verdict == z3.unknown and "keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt  # z3 takes SIGINT for itself while it works
        solver.pop()
        return answer

    def as_smt_lib(self, constraints: Sequence[Term]) -> str:
        """Not by way of a solver, which would bring in operations that only z3 knows."""
        *first, last = map(self._translate, constraints)
        parts = len(first), (z3.Ast * len(first))(*first), last
        return str(
            z3.Z3_benchmark_to_smtlib_string(self._z3.ref(), "", "ALL", "unknown", "", *parts)
        )

    def _value(self, model: z3.ModelRef, symbol: Term) -> int:
        context, result = self._z3.ref(), (z3.Ast * 1)()
        z3.Z3_model_eval(context, model.model, self.known[symbol], True, result)
        if symbol.sort == BOOL:
            return int(z3.Z3_get_bool_value(context, result[0]) > 0)
        # By way of Decimal, since `int` and `str` refuse to convert long numbers.
        return int(Decimal(z3.Z3_get_numeral_string(context, result[0])))

    def _make(self, name: str, *args: object) -> Any:
        made = getattr(z3, f"Z3_mk_{name}")(self._z3.ref(), *args)
        self._made.append(z3.AstRef(made, self._z3))
        return made

    def _translate(self, term: Term) -> z3.Ast:
        known = self.known.get(term)
        if known is None:
            known = self.known[term] = self._build(term)
        return known

    def _sort(self, sort: int) -> z3.Sort:
        if sort not in self._sorts:
            if sort < 0:
                made = self._make("array_sort", self._sort(INDEX_BITS), self._sort(-sort))
            elif sort in (BOOL, INT):
                made = self._make("bool_sort" if sort == BOOL else "int_sort")
            else:
                made = self._make("bv_sort", sort)
            self._sorts[sort] = made
        return self._sorts[sort]

    def _build(self, term: Term) -> z3.Ast:
        parts, make = term.args, self._make
        if term.op == "select" and parts[0].op == "table":
            return self._same(term, arrays.look_up(parts[0].value, parts[1]))
        if term.op == "numeral":
            return self._same(term, parts[0])
        if term.op in ("mul", "udiv", "urem") and (narrow := _narrowed(term)) is not None:
            return self._same(term, narrow)
        args = []
        for part in parts:
            args.append(self._translate(part))
        if term.sort < 0 or not self._with_arrays.isdisjoint(parts):
            self._with_arrays.add(term)
        match term.op:
            case name if name in _CALLS:
                return make(_CALLS[name], *args)
            case name if name in _ON_LISTS:
                return make(_ON_LISTS[name], 2, (z3.Ast * 2)(*args))
            case "constant" if term.sort == BOOL:
                return make("true" if term.low else "false")
            case "constant":
                return make("numeral", str(Decimal(term.low)), self._sort(term.sort))
            case "symbol":
                return make("fresh_const", "s", self._sort(term.sort))
            case "zext" | "sext":
                name = "zero_ext" if term.op == "zext" else "sign_ext"
                return make(name, term.sort - parts[0].sort, *args)
            case "extract":
                return make("extract", term.value + term.sort - 1, term.value, *args)
            case "filled":
                return make("const_array", self._sort(INDEX_BITS), *args)
            case "table":
                return self._table(term.value)
            case "blend":
                return self._blend(*args)
        # What is left is `apply`: an uninterpreted function over the integers.
        count, sort, name = len(args), self._sort(INT), z3.to_symbol(term.value, self._z3)
        function = make("func_decl", name, count, (z3.Sort * count)(*[sort] * count), sort)
        return make("app", function, count, (z3.Ast * count)(*args))

    def _same(self, term: Term, other: Term) -> z3.Ast:
        translated = self._translate(other)
        for symbol in leaves(term, "symbol"):  # `other` may lack some that a model needs
            self._translate(symbol)
        if other in self._with_arrays:
            self._with_arrays.add(term)
        return translated

    def _table(self, data: bytes) -> z3.Ast:
        table = arrays.filled(constant(0, 8))
        for index, byte in enumerate(data):
            if byte:
                table = arrays.store(table, constant(index, INDEX_BITS), constant(byte, 8))
        return self._translate(table)

    def _blend(self, *args: z3.Ast) -> z3.Ast:
        (old, start, count, source, source_start), make = args, self._make
        index = make("const", z3.to_symbol("index", self._z3), self._sort(INDEX_BITS))
        within = make("bvsub", index, start)
        copied = make("select", source, make("bvadd", within, source_start))
        element = make("ite", make("bvult", within, count), copied, make("select", old, index))
        return make("lambda_const", 1, (z3.Ast * 1)(index), element)


def _narrowed(term: Term) -> Term | None:
    """The same value from a smaller circuit, if the operands' high bits are known to be clear."""
    a, b = term.args
    if term.op != "mul" and not b.low:
        return None
    bits = (a.high * b.high if term.op == "mul" else a.high | b.high).bit_length()
    if not 0 < bits < term.sort:
        return None
    narrow = getattr(op, term.op)(op.extract(a, 0, bits), op.extract(b, 0, bits))
    return op.zext(narrow, term.sort)
