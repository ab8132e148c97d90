"""Functions of one row, each held against a scan of the whole table."""

import datetime
import random
import textwrap
from decimal import Decimal

import pytest

COLUMNS = ("id", "age", "n", "score", "name", "flag")
PEOPLE = (
    "(id INTEGER PRIMARY KEY, age BIGINT, n INTEGER NOT NULL, score FLOAT, name TEXT, flag BOOLEAN)"
)


def people():
    chance = random.Random(0)
    names = ["ann", "Bob", "c_d", "e@x.org"]
    rows = []
    for at in range(1500):
        numbers = chance.randint(-50, 90), chance.randint(1, 9), chance.randint(0, 99) / 4
        rows.append([at, *numbers, chance.choice(names) + "z" * chance.randrange(30), at % 3 == 0])
    rows[300][1:] = None, 3, None, None, None
    rows[500][1:5] = 2**63 - 1, 7, 1e308, "\xc9T\xc9 100%"
    rows[700][1:5] = -77, 0, 2.5, "y" * 300 + "\u4e16"
    rows[1100][2] = 1
    rows[900][4], rows[1100][4], rows[1300][4] = "", "42", "k@\u212a.org"
    return rows


class Plain(dict):
    __getattr__ = dict.__getitem__


def outcome(function, row):
    try:
        return repr(function(Plain(zip(COLUMNS, row, strict=True))))
    except Exception as error:
        return type(error).__name__


FUNCTIONS = {
    "arithmetic": """
        def f(q):
            if q["age"] // 7 == -11 and q["age"] % 5 == 3:
                return 10 // q["n"]
            if q["age"] * q["n"] > 2**64:
                return "vast" if q["score"] * 10 == float("inf") else "large"
            if q["age"] == q["n"] and q["flag"] is True:
                return "same"
            return "low" if q["score"] / q["n"] < q["age"] else "high"
        """,
    "texts": """
        KNOWN = {"42": "answer", "ANN": "upper"}
        def f(person):
            name = person.name
            if name in KNOWN:
                return KNOWN[name], int(name)
            if name[-1] == "\u4e16" and len(name) > 200:
                return "long"
            if name.lower().startswith("\xe9t") or "%" in name:
                return "summer"
            if "@" in name:
                return "kelvin" if name.split("@")[1].lower() == "k.org" else "mail"
            return "before" if name < "a" else "after"
        """,
    "characters": """
        import re
        def f(row):
            if row.get("name") and len(row["name"]) < 4:
                if re.fullmatch(r"\\d+", row["name"]):
                    return "digits"
                return "capital" if any(c.isupper() for c in row["name"]) else "small"
            return "other"
        """,
    "patterns": """
        import re
        def f(row):
            words = (row["name"] or "0").split()
            if len(words) > 1:
                return "percent" if words[-1] == "100%" else "words"
            if found := re.match(r"(\\w)@(\\w)\\.org$", words[0]):
                return "plain" if found.group(2).isascii() else "odd"
            return min(int(words[0]), 2.5)
        """,
    "native": """
        import json, logging
        def f(row):
            text = json.dumps(row["n"])
            logging.getLogger(__name__).info("row %s", row["id"])
            print(row["name"], f"{row['age']} {row['n']:.2f}")
            if row["age"] == -77:
                return [][0]
            return "seven" if text == "7" else "rest"
        """,
}


CASES = [
    *(("sqlite", name) for name in FUNCTIONS),
    ("postgresql", "arithmetic"),
    ("postgresql", "texts"),
]


@pytest.mark.parametrize(("database", "name"), CASES)
def test_a_few_rows_do_all_that_the_whole_table_does(database, name, request):
    store, rows, space = request.getfixturevalue(database), people(), {}
    store.fill(PEOPLE, rows)
    exec(textwrap.dedent(FUNCTIONS[name]), space)
    report = store.check(FUNCTIONS[name])
    expected = {outcome(space["f"], row) for row in rows}
    assert {outcome(space["f"], rows[w["row"]["id"]]) for w in report["witnesses"]} == expected
    assert {f["kind"] for f in report["findings"]} == {e for e in expected if e.endswith("Error")}
    assert report["complete"], report["incomplete_because"]
    assert report["paths"]["covered"] <= report["rows_fetched"] <= 30
    for finding in report["findings"]:
        with pytest.raises(Exception, match=r".") as raised:
            exec(finding["input"]["code"], space)
        assert raised.typename == finding["kind"] == outcome(space["f"], rows[finding["row"]["id"]])


def test_branches_without_a_stored_row_are_told_from_those_without_any(sqlite):
    sqlite.fill(PEOPLE, people()[:100])
    report = sqlite.check("""
        def f(row):
            if row.n is None:
                return 1
            if row.age > 500 and row.n == 12345:
                return 1 // 0
            if row.age > 3 and row.age < 4:
                return 2
            if len(row.name) > 100:
                return 3
            if row.name == "\u4e16" and row.name.startswith("a"):
                return 4
            return f"{row.name}: {round(row.score, 2)}"
        """)
    assert report["verdict"] == "clean"
    unreached = {each["words"]: (each["reason"], each["possible"]) for each in report["unreached"]}
    unstored, impossible = ("no stored row", True), ("no row could", False)
    assert unreached == {
        "`row.n is None` is true": impossible,
        "`row.age > 500` is true": unstored,
        "`row.n == 12345` is true": unstored,
        "`row.n == 12345` is false": unstored,
        "`row.age < 4` is true": impossible,
        "`len(row.name) > 100` is true": unstored,
        '`row.name == "\u4e16"` is true': unstored,
        '`row.name.startswith("a")` is true': impossible,
        '`row.name.startswith("a")` is false': unstored,
    }


