"""Simplification, value bounds, the evaluator and the translation, all against plain z3."""

import itertools
from random import Random
from typing import NamedTuple

import pytest
import z3

from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.rewrite import replaced
from merger.terms.term import BOOL, INDEX_BITS, Term, constant, signed, symbol

ARITHMETIC = {
    op.add: lambda a, b: a + b,
    op.sub: lambda a, b: a - b,
    op.mul: lambda a, b: a * b,
    op.udiv: z3.UDiv,
    op.urem: z3.URem,
    op.sdiv: lambda a, b: a / b,
    op.srem: z3.SRem,
    op.bitand: lambda a, b: a & b,
    op.bitor: lambda a, b: a | b,
    op.xor: lambda a, b: a ^ b,
    op.shl: lambda a, b: a << b,
    op.lshr: z3.LShR,
    op.ashr: lambda a, b: a >> b,
}
COMPARISONS = {
    op.equal: lambda a, b: a == b,
    op.unequal: lambda a, b: a != b,
    op.ult: z3.ULT,
    op.ule: z3.ULE,
    op.slt: lambda a, b: a < b,
    op.sle: lambda a, b: a <= b,
}
LOGIC = {op.and_: z3.And, op.or_: z3.Or, op.equal: lambda a, b: a == b}


class Both(NamedTuple):
    """One expression, simplified by the engine and written out for z3."""

    term: Term
    plain: z3.ExprRef


def number(value, bits):
    return Both(constant(value, bits), z3.BitVecVal(value, bits))


def apply(ours, theirs, *parts):
    return Both(ours(*(part.term for part in parts)), theirs(*(part.plain for part in parts)))


def arithmetic(operator, a, b):
    return apply(operator, (ARITHMETIC | COMPARISONS)[operator], a, b)


def ite(*parts):
    return apply(op.ite, z3.If, *parts)


def extract(a, start, bits):
    return Both(op.extract(a.term, start, bits), z3.Extract(start + bits - 1, start, a.plain))


def resize(a, bits, is_signed=False):
    extend, more = z3.SignExt if is_signed else z3.ZeroExt, bits - a.term.sort
    plain = extend(more, a.plain) if more >= 0 else z3.Extract(bits - 1, 0, a.plain)
    return Both(op.resize(a.term, bits, is_signed), plain)


X, Y = (Both(symbol(name, bits), z3.BitVec(name, bits)) for name, bits in [("x", 4), ("y", 2)])
POINTS = list(itertools.product(range(16), range(4)))
LOW, ODD = arithmetic(op.ult, X, number(5, 4)), arithmetic(op.equal, Y, number(1, 2))
WIDE_Y = resize(Y, 4)
SHAPES = [
    *(X, WIDE_Y, resize(Y, 4, True), *(number(value, 4) for value in (0, 1, 4, 7, 8, 15))),
    ite(LOW, number(2, 4), number(12, 4)),
    arithmetic(op.add, WIDE_Y, number(6, 4)),
    arithmetic(op.add, resize(Y, 4, True), number(3, 4)),
    arithmetic(op.mul, WIDE_Y, number(4, 4)),
    *(arithmetic(operator, X, WIDE_Y) for operator in (op.add, op.sub, op.xor)),
    arithmetic(op.urem, X, number(7, 4)),
    apply(op.concat, z3.Concat, Y, extract(X, 1, 2)),
]
"""Operands of each form that some simplification looks for."""


def tabulated(cases):
    """z3's own value of each case at each point, from one evaluation for the point."""
    one, zero = z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)
    whole = z3.Concat(zero, *(c.plain if c.term.sort else z3.If(c.plain, one, zero) for c in cases))
    for x, y in POINTS:
        values = (X.plain, z3.BitVecVal(x, 4)), (Y.plain, z3.BitVecVal(y, 2))
        rest = int(z3.simplify(z3.substitute(whole, *values)).as_binary_string(), 2)
        row = []
        for case in reversed(cases):
            rest, value = divmod(rest, 1 << (case.term.sort or 1))
            row.append(value)
        yield {X.term: x, Y.term: y}, row[::-1]


def assert_agree(cases):
    terms, solver = [case.term for case in cases], Solver()
    for index, (model, row) in enumerate(tabulated(cases)):
        evaluator = Evaluator(model)
        point = {each: constant(value, each.sort) for each, value in model.items()}
        for case, folded, value in zip(cases, replaced(terms, point), row, strict=True):
            term = case.term
            assert evaluator.value(term) == value, (case, model)
            assert folded is constant(value, term.sort), (case, model)
            assert term.low <= value <= term.high, (case, model)
            if term.sort != BOOL:
                low, high = op.signed_bounds(term)
                assert low <= signed(value, term.sort) <= high, (case, model)
                assert value % (1 << term.zeros) == 0, (case, model)
        if index % 9 == 0:
            here = [op.equal(each, value) for each, value in point.items()]
            wrong = (op.unequal(t, constant(v, t.sort)) for t, v in zip(terms, row, strict=True))
            assert solver.solve([*here, op.any_of(dict.fromkeys(wrong))]) is NoModel.UNSATISFIABLE


