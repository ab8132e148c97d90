"""Runs the target on one row at a time."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from merger.checking.options import Options
from merger.database.runs.recorder import Recorder
from merger.database.runs.statements import Reply, Statements, condition_for
from merger.database.runs.steps import RowStep
from merger.database.runs.writes import Writes
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Row, Table
from merger.debugger.python.protocol import Event
from merger.debugger.python.session import Entry, Prefix, Session
from merger.debugger.python.tracer.stored import Answer, gives_rows
from merger.engine.trace import PathEnded
from merger.engine.tree import Input
from merger.findings.finding import Finding, Turn
from merger.python.step import Run, Step
from merger.python.target import PythonTarget
from merger.solver.solver import OutOfTime
from merger.terms.evaluate import Model

_MOST_STATEMENTS = 100


class _Again(Exception):
    """The run has come to a statement whose result it was not sent."""


class Runner(PythonTarget):
    def __init__(
        self,
        session: Session,
        entry: Entry,
        options: Options,
        spelled: dict[str, str],
        table: Table,
        writes: Writes,
    ) -> None:
        super().__init__(session, entry, options, spelled)
        self._table, self._statements = table, Statements(table)
        self._recorder: Recorder
        self._replies: list[Reply] = []
        self._writes = writes
        self._refusals: dict[int, Answer] = {}
        """The writes of this run that fail, by their numbers."""
        self._asked = self._written_count = 0
        self._reached: set[int] = set()
        self.runs = 0
        self.on_finding: Callable[[Finding], None] = lambda finding: None
        self.has_used_condition = False

    def attempt(self, row: Row, inputs: Sequence[Input], model: Model) -> Recorder:
        self._replies, self._refusals = [], {}
        while True:
            self._recorder = Recorder(row, self._tick)
            self._covered, self._runs = set(), []
            self._asked = self._written_count = 0
            self._writes.begin()
            self.runs += 1
            with suppress(_Again):
                with suppress(PathEnded):
                    self.run(self._recorder, inputs, model, None)
                self._reached |= self._covered
                self._covered = self._reached
                return self._recorder

    def sides(self, goals: int) -> frozenset[int]:
        """The branches among `goals`, in the functions that some run has entered."""
        self._covered = self._reached
        return self.branch_numbers(goals)

    def path(self, recorder: Recorder) -> tuple[Any, ...]:
        """What tells a run's path through the source from others."""
        own = (turn for turn in recorder.turns if not isinstance(turn, int) or turn in self._bits)
        return recorder.bug, recorder.covered, *own

    def turns(self, sides: Sequence[Any]) -> tuple[Turn, ...]:
        return self._written.path(sides)

    def confirm(self, bug: int, inputs: Sequence[Input], model: Model) -> bool:
        if is_confirmed := super().confirm(bug, inputs, model):
            self.on_finding(self.findings[bug])
        return is_confirmed

    def _tick(self) -> None:
        if time.monotonic() > self._table.database.deadline:
            raise OutOfTime

    def _forced(self, inputs: Sequence[Input], model: Model) -> list[Any]:
        row, names = self._recorder.row, [column.name for column in self._table.schema.columns]
        answers = [tuple(reply.answer) for reply in self._replies]
        answers += map(tuple, self._refusals.values())
        sent = names, row.values[: len(names)], condition_for(row), answers
        return [pickle.dumps(sent), *super()._forced(inputs, model)]

    def _interpreted(self, run: Run, event: Event, before: Prefix) -> Step:
        recorder = self._recorder
        step = recorder.step = RowStep(run, event, before, recorder, self._table)
        recorder.site = run.last_own_site, event.site
        if event.how == "statement":
            step.begin()
            sql, parameters, earlier = event.detail
            for each in pickle.loads(earlier):
                self._writes.attempt(recorder, None, *each)
            if gives_rows(sql):
                self._execute(sql, parameters)
            else:
                self._write(step, sql, parameters)
            step.finish()
            return step
        step.interpret()
        if step.failure and event.site in self.session.sites and event.how != "next":
            recorder.turns.append((event.site, step.failure))
        return step

    def _write(self, step: RowStep, sql: str, parameters: bytes) -> None:
        step.doing = "a statement"
        step.consume(step.typed(step.raw(0)))
        number = self._written_count = self._written_count + 1
        error = self._writes.attempt(self._recorder, step, sql, pickle.loads(parameters))
        if error and number not in self._refusals:
            refusal = number, type(error).__name__, str(error)
            self._refusals[number] = Answer(sql, (), (), (), refusal)
            raise _Again

    def _execute(self, sql: str, parameters: bytes) -> None:
        recorder = self._recorder
        has_condition = condition_for(recorder.row) in sql
        self.has_used_condition |= has_condition
        if self._writes.has_written:
            recorder.gap(
                "a query follows a write, which was dropped and might have changed its result"
            )
        if self._asked == len(self._replies):
            if self._asked == _MOST_STATEMENTS:
                recorder.abandon(f"a run makes more than {_MOST_STATEMENTS} queries")
            try:
                reply = self._statements.reply(sql, pickle.loads(parameters), recorder.row)
            except Failed as failure:
                recorder.abandon(f"a statement could not be answered: {failure}")
            self._replies.append(reply)
            raise _Again
        reply = self._replies[self._asked]
        self._asked += 1
        if reply.test:
            recorder.choose(reply.test)
        if reply.fixes_row:
            columns = range(len(self._table.schema.columns))
            recorder.fix_columns(columns, "the query is more than a selection from one table")
