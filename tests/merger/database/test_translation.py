"""Random conditions on awkward rows: SQL may leave out only the rows that Python rejects."""

import math
import os
import random
import re
from contextlib import closing

from merger.database.projection import without_parameters
from merger.database.ranking import Ranking
from merger.database.sql.texts import CASES, CLASSES, TRIMS
from merger.database.symbols import (
    WHOLE,
    Apply,
    Reading,
    apply,
    cell,
    code,
    function,
    has_kind,
    length,
    within,
)
from merger.database.tables import schema
from merger.database.tables.connecting import Database
from merger.database.tables.table import Query, Table
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import number
from merger.terms.term import BOOL, FLOAT, INT, symbol

ROUNDS = int(os.environ.get("MERGER_TRANSLATIONS", "150"))
EDGES = [2**31 - 1, -(2**31), 2**53 + 1, 2**62, -(2**62) - 1, 2**63 - 1, -(2**63)]
INTS = [0, 1, -1, 2, -2, 3, 7, -7, 10, 100, *EDGES]
FLOATS = [0.0, -0.0, 0.1, 0.5, -0.5, 1.5, 2.5, -2.5, 2.675, 3.0, 7.0, 1e-320, 1e-200, 1e200]
FLOATS += [1.7e308, -1.7e308, 2.0**53, 2.0**63, math.inf, -math.inf]
TEXTS = ["", " ", "a", "A", "b", "ab", "aB", "Ab ", " ab\n", "a%", "a_", "%", "_", "\\", "'", "*"]
TEXTS += ["12", "007", "9" * 19, "a,b", "a,,b,", "k", "\u212a", "\xe9", "\xc9", "\xdf", "SS", "ss"]
TEXTS += ["\u0130", "i", "\u03a3", "a\u03a3", "a\u03c2", "\u0663", "\xa0a", "\uffff", "\U0001f600"]
TEXTS += ["None", "-5", "a b", "[a]", "x" * 40]
VIEWS = ["int", "int", "int", "float", "float", "text", "text"]


def pick(chance, view):
    return cell(chance.choice([at + 1 for at, each in enumerate(VIEWS) if each == view]), view)


def whole(chance, depth):
    if not depth or chance.random() < 0.2:
        return pick(chance, "int") if chance.random() < 0.7 else number(chance.choice(INTS))
    a, b = whole(chance, depth - 1), whole(chance, depth - 1)
    binary = [integers.add, integers.sub, integers.mul, integers.floordiv, integers.mod]
    binary += [integers.bitand, integers.bitor, integers.xor]
    rounding = [floats.floor, floats.ceil, floats.truncate, floats.round_even]
    part = chance.choice(TEXTS[1:])
    return chance.choice(
        [
            *[lambda: chance.choice(binary)(a, b)] * 8,
            lambda: integers.absolute(a),
            lambda: op.ite(condition(chance, depth - 1), a, b),
            lambda: chance.choice(rounding)(real(chance, depth - 1)),
            lambda: length(text(chance, depth - 1)),
            lambda: integers.bounded(
                code(text(chance, depth - 1), chance.randrange(2)), number(127)
            ),
            lambda: apply(INT, chance.choice(["str.find", "str.count"]), text(chance, 0), part),
            lambda: apply(INT, "int", text(chance, depth - 1)),
        ]
    )()


def real(chance, depth):
    if not depth or chance.random() < 0.2:
        return (
            pick(chance, "float") if chance.random() < 0.7 else floats.number(chance.choice(FLOATS))
        )
    x, y = real(chance, depth - 1), real(chance, depth - 1)
    return chance.choice(
        [
            *[lambda: chance.choice([floats.add, floats.sub, floats.mul, floats.div])(x, y)] * 4,
            lambda: chance.choice([floats.neg, floats.absolute, floats.sqrt])(x),
            lambda: floats.mod(x, y),
            lambda: floats.from_int(whole(chance, depth - 1)),
            lambda: floats.int_true_divide(whole(chance, depth - 1), whole(chance, 0)),
            lambda: apply(FLOAT, "round", x, number(chance.randrange(3))),
        ]
    )()


def text(chance, depth):
    if not depth or chance.random() < 0.3:
        return pick(chance, "text")
    a, other = text(chance, depth - 1), chance.choice(TEXTS)
    ends = [chance.choice([None, *map(number, range(-3, 4))]) for _ in range(2)]
    return apply(
        WHOLE,
        *chance.choice(
            [
                *[(chance.choice(CASES), a)] * 3,
                (chance.choice(list(TRIMS)), a, *[other][: chance.randrange(2)]),
                ("str.replace", a, other, chance.choice(TEXTS)),
                ("joined", a, other, pick(chance, "text")),
                ("slice", a, *ends),
                ("part", a, ",", number(chance.randrange(3))),
                (chance.choice(["before", "after"]), a, chance.choice([",", "ab"])),
                ("str", chance.choice([whole(chance, 0), cell(chance.randint(1, 7), "raw")])),
                ("word", a, number(chance.randrange(2))),
                ("str.title", a),
            ]
        ),
    )


