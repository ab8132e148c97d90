"""A private copy of an SQLite database, on which writes are tried and then undone."""

from __future__ import annotations

import sqlite3
import time
from functools import cached_property
from typing import Any

from merger.database.runs.constraints import Instruction, Write
from merger.database.tables.connecting import Database, Failed
from merger.solver.solver import OutOfTime

_PAGES_PER_LOOK, _STEPS_PER_LOOK = 4096, 100_000
_REFUSALS = (sqlite3.Error, OverflowError, ValueError)


class Replica:
    """The copy is made when it is first needed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._copy: sqlite3.Connection | None = None

    def _is_late(self) -> bool:
        return time.monotonic() > self._database.deadline

    def _look_at_clock(self, *progress: int) -> None:
        if self._is_late():
            raise OutOfTime

    @property
    def _connection(self) -> sqlite3.Connection:
        if self._copy is None:
            original: Any = self._database.connection.connection.driver_connection
            copy = sqlite3.connect("", isolation_level=None)  # a file that SQLite deletes
            try:
                original.backup(copy, pages=_PAGES_PER_LOOK, progress=self._look_at_clock)
            except sqlite3.Error as error:
                raise Failed(f"the database could not be copied: {error}") from None
            copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # so no statement names another file
            copy.set_progress_handler(self._is_late, _STEPS_PER_LOOK)
            self._copy = copy
        return self._copy

    @cached_property
    def defers_keys(self) -> bool:
        sql = "SELECT 1 FROM sqlite_master WHERE sql LIKE '%INITIALLY%DEFERRED%'"
        return bool(self._database.rows(sql))

    def start(self, enforces_keys: bool) -> None:
        self.undo()
        self._connection.execute(f"PRAGMA foreign_keys = {int(enforces_keys)}")

    def program(self, write: Write) -> list[Instruction]:
        """SQLite's own code for the statement, with its checks. Empty if it does not compile."""
        try:
            rows = self._connection.execute(f"EXPLAIN {write.sql}", write.parameters or ())
            return [Instruction(row[1], row[2], row[3], str(row[5])) for row in rows]
        except _REFUSALS:
            return []

    def attempt(self, write: Write) -> Exception | None:
        connection = self._connection
        connection.set_authorizer(None)
        if not connection.in_transaction:
            connection.execute("BEGIN")
        connection.set_authorizer(_authorized)
        try:
            connection.execute(write.sql, write.parameters or ()).close()
        except _REFUSALS as error:
            self._look_at_clock()
            return error
        finally:
            connection.set_authorizer(None)
        return None

    def undo(self) -> None:
        if self._copy:
            self._copy.rollback()

    def close(self) -> None:
        if self._copy:
            self._copy.close()


def _authorized(action: int, *names: str | None) -> int:
    """Nothing may outlast the rollback."""
    lasts = action in (sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_PRAGMA)
    return sqlite3.SQLITE_DENY if lasts else sqlite3.SQLITE_OK
