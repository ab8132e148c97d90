"""The automata, against the meaning of formulas and expressions as a textbook gives it."""

from itertools import combinations

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from merger.findings.violations import Judge, Seen
from merger.frontend.source import InputError
from merger.frontend.spec.automata import BROKEN, START, Point, automaton_of
from merger.frontend.spec.parser import parse

EVENTS = """version 1
event a = call f(n) if n & 1 != 0
event b = call f(n) if n & 2 != 0
event c = call g() | f(4) returns _
"""
CALLS = {
    (Point("f", False), (0,)): "",
    (Point("f", False), (1,)): "a",
    (Point("f", False), (2,)): "b",
    (Point("f", False), (3,)): "ab",
    (Point("g", False), ()): "c",
    (Point("f", True), (4, 0)): "c",
    (Point("f", True), (5, 0)): "",
}
REFUSALS = "empty sequence", "break this clause"
SEEDED = settings(max_examples=150, derandomize=True, database=None, deadline=None)

runs = st.lists(st.lists(st.sampled_from(list(CALLS)), max_size=9), min_size=4, max_size=4)
events = st.sampled_from("abc")
formulas = st.recursive(
    events,
    lambda inner: (
        st.tuples(st.sampled_from(["not", "previously", "once", "historically"]), inner)
        | st.tuples(st.sampled_from(["and", "or", "implies", "since"]), inner, inner)
    ),
    max_leaves=5,
)
COUNTS = {"*": (0, 99), "+": (1, 99), "?": (0, 1), "{2}": (2, 2), "{1,3}": (1, 3), "{2,}": (2, 99)}
expressions = st.recursive(
    st.sampled_from(["a", "b", "c", "any", "not a"]),
    lambda inner: (
        st.tuples(st.sampled_from(list(COUNTS)), inner)
        | st.tuples(st.sampled_from(["|", " "]), inner, inner)
    ),
    max_leaves=5,
)


def written(tree):
    match tree:
        case operator, operand:
            inner = f"({written(operand)})"
            return inner + operator if operator in COUNTS else f"{operator} {inner}"
        case operator, left, right:
            return f"({written(left)}) {operator} ({written(right)})"
    return tree


def is_true(formula, trace, now):
    match formula:
        case "not", p:
            return not is_true(p, trace, now)
        case "previously", p:
            return now > 0 and is_true(p, trace, now - 1)
        case "once", p:
            return any(is_true(p, trace, then) for then in range(now + 1))
        case "historically", p:
            return all(is_true(p, trace, then) for then in range(now + 1))
        case "since", p, q:
            return any(
                is_true(q, trace, then)
                and all(is_true(p, trace, later) for later in range(then + 1, now + 1))
                for then in range(now + 1)
            )
        case operator, p, q:
            left, right = is_true(p, trace, now), is_true(q, trace, now)
            return {"and": left and right, "or": left or right, "implies": left <= right}[operator]
    return formula in trace[now]


def ends(expression, trace, starts):
    """Where a match can end. One past the trace stands for any that needs more letters."""
    match expression:
        case "|", p, q:
            return ends(p, trace, starts) | ends(q, trace, starts)
        case " ", p, q:
            return ends(q, trace, ends(p, trace, starts))
        case operator, p:
            (least, most), found = COUNTS[operator], set()
            for count in range(min(most, len(trace) + 3) + 1):
                found |= starts if count >= least else set()
                starts = ends(p, trace, starts)
            return found
    inside = {start for start in starts if start < len(trace)}
    tests = {"any": lambda letter: True, "not a": lambda letter: "a" not in letter}
    test = tests.get(expression, lambda letter: expression in letter)
    beyond = {len(trace) + 1} if starts - inside else set()
    return {start + 1 for start in inside if test(trace[start])} | beyond


def first_failure(demand, body, trace):
    """The index of the letter that breaks the clause, the trace's length for its end, or None."""
    for now in range(len(trace)):
        so_far = trace[: now + 1]
        if demand in ("always", "never") and is_true(body, trace, now) == (demand == "never"):
            return now
        if demand == "forbid" and now + 1 in ends(body, so_far, set(range(now + 1))):
            return now
        if demand == "expect" and max(ends(body, so_far, {0}), default=0) <= now:
            return now
    if demand == "at end" and not is_true(body, [*trace, ""], len(trace)):
        return len(trace)
    return len(trace) if demand == "expect" and len(trace) not in ends(body, trace, {0}) else None


def compiled(clauses):
    return automaton_of(parse(f'{EVENTS} rule "r" watch a, b, c {clauses}', "r.spec", True)[0])


def judged(automaton, run):
    judge, seen = Judge(automaton), 0
    for point, values in run:
        if list(judge.see(Seen(point, values, None))):
            return seen
        seen += bool(CALLS[point, values])
    return seen if list(judge.end()) else None


def agrees(clauses, some_runs):
    try:
        automaton = compiled(" ".join(f"{demand} {written(body)}" for demand, body in clauses))
    except InputError as error:
        assume(not any(words in str(error) for words in REFUSALS))
        assert "no sequence of events can break" in str(error)
        automaton = None
    for run in some_runs:
        trace = [CALLS[call] for call in run if CALLS[call]]
        failures = {first_failure(*clause, trace) for clause in clauses} - {None}
        assert (automaton and judged(automaton, run)) == min(failures, default=None)
    return automaton


past = st.tuples(st.sampled_from(["previously", "once", "historically"]), formulas) | st.tuples(
    st.just("since"), formulas, formulas
)
logic = st.tuples(st.sampled_from(["always", "never"]), formulas) | st.tuples(
    st.just("at end"), past | st.tuples(st.just("not"), past)
)
regular = st.tuples(st.sampled_from(["expect", "forbid"]), expressions)


@SEEDED
@given(logic, runs)
def test_a_formula_fails_where_its_definition_says(clause, some_runs):
    agrees([clause], some_runs)


@SEEDED
@given(regular, runs)
def test_an_expression_fails_where_its_definition_says(clause, some_runs):
    agrees([clause], some_runs)


@settings(SEEDED, max_examples=60)
@given(st.lists(logic | regular, min_size=2, max_size=3), runs)
def test_several_clauses_make_one_minimal_automaton(clauses, some_runs):
    assume(automaton := agrees(clauses, some_runs))
    states = range(len(automaton.may_end))
    moves = [[to for table in automaton.tables.values() for to in table.rows[s]] for s in states]
    kinds = [(state == BROKEN, automaton.may_end[state]) for state in states]
    alike = {(p, q) for p, q in combinations(states, 2) if kinds[p] == kinds[q]}
    while parted := {
        (p, q)
        for p, q in alike
        for after in zip(moves[p], moves[q], strict=True)
        if after[0] != after[1] and tuple(sorted(after)) not in alike
    }:
        alike -= parted
    assert not alike


def test_a_distance_counts_the_events_that_are_still_needed():
    automaton = compiled("forbid c{3} a")
    state, distances = START, []
    for _ in range(4):
        distances.append(automaton.distances[state])
        state = automaton.tables[Point("g", False)].rows[state][1]
    assert distances == [4, 3, 2, 1]
    assert automaton.distances[BROKEN] > 4


def test_the_end_of_the_run_counts_as_an_event():
    assert compiled("at end not once (a and once c)").distances[START] == 3
