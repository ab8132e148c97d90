"""A private copy of an SQLite database, on which writes are tried and then undone."""

from __future__ import annotations

import sqlite3
from functools import cached_property

from merger.database.runs.constraints import Instruction, Write
from merger.database.tables.connecting import Database

_REFUSALS = (sqlite3.Error, OverflowError, ValueError)


class Replica:
    """The copy is made by the first `start`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._copy: sqlite3.Connection | None = None

    @cached_property
    def defers_keys(self) -> bool:
        sql = "SELECT 1 FROM sqlite_master WHERE sql LIKE '%INITIALLY%DEFERRED%'"
        return bool(self._database.rows(sql))

    def start(self, enforces_keys: bool) -> None:
        self.undo()
        self._copy = self._copy or self._database.copy()
        self._copy.execute(f"PRAGMA foreign_keys = {int(enforces_keys)}")

    def program(self, write: Write) -> list[Instruction]:
        """SQLite's own code for the statement, with its checks. Empty if it does not compile."""
        assert self._copy
        try:
            rows = self._copy.execute(f"EXPLAIN {write.sql}", write.parameters or ())
            return [(row[1], row[2], row[3], str(row[5])) for row in rows]
        except _REFUSALS:
            return []

    def attempt(self, write: Write) -> Exception | None:
        assert self._copy
        if not self._copy.in_transaction:
            self._copy.execute("BEGIN")
        self._copy.set_authorizer(_authorized)
        try:
            self._copy.execute(write.sql, write.parameters or ()).close()
        except _REFUSALS as error:
            self._database.check_deadline()
            return error
        finally:
            self._copy.set_authorizer(None)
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
