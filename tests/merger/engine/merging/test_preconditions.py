"""Weakest preconditions and loop subsumption, held against enumeration."""

import itertools
from random import Random

import pytest

from merger.checking.options import INTERPOLATIONS
from merger.engine import tuning
from merger.engine.cells import Cell, Stretch, Version
from merger.engine.merging.guards import Guards
from merger.engine.merging.linear import Linear
from merger.engine.statistics import ended
from merger.terms import integers, ranges
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.rewrite import fold, substitution
from merger.terms.term import INT, TRUE, UNBOUNDED, constant, signed, symbol
from tests.merger.engine.toy import explore, reachable
from tests.merger.engine.toy_counters import DETOUR, counting_program, cycle, toss

NUMBERS = range(-40, 41)
every_interpolation = pytest.mark.parametrize("interpolation", INTERPOLATIONS)


def random_spans(random):
    ends = sorted(random.sample(range(-30, 30, 3), 2 * random.randint(1, 4)))
    ends = [end - random.choice([0, 1]) for end in ends]
    spans = [
        (low, random.choice([low, high])) for low, high in zip(ends[::2], ends[1::2], strict=True)
    ]
    if random.random() < 0.3:
        spans[0] = -UNBOUNDED, spans[0][1]
    if random.random() < 0.3:
        spans[-1] = spans[-1][0], UNBOUNDED
    return tuple(spans)


def inside(spans, number):
    return any(low <= number <= high for low, high in spans)


def test_operations_on_spans_agree_with_their_members():
    random = Random(0)
    for _ in range(200):
        a, b = random_spans(random), random_spans(random)
        factor, offset = random.choice([-5, -2, -1, 1, 2, 3, 7]), random.randint(-9, 9)
        both, before = ranges.intersection(a, b), ranges.preimage(a, factor, offset)
        for number in NUMBERS:
            assert ranges.contains(a, number) == inside(a, number)
            assert ranges.contains(both, number) == (inside(a, number) and inside(b, number))
            assert ranges.contains(before, number) == inside(a, factor * number + offset)


