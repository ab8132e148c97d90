"""Answers a series of questions about one large formula. It becomes a circuit if it can, for
Bitwuzla where that is installed and for z3 elsewhere. One with floats goes to the usual solver. So
at first does one that only adds and compares wide integers, which no circuit does well."""

from __future__ import annotations

from functools import cached_property, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from merger.solver.backend import Answer, Backend, NoModel
from merger.solver.narrowing import Narrowing, NoCircuit
from merger.solver.solver import Solver
from merger.solver.tuning import LONGEST_QUERY, MOST_LINEAR_FAILURES, THEORY_COST, WIDE_RANGE
from merger.terms import integers
from merger.terms.rewrite import substitution
from merger.terms.term import FALSE, INT, TRUE, UNBOUNDED, Term, parts_of, symbol, symbols_of

if TYPE_CHECKING:
    from merger.solver.bitwuzla import Bitwuzla

_LINEAR = frozenset(
    "constant symbol ranged bounded not and or ite equal int_add int_less".split()  # noqa: SIM905
)


def _is_linear(part: Term) -> bool:
    return part.op in _LINEAR or (part.op == "int_mul" and part.args[1].is_constant)


def _is_wide_and_linear(goal: Term) -> bool:
    parts = parts_of([goal]) if goal.numeric else []
    symbols = (it for it in parts if it.op == "symbol" and it.sort == INT)
    return any(it.high - it.low > WIDE_RANGE for it in symbols) and all(map(_is_linear, parts))


class LargeSolver:
    """`effort` adds up what the questions took, as far as a solver tells."""

    def __init__(self, usual: Solver) -> None:
        self._usual, self._narrowing, self._z3 = usual, Narrowing(), Backend()
        self.effort, self._last = 0, FALSE
        self._failures = 0
        self.resumes = False
        """Whether the last question, if it is asked again, goes on where it stopped."""
        self.is_hard = False
        """Whether a question that is no circuit has gone unanswered."""

    @cached_property
    def _bitwuzla(self) -> Bitwuzla | None:
        if not find_spec("bitwuzla"):
            return None

        from merger.solver.bitwuzla import Bitwuzla

        return Bitwuzla()

    def check(self, goal: Term, effort: int) -> Answer:
        if self._failures < MOST_LINEAR_FAILURES and _is_wide_and_linear(goal):
            if (answer := self._with_theories(goal, effort)) is not NoModel.UNKNOWN:
                return answer
            self._failures, self.effort = self._failures + 1, self.effort + effort
        try:
            circuit = self._narrowing.condition(goal)
        except NoCircuit:
            self.resumes = False
            answer = self._with_theories(goal, effort // THEORY_COST)
            self.is_hard |= answer is NoModel.UNKNOWN
            self.effort += effort * (answer is NoModel.UNKNOWN)
            return answer
        if circuit.is_constant:
            return NoModel.UNSATISFIABLE if circuit is FALSE else {}
        symbols = self._narrowing.symbols
        self._usual.queries += 1
        answer = self._usual.call(partial(self._ask, circuit, effort), LONGEST_QUERY)
        if isinstance(answer, NoModel):
            return answer
        value_of = self._narrowing.value_of
        return {each: value_of(each, answer.get(bits, 0)) for each, bits in symbols.items()}

    def _ask(self, circuit: Term, effort: int, seconds: float) -> Answer:
        if self._usual.transcript and circuit is not self._last:
            self._usual.transcript.add([circuit])
        self._last, self.resumes = circuit, self._bitwuzla is not None
        if self._bitwuzla:
            symbols = list(self._narrowing.symbols.values())
            answer, spent = self._bitwuzla.check(circuit, symbols, effort, seconds)
        else:
            answer = self._z3.check([circuit], effort, seconds)
            spent = effort * (answer is NoModel.UNKNOWN)
        self.effort += spent
        return answer

    def _with_theories(self, goal: Term, effort: int) -> Answer:
        """The usual solver knows no ranges, not even those of symbols."""
        bounded = (it for it in symbols_of([goal]) if it.sort == INT and it.high < UNBOUNDED)
        plain = {each: symbol(("wide", each.value), INT) for each in bounded}
        within = (integers.between(wide, each.low, each.high) for each, wide in plain.items())
        goal = substitution("symbol", lambda each: plain.get(each, each))(goal)
        answer = {} if goal is TRUE else self._usual.solve([*within, goal], effort)
        if isinstance(answer, NoModel):
            return answer
        return answer | {each: answer.get(wide, 0) for each, wide in plain.items()}
