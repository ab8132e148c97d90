"""A read-only connection, whose errors are one line long and hold no password."""

from __future__ import annotations

import logging
import math
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, CursorResult, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from merger.database.request import EXTRA
from merger.database.symbols import result_of
from merger.frontend.source import InputError
from merger.solver.solver import OutOfTime

_FORMS = "give sqlite:///file.db or postgresql://user:password@host:port/database"
_CONNECT_SECONDS = 10
_STEPS_PER_CHECK, _PAGES_PER_CHECK = 100_000, 4096
"""A few milliseconds of SQLite's work, after which the deadline is checked."""
_SETTINGS = (
    "SET default_transaction_read_only = on",
    "SET default_transaction_isolation = 'repeatable read'",
    "SET extra_float_digits = 3",
    "SET jit = off",
    "SET synchronize_seqscans = off",
)


class Failed(Exception):
    """The database has refused a statement. Others may follow."""


class Database:
    """`address` is what the driver's `connect` takes, without a password."""

    def __init__(self, url: str, deadline: float) -> None:
        self._url, self.deadline = _parsed(url), deadline
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        hidden = [key for key in self._url.query if "password" in key.lower()]
        secrets = [self._url.password, *(v for k in hidden for v in self._url.normalized_query[k])]
        self._secrets = [each for each in (*secrets, os.environ.get("PGPASSWORD")) if each]
        plain = self._url.difference_update_query(hidden)._replace(password=None)
        self.name = self.address = plain.render_as_string()
        try:
            self.connection = self._to_sqlite() if self.is_sqlite else self._to_postgresql()
        except ImportError:
            raise InputError(EXTRA) from None
        except (SQLAlchemyError, ValueError, TypeError) as error:
            raise InputError(f"cannot open {self.name}: {self.worded(error)}") from None

    def _to_sqlite(self) -> Connection:
        path = (self._url.database or "").removeprefix("file:" * ("uri" in self._url.query))
        if self._url.host or self._url.username or path in ("", ":memory:"):
            raise InputError("an SQLite URL is sqlite:///relative.db or sqlite:////absolute.db")
        if not os.path.isfile(path):
            cause = "it is not a file" if os.path.exists(path) else "no such file"
            raise InputError(f"cannot open the database {path}: {cause}")
        self.address, self._file = path, os.path.realpath(path)
        self._had_log = os.path.exists(f"{self._file}-wal")

        def connect() -> sqlite3.Connection:
            made = _opened(self._file, "ro")
            made.text_factory = lambda data: data.decode(errors="surrogateescape")
            made.create_function("regexp", 4, _regexp, deterministic=True)
            made.create_function("python", -1, _python, deterministic=True)
            made.set_progress_handler(self._is_late, _STEPS_PER_CHECK)
            return made

        engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)
        connection = engine.connect()
        connection.exec_driver_sql("PRAGMA query_only = ON")
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").close()
        return connection

    def _to_postgresql(self) -> Connection:
        """All statements share one transaction, and so see the same rows."""
        logging.getLogger("psycopg").setLevel(logging.ERROR)
        usual = {"connect_timeout": _CONNECT_SECONDS, "application_name": "merger"}
        given = {name: value for name, value in usual.items() if name not in self._url.query}
        engine = create_engine(
            self._url.set(drivername="postgresql+psycopg"),
            poolclass=NullPool,
            connect_args=given | {"prepare_threshold": None, "client_encoding": "utf8"},
        )
        connection = engine.connect()
        for setting in _SETTINGS:
            connection.exec_driver_sql(setting)
        connection.commit()
        return connection

    def close(self) -> None:
        self.connection.invalidate()  # nothing needs a rollback, which could wait for a query
        if self.is_sqlite and not self._had_log and os.path.exists(f"{self._file}-wal"):
            # Reading in WAL mode makes two files. SQLite removes them when the last connection
            # closes, but only if that one could have written.
            with suppress(sqlite3.Error), closing(_opened(self._file, "rw")) as last:
                last.execute("PRAGMA schema_version")

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    def _is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def check_deadline(self, *progress: int) -> None:
        if self._is_late():
            raise OutOfTime

    def copy(self) -> sqlite3.Connection:
        """Of an SQLite database, in a file that SQLite deletes."""
        copy = sqlite3.connect("", isolation_level=None)
        try:
            self.driver.backup(copy, pages=_PAGES_PER_CHECK, progress=self.check_deadline)
        except sqlite3.Error as error:
            raise Failed(f"the database could not be copied: {error}") from None
        copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # so no statement names another file
        copy.set_progress_handler(self._is_late, _STEPS_PER_CHECK)
        return copy

    def worded(self, error: BaseException) -> str:
        cause = error.orig if isinstance(error, DBAPIError) else error
        text = str(cause).strip().partition("\n")[0]
        for secret in self._secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text

    @contextmanager
    def result(
        self, sql: str, values: Any = None, one_by_one: bool = False
    ) -> Iterator[CursorResult[Any]]:
        """Raises Failed, or OutOfTime. `one_by_one` leaves the rows that are not read unfetched."""
        connection, left = self.connection, self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        options: dict[str, Any] = {"no_parameters": values is None}
        if one_by_one:
            options |= {"stream_results": True, "max_row_buffer": 1}
        try:
            with nullcontext() if self.is_sqlite else connection.begin_nested():
                if not self.is_sqlite:
                    milliseconds = math.ceil(1000 * min(left, 1e6))
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {milliseconds}")
                with closing(connection.exec_driver_sql(sql, values, options)) as result:
                    yield result
        except (SQLAlchemyError, OverflowError, UnicodeError) as error:
            self.check_deadline()
            if str(getattr(error, "orig", "")) == "interrupted":  # Ctrl-C in the progress handler
                raise KeyboardInterrupt from None
            raise Failed(self.worded(error)) from None

    def rows(self, sql: str, values: Any = None) -> list[tuple[Any, ...]]:
        with self.result(sql, values) as result:
            return [tuple(row) for row in result]

    def described(self, sql: str, values: Any = None) -> list[Any]:
        """The columns of a query. PostgreSQL allows only one statement in a streamed one."""
        with self.result(sql, values, one_by_one=True) as result:
            return list(result.cursor.description)