@pytest.mark.parametrize("sorts", [(4,), (3, 4), (1, 2, 3), (INT,), (INT, INT)])
def test_a_range_as_a_term_never_wraps_round(sorts):
    random = Random(0)
    terms = [symbol(("part", index), sort) for index, sort in enumerate(sorts)]
    values = [
        range(-5, 6) if sort == INT else range(-(2**sort) // 2, 2**sort // 2) for sort in sorts
    ]
    for _ in range(20):
        factors = [random.choice([-7, -1, 1, 2, 5]) for _ in sorts] if sorts[1:] else [1]
        spans = random_spans(random)
        condition = ranges.as_term(list(zip(terms, factors, strict=True)), spans)
        for numbers in itertools.product(*values):
            model = {t: constant(n, t.sort).low for t, n in zip(terms, numbers, strict=True)}
            total = sum(k * n for k, n in zip(factors, numbers, strict=True))
            assert Evaluator(model).value(condition) == inside(spans, total)


def version(value, sort, stretch):
    return Version(Cell("cell", constant(0, sort)), constant(value, sort), stretch, 0)


def random_term(random, leaves, depth):
    def part():
        return random_term(random, leaves, depth - 1)

    if not depth or random.random() < 0.15:
        return random.choice([*leaves, *leaves, constant(random.randrange(16), 4)])
    match random.randrange(8):
        case 0:
            return random.choice([op.zext, op.sext])(op.extract(part(), 0, random.randint(1, 3)), 4)
        case 1:
            wide = (random.choice([op.zext, op.sext])(part(), 6) for _ in range(2))
            return op.extract(random.choice([op.add, op.mul])(*wide), random.choice([0, 0, 2]), 4)
        case 2:
            return op.ite(random_condition(random, leaves, depth - 1), part(), part())
        case 3:
            build = random.choice([op.shl, op.lshr, op.ashr, op.urem, op.bitand, op.mul])
            return build(part(), constant(random.randint(1, 5), 4))
    return random.choice([op.add, op.add, op.sub, op.sub, op.mul, op.xor])(part(), part())


def random_condition(random, leaves, depth):
    if depth and random.random() < 0.2:
        sides = (random_condition(random, leaves, depth - 1) for _ in range(2))
        return random.choice([op.and_, op.or_, op.equal])(*sides)
    sides = [random_term(random, leaves, depth) for _ in range(2)]
    if random.random() < 0.3:
        sides = [op.add(random.choice([op.zext, op.sext])(s, 6), constant(9, 6)) for s in sides]
    return random.choice([op.equal, op.unequal, op.ult, op.slt])(*sides)


def assert_guards_imply_a_random_condition(random):
    """A third version is undone, so its definition is read as well."""
    old, undone = Stretch(), Stretch()
    free = [version(random.randrange(16), 4, old) for _ in range(2)]
    defined = Version(Cell("sum", constant(0, 4)), random_term(random, free, 2), undone, 1)
    condition, guards, others = random_condition(random, [*free, defined], 2), Guards(), []
    truth = fold(condition) is TRUE
    Linear(guards, 1, undone, others.append).keep(condition, truth)

    names = {each: symbol(("free", index), 4) for index, each in enumerate(free)}
    unfold = substitution("version", lambda each: names.get(each) or unfold(each.definition))
    condition, others = unfold(condition), list(map(unfold, others))

    def guarded(values):
        held, value = dict(zip(free, values, strict=True)), evaluator(values).value
        return (
            all(held[pinned] == pinned.folded.low for pinned in guards.pins)
            and all(
                inside(spans, sum(factor * signed(held[each], 4) for each, factor in total))
                for (total, _), spans in guards.ranges.items()
            )
            and all(map(value, others))
        )

    def evaluator(values):
        return Evaluator(dict(zip(names.values(), values, strict=True)))

    assert guarded([each.folded.low for each in free])
    admitted = list(filter(guarded, itertools.product(range(16), repeat=2)))
    assert all(evaluator(values).value(condition) == truth for values in admitted)
    return len(admitted)


def test_linear_guards_hold_now_and_imply_their_condition():
    admitted = [assert_guards_imply_a_random_condition(Random(seed)) for seed in range(150)]
    assert sum(2 < count < 256 for count in admitted) > 75


def test_a_factor_may_be_larger_than_any_float():
    a, b = (version(1, INT, Stretch()) for _ in range(2))
    guards, total = Guards(), integers.add(integers.mul(a, integers.number(10**400)), b)
    Linear(guards, 1, None, pytest.fail).keep(integers.less(integers.number(0), total))
    assert guards.pins.keys() == {a, b}


def test_conditions_on_one_input_stay_together():
    """Apart, an unsat core could satisfy each with another value of the input."""
    drawn, stretch, others = symbol("drawn", 4), Stretch(), []
    square = Version(Cell("square", constant(0, 4)), op.mul(drawn, drawn), stretch, 1)
    both = op.and_(op.equal(square, op.mul(drawn, drawn)), op.ult(drawn, constant(2, 4)))
    Linear(Guards(), 1, None, others.append).keep(both)
    assert others == [both]


def paths(program, interpolation):
    toy, search = explore(program, interpolation=interpolation)
    assert (toy.found.keys(), search.incomplete_because()) == (reachable(program)[0], [])
    return ended(search.statistics.paths)


@pytest.mark.parametrize("seed", range(14))
def test_every_interpolation_agrees_with_a_walk_over_all_states(seed, monkeypatch):
    """Half of the programs are searched with a low bound and in a jumpy order."""
    if seed % 2:
        monkeypatch.setattr(tuning, "FIRST_BOUND", 1)
        monkeypatch.setattr(tuning, "TURN", 16)
    program = counting_program(Random(seed))
    failures, sides = reachable(program)
    for interpolation in INTERPOLATIONS:
        toy, search = explore(program, interpolation=interpolation)
        assert (toy.found.keys(), toy.covered(search)) == (failures, sides)
        assert search.incomplete_because() == []


@pytest.mark.parametrize("interpolation", ["wp", "auto"])
def test_a_counter_takes_linearly_many_paths(interpolation):
    """The first run counts highest, so its range admits every later one."""
    program = [*toss([], [("set", "n", ("+", "n", 1))]) * 7, ("fail", "bug", ("<", 7, "n"))]
    assert paths(program, interpolation) == 8 < paths(program, "core")


@every_interpolation
@pytest.mark.parametrize("bad", [15, 14], ids=["never", "after seven rounds"])
def test_an_endless_loop_is_done_when_its_states_repeat(interpolation, bad):
    body = [("set", "n", ("+", "n", 2)), *DETOUR, ("fail", "bug", ("==", "n", bad))]
    assert paths(cycle("n", body), interpolation) < 40


@every_interpolation
@pytest.mark.parametrize("order", [1, -1])
def test_a_state_repeats_only_with_the_same_input(interpolation, order):
    body = [*toss(*[[("set", "held", 9)], []][::order]), *DETOUR]
    start = [("draw", "first", 2), ("set", "held", "first")]
    paths([*start, *cycle(["held"], body), ("fail", "bug", ("==", "held", 9))], interpolation)


@every_interpolation
def test_a_repeat_in_one_entry_says_nothing_of_another(interpolation):
    loop = cycle("n", [*DETOUR, ("set", "n", "step")])
    program = [*toss([("set", "step", 1)]), *DETOUR, *loop, ("fail", "bug", "n")]
    paths(program, interpolation)
