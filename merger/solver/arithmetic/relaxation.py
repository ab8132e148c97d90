"""Restates a query in z3's integer theory, keeping every model and perhaps admitting more.

A double becomes its rank, which makes comparisons linear. An operation that the theory lacks
becomes a stand-in: a symbol for an uninterpreted function's result, with facts that are true of
the real one. Where a model gives a stand-in the wrong value, `lemmas` rules that out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from merger.solver.arithmetic import axioms
from merger.solver.arithmetic.landmarks import first_where
from merger.solver.tuning import LEMMA_BITS
from merger.terms import floats
from merger.terms import integers as ints
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable, compute
from merger.terms.ieee import DOUBLE, OPERATIONS, TO_INTEGER
from merger.terms.integers import ONE, ZERO, number
from merger.terms.rewrite import rebuild
from merger.terms.term import FLOAT, INT, TRUE, Term, canonical, make, symbol, symbols_in

_INFINITY, _NAN = DOUBLE.infinity, DOUBLE.infinity + 1


class Relaxation:
    """Remembers its work, since one query shares most of its terms with the next."""

    def __init__(self) -> None:
        self.known: dict[Term, Term] = {}
        self._origins: list[Term] = []
        self._facts: dict[Term, list[Term]] = {}

    def query(self, constraints: Sequence[Term]) -> tuple[list[Term], list[Term]]:
        """The relaxed constraints with their facts, and the stand-ins that occur in them."""
        terms = [self._relax(term) for term in constraints]
        symbols: set[Term] = set()
        pending = list(terms)
        while pending:
            fresh = symbols_in(pending.pop()) - symbols
            symbols |= fresh
            for each in fresh:
                pending += self._facts.get(each, ())
        stand_ins = sorted(symbols & self._facts.keys(), key=lambda each: each.value[1])
        terms += [fact for each in stand_ins for fact in self._facts[each]]
        # A bounded symbol can simply be its term's value, unless something else depends on it.
        bounded = [each for each in stand_ins if self._origin(each).op == "bounded"]
        offsets = [self._origin(each).args[0] for each in bounded]
        if len(set(offsets) - symbols) < len(offsets):
            terms += [op.equal(each, _bounded(*self._origin(each).args)) for each in bounded]
        return terms, stand_ins

    def model(self, relaxed: Model) -> dict[Term, int]:
        model = {each: value for each, value in relaxed.items() if each not in self._facts}
        for each in filter(self._facts.__contains__, relaxed):
            origin = self._origin(each)
            if origin.op == "symbol":
                model[origin] = canonical(DOUBLE.at_rank(relaxed[each]))
            elif origin.op == "bounded":
                model.setdefault(origin.args[0], relaxed[each])
        return model

    def _origin(self, stand_in: Term) -> Term:
        return self._origins[int(stand_in.value[1])]

    def _relax(self, term: Term) -> Term:
        known = self.known.get(term)
        if known is None:
            known = self.known[term] = self._build(term)
        return known

    def _build(self, term: Term) -> Term:
        if term.sort == FLOAT and not term.args:
            if term.is_constant:
                return number(DOUBLE.rank(term.value))
            return self._stand_in(term)
        relax = self._relax
        match term.op, term.args:
            case _, ():
                return term
            case "bounded", (a, high):
                return self._stand_in(term) if a.op == "symbol" else _bounded(relax(a), high)
            case "int_floordiv" | "int_mod", (a, b):
                return _divided(term.op, relax(a), relax(b))
            case "int_abs", (a,):
                return _absolute(relax(a))
            case "int_and", (a, b) if b.is_constant:
                return _masked(relax(a), b.value)
            case "int_or" | "int_xor", (a, b):
                common = ints.mul(relax(ints.bitand(a, b)), number(1 + (term.op == "int_xor")))
                return ints.sub(ints.add(relax(a), relax(b)), common)
            case "int_shl" | "int_shr", (a, count):
                scale = relax(make("int_power", INT, (number(2), count)))
                return (ints.mul if term.op == "int_shl" else ints.floordiv)(relax(a), scale)
            case "mixed_less" | "mixed_same", (a, b):
                return relax(floats.through_integers(term.op, a, b))
            case name, args if name in _ON_RANKS:
                return _ON_RANKS[name](*[relax(arg) for arg in args])
            case name, _ if name in OPERATIONS or name in ("int_and", "int_power", "bit_length"):
                return self._stand_in(term)
        return rebuild(term, relax)

    def _stand_in(self, term: Term) -> Term:
        result = self.known[term] = symbol(("relaxed", len(self._origins)), INT)
        self._origins.append(term)
        low, high = (-1 - _INFINITY, _NAN) if term.sort == FLOAT else ints.bounds(term)
        facts = self._facts[result] = []
        if low is not None:
            facts.append(ints.at_most(number(low), result))
        if high is not None:
            facts.append(ints.at_most(result, number(high)))
        if term.op not in ("symbol", "bounded"):
            args = tuple([self._relax(arg) for arg in term.args])
            for order in (args, args[::-1]) if term.op in _COMMUTATIVE else (args,):
                facts.append(op.equal(result, make("apply", INT, order, term.op)))
            facts += [self._relax(fact) for fact in axioms.about(term)]
            if term.op == "from_int":  # the builders take these for granted
                facts.append(op.not_(_is_nan(result)))
                facts.append(op.equal(ints.less(result, ZERO), ints.less(args[0], ZERO)))
                facts.append(op.equal(_is_zero(result), op.equal(args[0], ZERO)))
        return result

    def lemmas(self, stand_ins: Sequence[Term], relaxed: Model) -> list[Term]:
        """True facts that `relaxed` goes against."""
        value = Evaluator(relaxed).value
        found: list[Term] = []
        for each in stand_ins:
            term = self._origin(each)
            if term.op not in ("symbol", "bounded"):
                args = [self._relax(arg) for arg in term.args]
                try:
                    found += _corrections(term, each, args, value)
                except NotEvaluable:
                    continue
        return [lemma for lemma in found if lemma is not TRUE]


_COMMUTATIVE = ("int_and", "float_add", "float_mul")


def _bounded(a: Term, high: Term) -> Term:
    return op.ite(ints.between(a, 0, high.value), a, ZERO)


def _absolute(a: Term) -> Term:
    return op.ite(ints.less(a, ZERO), ints.neg(a), a)


def _divided(name: str, a: Term, b: Term) -> Term:
    """With only positive divisors."""
    divide = ints.BUILDERS[name]
    if b.low > 0:
        return divide(a, b)
    mirrored = divide(ints.neg(a), ints.neg(b))
    if_negative = ints.neg(mirrored) if name == "int_mod" else mirrored
    return op.ite(ints.less(ZERO, b), divide(a, b), op.ite(ints.less(b, ZERO), if_negative, ZERO))


def _masked(a: Term, mask: int) -> Term:
    """As a sum over the mask's runs of ones."""
    if mask < 0:
        return ints.sub(a, _masked(a, ~mask))
    total = ZERO
    while mask:
        lowest = mask & -mask
        run = mask & ~(mask + lowest)
        field = ints.mod(ints.floordiv(a, number(lowest)), number(run // lowest + 1))
        total, mask = ints.add(total, ints.mul(field, number(lowest))), mask ^ run
    return total


# Doubles as ranks


def _is_nan(a: Term) -> Term:
    return ints.less(number(_INFINITY), a)


def _is_zero(a: Term) -> Term:
    return ints.between(a, -1, 0)


def _level(a: Term) -> Term:
    """Like the rank, but the same for both zeros."""
    return op.ite(ints.less(a, ZERO), ints.add(a, ONE), a)


def _ordered(compare: Callable[[Term, Term], Term]) -> Callable[[Term, Term], Term]:
    return lambda a, b: op.and_(
        op.not_(op.or_(_is_nan(a), _is_nan(b))), compare(_level(a), _level(b))
    )


_ON_RANKS: dict[str, Callable[..., Term]] = {
    "float_less": _ordered(ints.less),
    "float_at_most": _ordered(ints.at_most),
    "float_same": _ordered(op.equal),
    "float_neg": lambda a: op.ite(_is_nan(a), a, ints.invert(a)),
    "float_abs": lambda a: op.ite(ints.less(a, ZERO), ints.invert(a), a),
    "is_nan": _is_nan,
    "is_infinite": lambda a: op.or_(*(op.equal(a, number(n)) for n in (_INFINITY, ~_INFINITY))),
    "is_negative": lambda a: ints.less(a, ZERO),
}


# Lemmas


def _corrections(
    term: Term, result: Term, args: Sequence[Term], value: Callable[[Term], int]
) -> Iterator[Term]:
    def real(operands: Sequence[int]) -> int:
        pairs = zip(term.args, operands, strict=True)
        outcome = compute(term, [DOUBLE.at_rank(n) if a.sort == FLOAT else n for a, n in pairs])
        return DOUBLE.rank(outcome) if term.sort == FLOAT else outcome

    point, claimed = [value(arg) for arg in args], value(result)
    if max(n.bit_length() for n in (*point, claimed)) > LEMMA_BITS:
        return
    varying = [index for index, arg in enumerate(term.args) if not arg.is_constant]
    if len(varying) == 1:
        index = varying[0]
        for low, high in _monotonic_stretches(term, index):
            yield from _thresholds(
                lambda n: real([*point[:index], n, *point[index + 1 :]]),
                (args[index], low, high),
                term.args[index].sort == INT,
                result,
                claimed,
            )
    actual = real(point)
    if actual != claimed and actual.bit_length() <= LEMMA_BITS:
        here = op.all_of(op.equal(arg, number(n)) for arg, n in zip(args, point, strict=True))
        yield axioms.implies(here, op.equal(result, number(actual)))


def _monotonic_stretches(term: Term, index: int) -> list[tuple[int, int]]:
    """Ranges of one operand over which the result only rises or only falls."""
    finite, other = (-_INFINITY, _INFINITY - 1), term.args[index - 1]
    match term.op:
        case name if name in TO_INTEGER:
            return [finite]
        case "float_sqrt":
            return [(0, _INFINITY)]
        case "from_int" | "bit_length":
            return [(-1 << LEMMA_BITS, 0), (0, 1 << LEMMA_BITS)]
        case "true_divide" if index == 0 and other.value:
            return [(-1 << LEMMA_BITS, 1 << LEMMA_BITS)]
        case "int_power" if index == 1 and other.value > 1:
            return [(0, LEMMA_BITS // (other.value.bit_length() - 1))]
        case "float_add" | "float_sub" | "float_mul" | "float_div":
            if 0 < DOUBLE.magnitude(other.value) < _INFINITY:
                if term.op == "float_div" and index == 1:
                    return [(~_INFINITY, -1), (0, _INFINITY)]
                return [(~_INFINITY, _INFINITY)]
    return []


def _thresholds(
    function: Callable[[int], int],
    domain: tuple[Term, int, int],
    endless: bool,
    result: Term,
    claimed: int,
) -> Iterator[Term]:
    """Exactly where a monotonic function is below `claimed`, and where above.

    If `endless`, it stays monotonic past each end of `domain` that is not 0.
    """
    operand, low, high = domain
    rising = function(low) <= function(high)

    def has_passed(level: int, n: int) -> bool:
        return (function(n) < level) != rising

    for level in claimed, claimed + 1:
        first = first_where(partial(has_passed, level), low, high + 1)
        before, below = ints.less(operand, number(first)), ints.less(result, number(level))
        agree = op.equal(before, below if rising else op.not_(below))
        crosses = endless and low < first <= high
        inside = op.and_(
            TRUE if crosses and low else ints.at_most(number(low), operand),
            TRUE if crosses and high else ints.at_most(operand, number(high)),
        )
        yield axioms.implies(inside, agree)
