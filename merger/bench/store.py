"""A batch's results in SQLite. Each is committed when it arrives, so a kill loses none."""

from __future__ import annotations

import csv
import fcntl
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from merger.bench.rows import Row, from_columns, from_csv
from merger.frontend import limits
from merger.frontend.source import InputError

FILE = "results.sqlite"
VERSION = 1
"""Kept as SQLite's user_version. A later one must migrate this in `_connected`."""
_APPLICATION = int.from_bytes(b"MRGR")
_COLUMNS = [column.name for column in fields(Row)]
_NAMES = ", ".join(f'"{name}"' for name in _COLUMNS)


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
        cases = {_stored(name): digest for name, digest in self.cases.items()}
        if list(cases) != list(stored.cases):
            return f"has another choice of cases ({len(stored.cases):,}, and now {len(cases):,})"
        changed = next((name for name in cases if cases[name] != stored.cases[name]), None)
        return changed and f"was run before the case {changed} changed"


def read(folder: Path) -> list[Row]:
    """The results so far. A folder without a store is read from its cases.csv."""
    if os.path.lexists(path := folder / FILE):
        with _connected(path, "read") as store:
            return list(store.rows().values())
    if not os.path.lexists(path := folder / "cases.csv"):
        raise InputError(f"{folder} holds no batch; `merger bench --out DIR` makes one")
    try:
        return from_csv(limits.read_file(path, limits.SAVED).decode("utf-8-sig"))
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path} as merger wrote it: {error}") from None


@contextmanager
def opened(folder: Path, identity: Identity, fresh: bool = False) -> Iterator[Store]:
    """The store of a new batch, or of the same one to go on with, for this process alone."""
    with _locked(folder), _connected(folder / FILE, "write") as store:
        if fresh or not store.rows():
            store.begin(identity)
        elif difference := identity.difference(store.identity()):
            raise InputError(
                f"the batch in {folder} {difference}; "
                "name another --out, or discard its results with --fresh"
            )
        yield store


class Store:
    """A run is known by its number, which the identity fixes."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def pragma(self, name: str) -> int:
        return int(self._connection.execute(f"PRAGMA {name}").fetchone()[0])

    def identity(self) -> Identity:
        pairs = (f"SELECT name, value FROM {part.name} ORDER BY rowid" for part in fields(Identity))
        return Identity(*(dict(self._connection.execute(query)) for query in pairs))

    def begin(self, identity: Identity) -> None:
        with self._connection as connection:
            execute = connection.execute
            execute("BEGIN IMMEDIATE")
            for table in (*vars(identity), "results"):
                execute(f"DROP TABLE IF EXISTS {table}")
            for table, values in vars(identity).items():
                execute(f"CREATE TABLE {table} (name TEXT PRIMARY KEY, value TEXT NOT NULL)")
                pairs = ((_stored(name), _stored(value)) for name, value in values.items())
                connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", pairs)
            execute(f"CREATE TABLE results (run INTEGER PRIMARY KEY, {_NAMES})")
            execute(f"PRAGMA application_id = {_APPLICATION}")
            execute(f"PRAGMA user_version = {VERSION}")

    def add(self, run: int, row: Row) -> None:
        values = [run, *(_stored(getattr(row, name)) for name in _COLUMNS)]
        marks = ", ".join("?" * len(values))
        self._connection.execute(f"REPLACE INTO results (run, {_NAMES}) VALUES ({marks})", values)

    def rows(self) -> dict[int, Row]:
        if not self.pragma("user_version"):  # no batch has begun
            return {}
        query = f"SELECT run, {_NAMES} FROM results ORDER BY run"
        try:
            return {
                run: from_columns(dict(zip(_COLUMNS, record, strict=True)))
                for run, *record in self._connection.execute(query)
            }
        except ValueError as error:
            raise InputError(f"{self._path} is damaged: {error}") from None


def _stored(value: Any) -> Any:
    """SQLite takes no text that is not valid UTF-8."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return json.dumps(value) if isinstance(value, tuple) else value


@contextmanager
def _connected(path: Path, purpose: Literal["read", "write"]) -> Iterator[Store]:
    """Even a reader asks to write, so that it can roll back what a killed batch had begun."""
    address = f"{path.absolute().as_uri()}?mode={'rw' if purpose == 'read' else 'rwc'}"
    try:
        with closing(sqlite3.connect(address, 60, isolation_level=None, uri=True)) as connection:
            store = Store(connection, path)
            if store.pragma("page_count") and store.pragma("application_id") != _APPLICATION:
                raise InputError(f"{path} is some other database, not the results of a batch")
            if (version := store.pragma("user_version")) > VERSION:
                raise InputError(
                    f"{path} has schema version {version}, from a newer merger; "
                    f"this one reads {VERSION}"
                )
            yield store
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)  # Python's own errors have none
        kept = code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        advice = "; earlier results are whole, and the same command goes on from them" * kept
        raise InputError(f"cannot {purpose} {path}: {error}{advice}") from None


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
