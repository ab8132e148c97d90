"""An application's writes meet the database's constraints, and never change it."""

import json
import sqlite3
import textwrap

from merger.cli.main import main

SCHEMA = """
CREATE TABLE t (id INTEGER PRIMARY KEY, units INTEGER CHECK (units >= 0), code TEXT UNIQUE,
                note TEXT, state TEXT NOT NULL, shelf INTEGER REFERENCES shelves (id))
"""


def fill(store):
    store.run(
        "CREATE TABLE shelves (id INTEGER PRIMARY KEY)", "INSERT INTO shelves VALUES (1), (2)"
    )
    store.run(SCHEMA, "CREATE TABLE log (id INTEGER PRIMARY KEY, line TEXT NOT NULL)")
    store.run(
        "INSERT INTO t VALUES (1, 5, 'a', 'b', 'new', 1), (2, 0, 'b', NULL, 'new', 1),"
        " (3, 7, 'c', 'x', 'new', 2)"
    )


def application(body):
    loop = "for key, units, note, shelf in db.execute('SELECT id, units, note, shelf FROM t WHERE '"
    head = f"import sqlite3\ndef f(db, where):\n    {loop} + where).fetchall():\n"
    return head + textwrap.indent(textwrap.dedent(body), " " * 8)


def test_each_kind_of_constraint_is_found_and_the_file_stays_as_it_is(sqlite, tmp_path, capsys):
    fill(sqlite)
    sqlite.run(
        "CREATE TRIGGER keep BEFORE DELETE ON t WHEN old.units > 5"
        " BEGIN SELECT RAISE(ABORT, 'in stock'); END"
    )
    source = application("""\
        db.execute("PRAGMA foreign_keys = ON")
        writes = [
            ("UPDATE t SET units = ? WHERE id = ?", (units - 1, key)),
            ("UPDATE t SET code = :code WHERE id = :key", {"code": note, "key": key}),
            ("INSERT INTO log (line) VALUES (?)", [note]),
            ("UPDATE t SET shelf = ? WHERE id = ?", (shelf + 1, key)),
            ("DELETE FROM t WHERE " + where, ()),
        ]
        refused = []
        for sql, values in writes:
            try:
                db.execute(sql, values)
            except sqlite3.IntegrityError as error:
                refused.append(str(error).split()[0])
        assert refused != ["UNIQUE"]
        assert refused != ["CHECK", "NOT"]
        assert refused == ["FOREIGN", "in"]
        db.executemany("INSERT INTO shelves VALUES (?)", [(9,), (9,)])
        """)
    before = (tmp_path / "a b?.db").read_bytes()
    command = ["queries", sqlite.target(source), "--db", sqlite.url, "--table", "t"]
    assert main([*command, "--format", "json", "--out", str(tmp_path / "out")]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [(each["kind"], each["line"], each["row"]["id"]) for each in report["findings"]] == [
        ("AssertionError", 18, 1),
        ("AssertionError", 19, 2),
        ("IntegrityError", 21, 3),
    ]
    assert main(["replay", report["findings"][-1]["saved_as"]]) == 1
    assert (tmp_path / "a b?.db").read_bytes() == before


def test_a_write_that_cannot_fail_needs_few_rows(store):
    fill(store)
    store.run(*(f"INSERT INTO t VALUES ({n}, 1, NULL, 'n', 'new', 1)" for n in range(4, 40)))
    body = "db.execute(\"UPDATE t SET state = 'seen', note = ? WHERE id = ?\", (note, key))\n"
    if store.is_sqlite:
        body = body.replace("note = ? ", "note = 'n' ").replace("note, key", "key,")
        body += "db.execute('INSERT INTO log (line) VALUES (?)', [f'saw {key}'])"
    report = store.check(application(body if store.is_sqlite else body.replace("?", "%s")))
    assert (report["verdict"], report["incomplete_because"]) == ("clean", [])
    assert report["rows_fetched"] < 5


def test_postgresql_is_not_clean_where_a_write_could_fail(postgresql):
    fill(postgresql)
    report = postgresql.check(
        application("""\
        db.execute("UPDATE t SET units = %s WHERE id = %s", (units - 1, key))
        db.execute("UPDATE t SET state = %s WHERE id = %s", (note, key))
        db.execute("UPDATE t SET shelf = 3 WHERE id = %s", (key,))
        db.execute("DELETE FROM shelves WHERE id = %s", (shelf,))
        """)
    )
    lines = {reason.split(":")[1] for reason in report["incomplete_because"]}
    assert lines == {"4", "5", "6", "7"}


def test_what_a_copy_cannot_settle_is_not_clean(sqlite, tmp_path):
    fill(sqlite)
    report = sqlite.check(
        application(f"""\
        db.execute("UPDATE t SET code = 'same' WHERE id = ?", (key,))
        db.execute("UPDATE t SET shelf = 3 WHERE id = ?", (key,))
        db.execute("ATTACH '{tmp_path}/other.db' AS other")
        db.execute("UPDATE t SET note = NULL").rowcount
        """)
    )
    reasons = " ".join(report["incomplete_because"])
    assert not report["findings"]
    assert all(words in reasons for words in ("foreign keys", "attached", "rowcount"))
    assert not (tmp_path / "other.db").exists()
    report = sqlite.check(application("db.execute(\"UPDATE t SET code = 'z' WHERE \" + where)"))
    assert "several rows fail together" in report["incomplete_because"][0]


def test_a_row_that_breaks_the_query_itself_is_not_passed_over(store):
    store.fill("(id INTEGER PRIMARY KEY, n INTEGER, s TEXT)", [(1, 1, "a"), (2, 0, "b")])
    if store.is_sqlite:
        store.run("UPDATE t SET s = CAST(x'ff' AS TEXT) WHERE id = 2")
    source = "def f(db, where):\n    db.execute('SELECT s, 6 / n FROM t WHERE ' + where).fetchall()"
    (reason,) = store.check(source)["incomplete_because"]
    assert ("not valid UTF-8" if store.is_sqlite else "division by zero") in reason


def test_the_drivers_own_row_is_no_dict(sqlite):
    fill(sqlite)
    assert not hasattr(sqlite3.Row, "get")
    report = sqlite.check("""
        import sqlite3
        def f(db, where):
            db.row_factory = sqlite3.Row
            for row in db.execute("SELECT * FROM t WHERE " + where):
                if row["NOTE"] is None:
                    return row.get("code")
                assert "code" not in row and dict(row)["id"] == row[0]
        """)
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [("AttributeError", 7)]


def test_formats_fail_on_stored_values(sqlite):
    rows = [(1, 3.5, 65), (2, float("inf"), 66), (3, 1.0, -1)]
    sqlite.fill("(id INTEGER PRIMARY KEY, hours REAL, code INTEGER)", rows)
    report = sqlite.check("""
        def f(row):
            text = "%s: %5d" % (row["id"], row["hours"])
            return text + "{0:.1f} {1:c}".format(row["hours"], row["code"])
        """)
    assert [(each["line"], each["row"]["id"]) for each in report["findings"]] == [(3, 2), (4, 3)]
    assert report["complete"]


def test_a_table_of_which_no_row_was_tested_is_not_clean(sqlite):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    source = "from merger import assume\ndef f(row):\n    assume(row['n'] > 1)"
    assert "it has no rows" in sqlite.check(source)["incomplete_because"][0]
    sqlite.run("INSERT INTO t VALUES (1)")
    assert "an assumption rejects" in sqlite.check(source)["incomplete_because"][0]


def test_only_a_statement_that_changes_no_result_is_dropped_without_a_gap(postgresql):
    fill(postgresql)
    report = postgresql.check(
        application("""\
        db.execute("BEGIN;")
        db.execute("SET LOCAL statement_timeout = 1000")
        db.execute("SET search_path = other")
        db.execute("BEGIN; UPDATE t SET units = units - 1; COMMIT")
        """)
    )
    assert [reason.split(":")[1] for reason in report["incomplete_because"]] == ["6", "7"]
