"""Functions that take a WHERE condition and run it themselves."""

import json
import textwrap

import pytest

from merger.cli.main import main
from merger.frontend.source import InputError

ORDERS = "(id INTEGER PRIMARY KEY, cents INTEGER NOT NULL, n INTEGER NOT NULL, state TEXT NOT NULL)"


def fill(store):
    rows = [(at, at * 3, at % 5 + 1, "paid" if at % 2 else "open") for at in range(1000)]
    rows[700], rows[801] = (700, 5, 0, "open"), (801, 9, 0, "paid")
    store.fill(ORDERS, rows)


def test_a_connection_that_is_handed_over_is_read_only(store):
    fill(store)
    mark = "?" if store.is_sqlite else "%s"
    report = store.check(f"""
        def f(db, text):
            cursor, total = db.cursor(), 0
            cursor.execute(
                "SELECT o.id, cents * 2 AS twice, o.n FROM t o WHERE state = {mark} AND ("
                + text + ") ORDER BY id;", ("paid",))
            for row in cursor.fetchall():
                if row["twice"] < 100:
                    total += row[1] // row.n
                db.execute("DELETE FROM t WHERE id = {mark}", (row[0],))
            db.commit()
            return total
        """)
    assert [(f["kind"], f["row"]) for f in report["findings"]] == [
        ("ZeroDivisionError", {"id": 801})
    ]
    assert report["complete"], report["incomplete_because"]
    assert report["rows_fetched"] < 8
    assert len(report["assumptions"]) == 1
    assert store.connection.execute("SELECT count(*) FROM t").fetchone() == (1000,)


OPENERS = {
    "at import": """
        import os, sqlite3
        shop = sqlite3.connect("/no/such/folder/" + os.environ["SHOP_FILE"])
        shop.row_factory = sqlite3.Row
        def f(q):
            return [r["cents"] / r["n"] for r in shop.execute("select * from t where %s" % q)]
        """,
    "by path": """
        from contextlib import closing
        from sqlite3 import connect
        def f(path, wanted):
            with closing(connect(path)) as connection:
                cursor = connection.execute("SELECT cents, n FROM t WHERE ({})".format(wanted))
                names = [each[0] for each in cursor.description]
                while row := cursor.fetchone():
                    order = dict(zip(names, row))
                    yield order["cents"] % order["n"]
        """,
    "psycopg": """
        import os
        import psycopg
        from psycopg.rows import dict_row
        def f(where: str, table="t"):
            dsn = os.environ["SHOP"]
            with psycopg.connect(dsn, row_factory=dict_row) as c, c.cursor() as cursor:
                cursor.execute(f"SELECT * FROM {table} WHERE {where}")
                return sum(row["cents"] // row["n"] for row in cursor)
        """,
}


@pytest.mark.parametrize("name", OPENERS)
def test_an_application_may_open_its_own_connection(name, request, tmp_path, capsys):
    store = request.getfixturevalue("postgresql" if name == "psycopg" else "sqlite")
    fill(store)
    command = ["queries", store.target(OPENERS[name]), "--db", store.url, "--table", "t"]
    assert main([*command, "--format", "json", "--out", str(tmp_path / "out")]) == 1
    report = json.loads(capsys.readouterr().out)
    (finding,) = report["findings"]
    assert finding["row"]["id"] in (700, 801)
    assert report["complete"], report["incomplete_because"]
    assert report["rows_fetched"] == 2
    assert main(["replay", finding["saved_as"]]) == 1
    if name != "at import":
        space = {}
        exec(textwrap.dedent(OPENERS[name]), space)
        with pytest.raises(ZeroDivisionError):
            exec(finding["input"]["code"], space)


@pytest.mark.slow
def test_joins_and_lookups_go_to_the_database(store):
    store.fill(ORDERS, [(at, at, at % 3, "open") for at in range(6)])
    store.fill("(n INTEGER, rate INTEGER)", [(0, 1), (1, 0)], "rates")
    mark = "?" if store.is_sqlite else "%s"
    for query in "SELECT t.n FROM t JOIN rates USING (n) WHERE ", "SELECT n FROM t WHERE ":
        report = store.check(f"""
            def f(conn, where):
                for (n,) in conn.execute("{query}" + where).fetchall():
                    1 / conn.execute("SELECT rate FROM rates WHERE n = {mark}", [n]).fetchone()[0]
            """)
        kinds = {finding["kind"] for finding in report["findings"]}
        assert kinds == {"ZeroDivisionError"} | (set() if "JOIN" in query else {"TypeError"})
        assert report["complete"], report["incomplete_because"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("conn.backup(where)", "Connection.backup has no stand-in"),
        (
            "conn.execute('DELETE FROM t'); conn.execute(f'SELECT 1 FROM t WHERE {where}')",
            "a write",
        ),
        ("conn.execute(f'SELECT 1 FROM t WHERE {where}; DROP TABLE t')", "more than one"),
        ("conn.execute('WITH x AS (SELECT 1) DELETE FROM t')", "readonly"),
    ],
)
def test_what_cannot_be_followed_is_not_clean(sqlite, body, reason):
    fill(sqlite)
    report = sqlite.check(f"def f(conn, where):\n    {body}", max_rows=3)
    assert report["verdict"] == "incomplete"
    assert reason in " ".join(report["incomplete_because"])
    assert sqlite.connection.execute("SELECT count(*) FROM t").fetchone() == (1000,)


def test_a_wrong_column_in_the_query_is_one_message(store):
    fill(store)
    with pytest.raises(InputError, match=r"query fails: .*nope"):
        store.check("def f(conn, where):\n    conn.execute(f'SELECT nope FROM t WHERE {where}')")


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("SELECT id & 0xFF FROM t WHERE", 0),
        ("SELECT count(*) FROM t WHERE", "count(*)"),
        ('SELECT n + 0 AS m FROM t WHERE "m" > 0 AND', "m"),
    ],
)
def test_a_query_means_what_it_means_to_the_driver(sqlite, query, key):
    sqlite.fill(ORDERS, [(1, 5, 1, "open"), (2, 5, 0, "open")])
    report = sqlite.check(f"""
        import sqlite3
        def f(db, where):
            db.row_factory = sqlite3.Row
            return [1 / row[{key!r}] for row in db.execute({query!r} + where)]
        """)
    assert report["verdict"] == "clean"


def test_a_row_on_which_the_order_fails_is_not_passed_over(postgresql):
    postgresql.fill(ORDERS, [(1, 5, 1, "open"), (2, 5, 0, "open")])
    report = postgresql.check("""
        def f(db, where, *, table="t"):
            db.execute(f"SELECT id FROM {table} WHERE {where} ORDER BY id, 6 / n DESC").fetchall()
        """)
    (reason,) = report["incomplete_because"]
    assert reason.endswith("division by zero")