@pytest.mark.parametrize("operator", ARITHMETIC | COMPARISONS, ids=lambda each: each.__name__)
@pytest.mark.slow
def test_each_operator_on_each_pair_of_shapes(operator):
    assert_agree([arithmetic(operator, a, b) for a in SHAPES for b in SHAPES])


def test_changes_of_width():
    wider = [resize(a, 6, is_signed) for a in SHAPES for is_signed in (False, True)]
    cases = [resize(a, 8, is_signed) for a in wider for is_signed in (False, True)]
    cuts = [(0, 1), (0, 5), (1, 2), (2, 2), (3, 3), (4, 2)]
    cases += [extract(a, start, bits) for a in wider for start, bits in cuts]
    halves = [extract(a, start, 2) for a in SHAPES[:5] for start in (0, 1, 2)]
    assert_agree(cases + [apply(op.concat, z3.Concat, a, b) for a in halves for b in halves])


def test_logic():
    truths = [Both(constant(n, BOOL), z3.BoolVal(bool(n))) for n in (0, 1)]
    atoms = [*truths, LOW, ODD, apply(op.not_, z3.Not, LOW)]
    cases = [apply(*pair, a, b) for pair in LOGIC.items() for a in atoms for b in atoms]
    assert_agree(cases + [ite(*parts) for parts in itertools.product(atoms, repeat=3)])


def test_between():
    cases = []
    for a, (low, high) in itertools.product(SHAPES, [(0, 0), (2, 6), (-3, 1), (-8, -1)]):
        cases.append(Both(op.between(a.term, low, high), z3.And(low <= a.plain, a.plain <= high)))
    assert_agree(cases)


@pytest.mark.parametrize("seed", range(4))
def test_random_nested_terms(seed):
    random, pool, conditions = Random(seed), list(SHAPES), [LOW, ODD]

    def operand(bits):
        if random.random() < 0.3:
            return number(random.getrandbits(bits), bits)
        return resize(random.choice(pool), bits, random.random() < 0.5)

    for _ in range(200):
        bits = random.choice([3, 4, 4, 6])
        a, b = operand(bits), operand(bits)
        conditions.append(arithmetic(random.choice([*COMPARISONS]), a, b))
        made = arithmetic(random.choice([*ARITHMETIC]), a, b)
        pool.append(ite(random.choice(conditions), a, b) if random.random() < 0.15 else made)
    assert_agree(pool + conditions)


@pytest.mark.parametrize("seed", range(3))
def test_arrays(seed):
    """In plain z3 an array is written as the function from an index to its element."""
    random, data = Random(seed), b"\7\0\7\7\xff\1\0\0"

    def index():
        return resize(random.choice(SHAPES), INDEX_BITS, random.random() < 0.2)

    def in_table(at):
        element = z3.BitVecVal(0, 8)
        for position, byte in enumerate(data):
            element = z3.If(at == position, byte, element)
        return element

    def stored(old, at, element):
        term = arrays.store(old.term, at.term, element.term)
        return Both(term, lambda i: z3.If(i == at.plain, element.plain, old.plain(i)))

    def blended(old, start, count, source, source_start):
        def element(i):
            copied = source.plain(i - start.plain + source_start.plain)
            return z3.If(z3.ULT(i - start.plain, count.plain), copied, old.plain(i))

        parts = old, start, count, source, source_start
        return Both(arrays.blend(*(part.term for part in parts)), element)

    byte = resize(X, 8)
    bases = [
        Both(arrays.table(data), in_table),
        Both(arrays.filled(byte.term), lambda _: byte.plain),
    ]
    pool = list(bases)
    for count in range(12):
        old = random.choice(pool[-3:])
        if count % 4 == 3:
            pool.append(blended(old, index(), index(), random.choice(bases), index()))
        else:
            pool.append(stored(old, index(), resize(random.choice(SHAPES), 8)))
    reads = [(array, index()) for array in pool for _ in range(4)]
    cases = [Both(arrays.select(a.term, at.term), a.plain(at.plain)) for a, at in reads]
    cases += [Both(arrays.look_up(data, at.term), in_table(at.plain)) for _, at in reads[:12]]
    assert_agree(cases)
