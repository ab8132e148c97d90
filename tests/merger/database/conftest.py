import itertools
import sqlite3
import textwrap
from contextlib import closing

import psycopg
import pytest

from benchmarks.postgresql import server
from merger.checking.options import Options
from merger.database.checking import check
from merger.database.request import Request

_numbers = itertools.count()


class Store:
    """An empty database, and a folder for targets."""

    def __init__(self, url, connection, folder):
        self.url, self.connection, self.folder = url, connection, folder
        self.is_sqlite = url.startswith("sqlite")

    def run(self, *statements):
        for statement in statements:
            self.connection.execute(statement)

    def fill(self, definition, rows, name="t"):
        self.run(f"CREATE TABLE {name} {definition}", "BEGIN")
        places = ", ".join(["?" if self.is_sqlite else "%s"] * len(rows[0]))
        name = name if self.is_sqlite else name.replace("%", "%%")
        self.connection.cursor().executemany(f"INSERT INTO {name} VALUES ({places})", rows)
        self.run("COMMIT")

    def target(self, source):
        path = self.folder / f"target{next(_numbers)}.py"
        path.write_text(textwrap.dedent(source))
        return f"{path}:f"

    def check(self, source, table="t", max_length=16, **more):
        request = Request(url=self.url, table=table, **more)
        return check(
            self.target(source), request, Options(time_limit=600, max_length=max_length)
        ).to_json()


@pytest.fixture(scope="session")
def postgresql_url():
    with server() as url:
        yield url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a b?.db", isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield Store(f"sqlite:///{tmp_path}/a b%3F.db", connection, tmp_path)


@pytest.fixture
def postgresql(postgresql_url, tmp_path):
    with psycopg.connect(postgresql_url, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield Store(postgresql_url, connection, tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    return request.getfixturevalue(request.param)
