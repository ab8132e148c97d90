"""An application's writes. None reaches the user's database.

A write that cannot fail for other values of the same kinds costs nothing. Any other makes each row
a case of its own on SQLite, where it is tried on a copy, and is a gap on PostgreSQL.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from merger.database.runs import constraints
from merger.database.runs.constraints import Write
from merger.database.runs.recorder import Recorder
from merger.database.runs.replica import Replica
from merger.database.runs.statements import condition_for, tokens_of
from merger.database.runs.steps import RowStep
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Row, Table
from merger.debugger.python.tracer.stored import SCRIPT
from merger.terms.term import Term

_ENDS_WELL = re.compile(r"\s*(begin|commit|end|start|savepoint|release|analyze|vacuum)\b", re.I)
_UNDOES = re.compile(r"\s*(rollback|abort)\b", re.I)
_SETTING = re.compile(r"\s*(pragma|set)\s+(?:\w+\.|local |session )?(\w+)\s*=?\s*['\"]?(\w*)", re.I)
_HARMLESS_SETTINGS = re.compile(
    r"\w+_timeout|cache_size|journal_mode|locking_mode|mmap_size|synchronous(_commit)?|temp_store|"
    "wal_autocheckpoint|application_name|work_mem|transaction|characteristics"
)
_OF_THE_STATEMENT = re.compile(
    "syntax error|unrecognized token|no such column|has no column|values for|number of bindings"
)
"""No function, adapter or attached database of the target's would prevent these errors."""


class Writes:
    """`is_handed` says that the caller makes the connection, and so chooses its settings."""

    def __init__(self, table: Table, is_handed: bool) -> None:
        self._table, self._is_handed = table, is_handed
        self._replica = Replica(table.database)
        self._by_row: dict[Row, list[Write]] = {}
        """The writes that were tried for the row alone, and succeeded."""
        self.begin()

    def begin(self) -> None:
        """Before each run."""
        self._replica.undo()
        self._made: list[Write] = []
        self._terms: list[Term] = []
        self._enforces_keys = self._varies = self._is_undone = self.has_written = False

    def close(self) -> None:
        self._replica.close()

    def attempt(
        self, recorder: Recorder, step: RowStep | None, sql: str, parameters: Any
    ) -> Exception | None:
        """The error that the driver raises, if any. There is no step for what the import wrote."""
        if parameters == SCRIPT:
            errors = (self.attempt(recorder, step, each, None) for each in _statements(sql))
            return next(filter(None, errors), None)
        if not sql.strip("; \t\n") or self._is_setting(recorder, sql):
            return None
        self.has_written |= step is not None
        write, values = Write(sql, parameters, condition_for(recorder.row)), step and step.bound()
        if step and values is None and recorder.inputs:
            recorder.gap("a write's parameters may hold inputs, which were fixed here")
        self._terms += [term for value in values or () for term in value.terms]
        self._varies |= bool(parameters) or write.condition in sql or bool(recorder.fixed)
        try:
            if self._table.is_sqlite:
                return self._on_sqlite(recorder, step, write)
            if not (step and constraints.is_safe_on_postgresql(step, write, self._table)):
                recorder.gap("a write could break a constraint, and PostgreSQL is only read")
        except Failed as failure:
            recorder.gap(f"a write could not be tried: {failure}")
        return None

    def _is_setting(self, recorder: Recorder, sql: str) -> bool:
        tokens = tokens_of(sql, self._table.is_sqlite)
        if any(before == ";" != token for before, token in pairwise(tokens)):
            return False  # a write may follow it
        if setting := _SETTING.match(sql):
            verb, name, value = setting[1].upper(), setting[2].lower(), setting[3].lower()
            if name == "foreign_keys" and not self._made:
                self._enforces_keys = value in ("on", "1", "true", "yes")
            elif not _HARMLESS_SETTINGS.fullmatch(name):
                recorder.gap(f"{verb} {name} was dropped")
            return True
        self._is_undone |= self.has_written and bool(_UNDOES.match(sql))
        return bool(_ENDS_WELL.match(sql) or _UNDOES.match(sql))

    def _on_sqlite(
        self, recorder: Recorder, step: RowStep | None, write: Write
    ) -> Exception | None:
        replica = self._replica
        if not self._made:
            replica.start(self._enforces_keys or self._is_handed)
        self._made.append(write)
        program = replica.program(write)
        error = replica.attempt(write)
        if not error and step and constraints.is_safe_on_sqlite(step, write, program):
            return None
        if self._varies:
            reason = "a write can break a constraint"
            recorder.fix(self._terms, reason)
            recorder.fix_columns(range(len(self._table.schema.columns)), reason)
            self._by_row[recorder.row] = [] if error else self._made
        if self._is_undone:
            raise Failed("it follows a rollback")
        if "FkCounter" in {each[0] for each in program} and replica.defers_keys:
            raise Failed("a deferred foreign key is checked only by the commit")
        if error and "FOREIGN KEY" in str(error) and not self._enforces_keys:
            raise Failed("it fails if the caller's connection enforces foreign keys")
        is_certain = isinstance(error, sqlite3.IntegrityError | OverflowError)
        if error and not (step and (is_certain or _OF_THE_STATEMENT.search(str(error)))):
            raise Failed(str(error))
        return error

    def clash(self) -> str | None:
        """Why the writes of several rows fail together, although each row's succeed alone."""
        runs = [writes for row, writes in self._by_row.items() if row.key]
        if len(runs) < 2:
            return None
        self._replica.start(False)
        made = set()
        for write in (each for writes in runs for each in writes):
            is_new = write.parameters or write.sql not in made
            if is_new and isinstance(error := self._replica.attempt(write), sqlite3.IntegrityError):
                return f"the writes for several rows fail together: {error}"
            made.add(write.sql)
        return None


def _statements(script: str) -> Iterator[str]:
    pending = ""
    for part in script.split(";"):
        pending += part + ";"
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
    if pending:
        yield pending