def pattern(chance):
    parts = ["a", "k", "s", ".", "[^a]", "[a-c%]", "(a|,b)", "(?i:B)", "(?s:.)"]
    parts += [r"\w", r"\d", r"\s", r"\\", r"\*"]
    repeats = ["", "", "*", "+?", "?", "{2}"]
    body = "".join(
        chance.choice(parts) + chance.choice(repeats) for _ in range(chance.randint(1, 3))
    )
    source = chance.choice(["", "^", r"\b"]) + body + chance.choice(["", "$", r"\Z"])
    flags = number(chance.choice([0, 0, re.IGNORECASE, re.ASCII | re.IGNORECASE]))
    return source, flags, chance.choice(["search", "match", "fullmatch"])


def condition(chance, depth):
    def of(make):
        return make(chance, depth), make(chance, chance.randrange(depth + 1))

    other = chance.choice([*TEXTS, "a\0", "\ud800"]) if chance.random() < 0.8 else text(chance, 0)
    tests = ["eq", "eq", "lt", "contains", "str.startswith", "str.endswith"]
    mixed = [floats.less, floats.same, lambda x, a: floats.less(a, x)]
    made = chance.choice(
        [
            *[lambda: chance.choice([op.equal, integers.less])(*of(whole))] * 3,
            *[lambda: chance.choice([floats.less, floats.same, floats.at_most])(*of(real))] * 2,
            lambda: chance.choice([floats.is_nan, floats.is_infinite])(real(chance, depth)),
            lambda: chance.choice(mixed)(real(chance, depth), whole(chance, 0)),
            *[lambda: apply(BOOL, chance.choice(tests), text(chance, depth), other)] * 4,
            lambda: apply(BOOL, "matches", *pattern(chance), text(chance, depth)),
            lambda: apply(BOOL, chance.choice([*CLASSES, "str.isascii"]), text(chance, depth)),
            lambda: chance.choice([op.and_, op.or_])(condition(chance, 0), condition(chance, 0)),
        ]
    )()
    return op.not_(made) if chance.random() < 0.5 else made


def opened(store):
    chance = random.Random(1)
    odd = ["a\0b", "\0"] if store.is_sqlite else []
    pools = [INTS, INTS, INTS[:12], [*FLOATS, math.nan], FLOATS[:11], TEXTS + odd, TEXTS]
    loose = [None, 1.5, "7", "abc", b"a"] if store.is_sqlite else [None]
    rows = [
        (at, *(chance.choice(loose if chance.random() < 0.03 else pool) for pool in pools))
        for at in range(250)
    ]
    texts = (
        "s TEXT COLLATE NOCASE, u" if store.is_sqlite else 's TEXT COLLATE "en-x-icu", u CHAR(40)'
    )
    numbers = "a BIGINT, b BIGINT, c INTEGER, x DOUBLE PRECISION, y REAL"
    store.fill(f"(id INTEGER PRIMARY KEY, {numbers}, {texts})", rows)
    return closing(Database(store.url, math.inf))


def is_defined(term, reading):
    """A path tests that an index is in range, or a text is a number, before it uses them."""
    for each in within(term):
        match getattr(each, "value", None):
            case Apply("code" | "part" | "word" | "int" as name, args):
                try:
                    function(name)(*reading.python(args))
                except (IndexError, ValueError):
                    return False
    return True


def test_sql_never_leaves_out_a_row_that_python_takes(store):
    with opened(store) as database:
        table = Table(database, schema.read(database, "t", True), 10, 1000)
        rows = list(table.fetch(Query("path", "1 = 1", None), {}, 1000))
        ranking, exact, surplus, rejected = Ranking(table, bool), 0, 0, 0
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            term = condition(chance, chance.randrange(3))
            names = [each.value for each in within(term) if hasattr(each, "value")]
            cells = [name for name in names if getattr(name, "view", "raw") != "raw"]
            terms = [*(has_kind(each.column, each.view) for each in cells), term]
            where, is_exact = ranking.where([terms])
            statement = table.values.statement(f"SELECT id FROM t WHERE {where}")
            given = {found for (found,) in database.rows(*statement)}
            for row in rows:
                if is_defined(term, row.reading):
                    is_taken, is_given = all(map(row.reading.value, terms)), row.identity in given
                    wrong = is_taken != is_given and (is_taken or is_exact)
                    assert not wrong, (seed, term, statement, row.values)
                    rejected += not is_taken
                    surplus += is_given and not is_taken
            exact += is_exact
    assert exact > ROUNDS // 8
    assert surplus < rejected // 5


def test_eliminating_a_parameter_keeps_each_row_that_some_value_suits():
    chance, parameter, dropped = random.Random(0), symbol("p", INT), 0

    def side():
        parts = [cell(0, "int"), cell(1, "int"), parameter, number(chance.randint(-3, 3))]
        a, b = chance.sample(parts, 2)
        return integers.add(integers.mul(a, number(chance.choice([1, -1, 2]))), b)

    for _ in range(40):
        tests = [op.equal, op.unequal, integers.less, integers.at_most]
        terms = [chance.choice(tests)(side(), side()) for _ in range(3)]
        implied = without_parameters(terms)
        for row in ([a, b] for a in range(-2, 3) for b in range(-2, 3)):
            if not all(map(Reading(row).value, implied)):
                dropped += 1
                readings = (Reading(row, {parameter: value}) for value in range(-20, 21))
                assert not any(all(map(reading.value, terms)) for reading in readings)
    assert dropped > 100
