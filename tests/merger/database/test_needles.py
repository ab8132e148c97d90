"""One row fails, in code of which plain SQL can say little."""

import pytest

SALES = "(id INTEGER PRIMARY KEY, n INTEGER NOT NULL, price FLOAT NOT NULL, day TEXT NOT NULL)"


def fill(store, needle):
    rows = [(at, at + 1, at + 0.25, f"{1000 + at}-02-28") for at in range(900)]
    rows[700] = 700, *needle
    store.fill(SALES, rows)


def failing(report):
    return [finding["row"]["id"] for finding in report["findings"]]


@pytest.mark.parametrize(
    "expression",
    [
        "datetime.date.fromisoformat(row['day'])",
        "1 / (row['price'] ** 2 - 169)",
        "1 / (row['price'] % 1)",
        "1 / (float(row['day'][-2:]) - 30)",
        "1 / (row['day'].title().removesuffix('-30').removeprefix('1') != '500-02')",
    ],
)
def test_sqlite_calls_python(sqlite, expression):
    fill(sqlite, (5, 13.0, "1500-02-30"))
    report = sqlite.check(f"import datetime\ndef f(row):\n    return {expression}", max_rows=100)
    assert failing(report) == [700]
    assert report["rows_fetched"] <= 5


def test_the_extremes_of_a_fixed_column_come_first(store):
    fill(store, (0, 1.0, ""))
    report = store.check(
        """
        from fractions import Fraction
        def f(row):
            return Fraction(1, row["n"])
        """,
        max_rows=200,
    )
    assert failing(report) == [700]
    assert report["rows_fetched"] == 10
    assert "a row has failed" in report["incomplete_because"][0]


def test_a_loop_does_not_starve_the_other_paths(sqlite):
    fill(sqlite, (3, 13.0, ""))
    sqlite.run("UPDATE t SET n = id % 60 + 1 WHERE id <> 700", "UPDATE t SET n = 55 WHERE id = 700")
    source = """
        def f(row):
            for _ in range(row["n"]):
                pass
            return 1 / (row["price"] - 13)
        """
    assert failing(sqlite.check(source, max_rows=12)) == [700]


def test_a_bound_parameter_keeps_its_default_and_is_a_gap(sqlite):
    fill(sqlite, (0, 1.0, ""))
    report = sqlite.check("""
        def f(conn, where, most=10):
            for (n,) in conn.execute(f"SELECT DISTINCT [n] FROM [t] WHERE {where} LIMIT ?",
                                     (most,)):
                1 / n
        """)
    assert failing(report) == [700]
    assert report["incomplete_because"] == [
        "most goes into a statement, so only its default was tried"
    ]