def _opened(file: str, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"file:{quote(os.fsencode(file))}?mode={mode}", uri=True)


def _regexp(source: str, flags: int, mode: str, text: object) -> bool | None:
    """SQLite leaves regular expressions to the program that uses it."""
    if not isinstance(text, str):
        return None
    return getattr(re.compile(source, flags), mode)(text) is not None


def _python(name: str, *args: object) -> str | float | None:
    """A function that SQL lacks. NULL, for an argument or the result, is an unknown value."""
    if None in args:
        return None
    return _called(name, *args) if 0 in args else _remembered(name, *args)  # -0.0 equals 0.0


def _called(name: str, *args: object) -> str | float | None:
    found = result_of(name, *args)
    if isinstance(found, str):  # SQLite's functions stop at a NUL
        return found if found.isprintable() or not re.search("[\0\ud800-\udfff]", found) else None
    fits = isinstance(found, float) or (isinstance(found, int) and found.bit_length() <= 63)
    return found if fits else None


_remembered = lru_cache(1 << 15, typed=True)(_called)


def _parsed(text: str) -> URL:
    """No message repeats a text that did not parse, since any part of it may be the password."""
    try:
        url = make_url(re.sub("^postgres:", "postgresql:", text))
    except (ArgumentError, ValueError):
        raise InputError(f"--db is not a database URL; {_FORMS}") from None
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError(f"{url.get_backend_name()} databases are not supported; {_FORMS}")
    if url.get_backend_name() != "sqlite" and text.count("@") > bool(url.username or url.password):
        raise InputError("--db has an @ too many; in a name or a password, write it as %40")
    return url
