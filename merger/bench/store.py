"""A batch's results in SQLite. Each is committed when it arrives, so a kill loses none."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path

from merger.bench.rows import Row, from_columns, from_csv
from merger.frontend import limits
from merger.frontend.source import InputError

FILE = "results.sqlite"
VERSION = 1
"""Kept as SQLite's user_version. A later one must migrate this in `_connected`."""
_APPLICATION = int.from_bytes(b"MRGR")
_COLUMNS = [column.name for column in fields(Row)]
_NAMES = ", ".join(f'"{name}"' for name in _COLUMNS)
_TABLES = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE versions (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE cases (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    f"CREATE TABLE results (run INTEGER PRIMARY KEY, {_NAMES})",
]


@dataclass(frozen=True)
class Identity:
    """What has to be the same for results to belong to one batch."""

    settings: Mapping[str, str]
    """By flag."""
    versions: Mapping[str, str]
    cases: Mapping[str, str]
    """Each one's digest, in the order in which they run."""

    def difference(self, stored: Identity) -> str | None:
        """A setting that `stored` does not know is one of a later release, and may be unset."""
        for flag, value in self.settings.items():
            if (old := stored.settings.get(flag, "")) != value:
                return f"was run with {flag} {old or 'unset'}, not {value or 'unset'}"
        for tool, value in self.versions.items():
            if (old := stored.versions.get(tool, value)) != value:
                return f"was run with {tool} {old}, and this is {value}"
        cases = {_text(name): digest for name, digest in self.cases.items()}
        if list(cases) != list(stored.cases):
            return f"has another choice of cases ({len(stored.cases):,}, and now {len(cases):,})"
        changed = next((name for name in cases if cases[name] != stored.cases[name]), None)
        return changed and f"was run before the case {changed} changed"


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    settings: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)


def read(folder: Path) -> Batch:
    """The results so far. A folder without a store is read from its cases.csv."""
    if os.path.lexists(path := folder / FILE):
        with _failures("read", path), _connected(path, "rw") as connection:
            store = Store(connection, path)
            identity = store.identity() or Identity({}, {}, {})
            return Batch(
                store.rows() if identity.cases else [], identity.settings, identity.versions
            )
    if not os.path.lexists(path := folder / "cases.csv"):
        raise InputError(f"{folder} holds no batch; `merger bench --out DIR` makes one")
    try:
        return Batch(from_csv(limits.read_file(path, limits.SAVED).decode("utf-8-sig")))
    except ValueError as error:
        raise InputError(f"cannot read {path} as merger wrote it: {error}") from None


@contextmanager
def opened(folder: Path, identity: Identity, fresh: bool = False) -> Iterator[Store]:
    """The store of a new batch, or of the same one to go on with, for this process alone."""
    path = folder / FILE
    with _locked(folder), _failures("write", path), _connected(path, "rwc") as connection:
        store = Store(connection, path)
        stored = None if fresh else store.identity()
        if stored is None or not store.finished():
            store.begin(identity)
        elif difference := identity.difference(stored):
            raise InputError(
                f"the batch in {folder} {difference}; "
                "name another --out, or discard its results with --fresh"
            )
        yield store


class Store:
    """A run is known by its number, which the identity fixes."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def identity(self) -> Identity | None:
        if not _pragma(self._connection, "user_version"):
            return None
        pairs = (f"SELECT name, value FROM {part.name} ORDER BY rowid" for part in fields(Identity))
        return Identity(*(dict(self._connection.execute(query)) for query in pairs))

    def begin(self, identity: Identity) -> None:
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            for table in (*vars(identity), "results"):
                connection.execute(f"DROP TABLE IF EXISTS {table}")
            for statement in _TABLES:
                connection.execute(statement)
            for table, values in vars(identity).items():
                pairs = ((_text(name), _text(value)) for name, value in values.items())
                connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", pairs)
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute(f"PRAGMA user_version = {VERSION}")

    def finished(self, but_errors: bool = False) -> set[int]:
        query = "SELECT run FROM results WHERE NOT (? AND outcome = 'error')"
        return {run for (run,) in self._connection.execute(query, [but_errors])}

    def add(self, run: int, row: Row) -> None:
        values = [run, *(_stored(getattr(row, name)) for name in _COLUMNS)]
        marks = ", ".join("?" * len(values))
        self._connection.execute(f"REPLACE INTO results (run, {_NAMES}) VALUES ({marks})", values)

    def row(self, run: int) -> Row:
        return self._select("WHERE run = ?", run)[0]

    def rows(self) -> list[Row]:
        return self._select("ORDER BY run")

    def _select(self, clause: str, *values: int) -> list[Row]:
        records = self._connection.execute(f"SELECT {_NAMES} FROM results {clause}", values)
        try:
            return [from_columns(dict(zip(_COLUMNS, record, strict=True))) for record in records]
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._path} is damaged: {error}") from None


def _stored(value: object) -> object:
    if isinstance(value, tuple):
        return json.dumps(value)
    return _text(value) if isinstance(value, str) else value


def _text(text: str) -> str:
    """SQLite takes no name that is not valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """Even a reader asks to write, so that it can roll back what a killed batch had begun."""
    address = f"{path.absolute().as_uri()}?mode={mode}"
    with closing(sqlite3.connect(address, 60, isolation_level=None, uri=True)) as connection:
        if (
            _pragma(connection, "page_count")
            and _pragma(connection, "application_id") != _APPLICATION
        ):
            raise InputError(f"{path} is some other database, not the results of a batch")
        if (version := _pragma(connection, "user_version")) > VERSION:
            raise InputError(
                f"{path} has schema version {version}, from a newer merger; "
                f"this one reads {VERSION}"
            )
        yield connection


@contextmanager
def _failures(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)  # Python's own errors have none
        kept = code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        advice = "; earlier results are whole, and the same command goes on from them" * kept
        raise InputError(f"cannot {verb} {path}: {error}{advice}") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to {folder}: {cause}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another batch is running in {folder}") from None
        except OSError:
            pass  # NFS locks no folder; SQLite still keeps each row whole
        yield
    finally:
        os.close(descriptor)