def test_other_parameters_are_solved_for_each_row(sqlite):
    sqlite.fill(PEOPLE, people())
    source = """
        from dataclasses import dataclass
        @dataclass
        class Person:
            n: int
            name: str
        def f(limit: int, who: Person, word: str):
            if limit > 100 and who.n > limit:
                return [][0]
            if 5 < limit < 8 and who.n == limit - 6:
                if who.name == word:
                    return 1 // (who.n - len(word) + 1)
        """
    report = sqlite.check(source, max_length=2)
    assert report["complete"], report["incomplete_because"]
    assert report["rows_fetched"] < 30
    assert [(f["kind"], f["row"]["id"]) for f in report["findings"]] == [
        ("ZeroDivisionError", 1100)
    ]
    assert ("`who.n > limit` is true", "no stored row") in [
        (each["words"], each["reason"]) for each in report["unreached"]
    ]


def test_what_sql_cannot_say_is_filtered_until_the_quota(sqlite):
    sqlite.fill("(x INTEGER NOT NULL)", [(at,) for at in range(100)])
    source = "def f(row):\n    if row['x'] * 2**70 % 101 == (80 << 70) % 101:\n        return [][0]"
    report = sqlite.check(source)
    assert report["findings"][0]["row"] == {"rowid": 81}
    assert not all(query["exact"] for query in report["queries"])
    report = sqlite.check(source, max_rows=30)
    assert (report["verdict"], report["rows_fetched"]) == ("incomplete", 30)
    assert report["unreached"][0]["reason"] == "no fetched row"
    report = sqlite.check(source, max_queries=2)
    assert (report["verdict"], len(report["queries"])) == ("incomplete", 2)


@pytest.mark.parametrize("table", ['Odd "%s:x', "keyless", "shown"])
@pytest.mark.slow
def test_no_row_is_fetched_twice_whatever_the_key(store, table):
    rows = [(at // 4, "a,'"[: at % 4], at) for at in range(12)]
    columns = '"a?" INTEGER NOT NULL, "b%s" TEXT NOT NULL, "select" INTEGER'
    store.fill(f'({columns}, PRIMARY KEY ("a?", "b%s"))', rows, '"Odd ""%s:x"')
    store.fill(f"({columns})", rows, "keyless")
    store.run("CREATE VIEW shown AS SELECT * FROM keyless")
    report = store.check("import json\ndef f(r):\n    json.dumps([r['a?'], r['b%s']])", table)
    assert (report["verdict"], report["rows_fetched"]) == ("clean", len(rows))


def test_sqlite_may_hold_any_kind_in_any_column(sqlite):
    rows = [(at, "x") for at in range(50)] + [("n/a", "x"), (2.5, b"\0"), (1, "\0y")]
    sqlite.fill("(n INTEGER NOT NULL, s TEXT NOT NULL)", rows)
    report = sqlite.check("""
        def f(row):
            n, s = row
            assert n + 1 != 3.5
            assert not s.endswith("y")
        """)
    found = [(finding["kind"], finding["row"]["rowid"]) for finding in report["findings"]]
    assert sorted(found) == [("AssertionError", 52), ("AssertionError", 53), ("TypeError", 51)]


def test_times_in_a_zone_and_the_drivers_own_classes_reach_the_function(postgresql):
    rows = [(f"20{at}-01-01", "[1,3)", "10.0.0.1") for at in range(10, 40)]
    postgresql.fill("(at TIMESTAMPTZ, span INT4RANGE, host INET)", rows)
    report = postgresql.check("""
        from datetime import UTC, datetime
        def f(row):
            assert row["at"] < datetime(2038, 6, 1, tzinfo=UTC)
        """)
    assert report["complete"], report["incomplete_because"]
    assert (len(report["findings"]), report["rows_fetched"]) == (1, 2)


def test_decimals_and_dates_are_compared_in_sql_and_other_types_are_tried_by_value(postgresql):
    day = datetime.date(2020, 1, 1)
    rows = [
        (at, Decimal(at) / 4, day + datetime.timedelta(at), '{"a": 1}', "ok") for at in range(900)
    ]
    rows[400] = 400, Decimal("NaN"), None, '{"a": 1}', "ok"
    rows[600] = 600, Decimal(1), day, "{}", "bad"
    rows[700] = 700, Decimal(1), day, "null", "bad"
    postgresql.run("CREATE TYPE mood AS ENUM ('ok', 'bad')")
    postgresql.fill("(id INT PRIMARY KEY, price NUMERIC, due DATE, extra JSONB, state mood)", rows)
    source = """
        from datetime import date
        from decimal import Decimal
        def f(row):
            if row["price"] > Decimal("224.5") and row["due"] and row["due"] >= date(2022, 6, 1):
                assert 100 > row["price"]
            if row["state"] == "bad":
                return row["extra"]["a"]
            return f"{row['price']:.2f}"
        """
    report, space = postgresql.check(source), {}
    found = {finding["kind"]: finding["row"]["id"] for finding in report["findings"]}
    assert found == {
        "InvalidOperation": 400,
        "AssertionError": 899,
        "KeyError": 600,
        "TypeError": 700,
    }
    assert report["complete"], report["incomplete_because"]
    assert report["rows_fetched"] < 10
    exec(textwrap.dedent(source), space)
    with pytest.raises(AssertionError):
        exec(report["findings"][1]["input"]["code"], space)
