"""Bad input, passwords, and the guard against writes."""

import math
import sqlite3
import sys
from contextlib import closing

import pytest

from merger.cli.main import main
from merger.database.runs.statements import tokens_of
from merger.database.tables.connecting import Database, Failed

PASSWORD = "hunter2x"


def refused(capsys, target, url, table="t", *more):
    assert main(["queries", target, "--db", url, "--table", table, *more]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert err.count("\n") == 1
    assert PASSWORD not in err
    return err


def test_each_mistake_gets_one_message(sqlite, tmp_path, capsys):
    sqlite.fill("(id INTEGER PRIMARY KEY, age INTEGER)", [(1, 2)], "people")
    target, missing = sqlite.target("def f(row):\n    return row['agee']"), tmp_path / "none.db"
    for url, table, words in [
        (f"sqlite:///{missing}", "people", "no such file"),
        (f"sqlite:///{target[:-2]}", "people", "not a database"),
        ("sqlite://", "people", "sqlite:///relative.db"),
        (f"u:{PASSWORD}@nowhere", "people", "not a database URL"),
        (f"postgresql://u:{PASSWORD}", "people", "not a database URL"),
        (f"postgresql://u:a@{PASSWORD}@127.0.0.1/d", "people", "%40"),
        (f"mysql://u:{PASSWORD}@127.0.0.1/d", "people", "mysql databases are not supported"),
        (sqlite.url, "peeple", "did you mean people?"),
        (sqlite.url, "people; DROP TABLE people", "has no table"),
        (sqlite.url, "people", "people has no column agee; its columns are id, age"),
    ]:
        assert words in refused(capsys, target, url, table)
    assert not missing.exists()
    by_attribute = sqlite.target("def f(row):\n    return row.agee")
    assert "no column agee" in refused(capsys, by_attribute, sqlite.url, "people")
    assert "no parameter x" in refused(capsys, target, sqlite.url, "people", "--row", "x")
    assert "module.py:function" in refused(capsys, target[:-2], sqlite.url, "people")


def test_a_missing_extra_is_named(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    assert "merger[db]" in refused(capsys, "a.py:f", "sqlite:///a.db")


def test_no_password_is_shown_or_saved(postgresql, tmp_path, capsys):
    postgresql.fill("(n INTEGER)", [(0,)])
    password = postgresql.url.split(":")[2].partition("@")[0]
    target = postgresql.target("""
        import psycopg
        def f(dsn, where):
            return 1 / psycopg.connect(dsn).execute("SELECT n FROM t WHERE " + where).fetchone()[0]
        """)
    wrong = postgresql.url.replace(password, PASSWORD)
    assert "authentication failed" in refused(capsys, target, wrong)
    assert password not in refused(capsys, target, postgresql.url, "nope")
    in_query = postgresql.url.replace(f":{password}", "") + f"?password={password}"
    for url, form in (postgresql.url, "text"), (in_query, "json"):
        flags = ["--table", "public.t", "--format", form, "--out", str(tmp_path / "out")]
        assert main(["queries", target, "--db", url, *flags]) == 1
        (saved,) = (tmp_path / "out").iterdir()
        assert password not in "".join(capsys.readouterr()) + saved.read_text()


def test_the_connection_cannot_write(store):
    store.fill("(n INTEGER)", [(0,)])
    with closing(Database(store.url, math.inf)) as database:
        with pytest.raises(Failed, match=r"read.?only"):
            database.rows("DELETE FROM t")
        with pytest.raises(Failed, match=r"one statement|multiple commands"):
            database.described("SELECT 1; SELECT 2", {})
        assert database.rows("SELECT count(*) FROM t") == [(1,)]


def test_reading_in_wal_mode_leaves_the_folder_as_it_was(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 7 AS n")
    before = path.read_bytes()
    with closing(Database(f"sqlite:///{path}", math.inf)) as database:
        assert database.rows("SELECT n FROM t") == [(7,)]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: before}


@pytest.mark.parametrize("text", [r"E'it\'s  -- one'", "$$a  'b$$", "$x$a $$ ;\n b$x$"])
def test_postgresqls_own_quotes_make_one_token(text):
    assert tokens_of(f"SELECT {text}, 1", is_sqlite=False) == ["SELECT", text, ",", "1"]
