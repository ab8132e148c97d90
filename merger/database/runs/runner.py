"""Runs the target on one row at a time."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from merger.database.runs import lifting
from merger.database.runs.recorder import Recorder
from merger.database.runs.statements import Reply, Statements, condition_for
from merger.database.runs.steps import RowStep
from merger.database.runs.writes import Writes
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Row, Table
from merger.debugger.python.protocol import Event
from merger.debugger.python.session import Prefix
from merger.debugger.python.tracer.stored import Answer, gives_rows
from merger.engine.cells import Input
from merger.engine.trace import PathEnded
from merger.findings.finding import Turn
from merger.python.step import Run, Step
from merger.python.target import PythonTarget
from merger.terms.evaluate import Model

_MOST_STATEMENTS = 100
"""Each query of a run costs one more run up to it."""


class _Again(Exception):
    """The run has come to a statement whose result it was not sent."""


class Runner(PythonTarget):
    def __init__(self, table: Table, writes: Writes, *target: Any) -> None:
        super().__init__(*target)
        self.table, self._statements, self.writes = table, Statements(table), writes
        self._recorder: Recorder
        self._replies: list[Reply] = []
        self._refusals: dict[int, Answer] = {}
        """The writes of this run that fail, by their numbers."""
        self._asked = self._written_count = 0
        self._reached: set[int] = set()
        self.runs = 0
        self.has_used_condition = False

    def attempt(self, row: Row, inputs: Sequence[Input], model: Model) -> Recorder:
        self._replies, self._refusals = [], {}
        while True:
            self._recorder = Recorder(row, self.table.database.check_deadline)
            self._covered, self._runs = set(), []
            self._asked = self._written_count = 0
            self.writes.begin()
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

    def _forced(self, inputs: Sequence[Input], model: Model) -> list[Any]:
        row, names = self._recorder.row, self.table.schema.names
        answers = [tuple(reply.answer) for reply in self._replies]
        answers += map(tuple, self._refusals.values())
        sent = names, row.values[: len(names)], condition_for(row), answers
        return [pickle.dumps(sent), *super()._forced(inputs, model)]

    def _interpreted(self, run: Run, event: Event, before: Prefix) -> Step:
        recorder = self._recorder
        step = recorder.step = RowStep(run, event, before, recorder, self.table)
        recorder.site = run.last_own_site, event.site
        if event.how == "statement":
            step.begin()
            sql, parameters, earlier = event.detail
            for each in pickle.loads(earlier):
                self.writes.attempt(recorder, None, *each)
            if gives_rows(sql):
                self._execute(sql, parameters)
            else:
                self._write(step, sql, parameters)
            step.finish()
            return step
        lifting.interpret(step)
        if step.failure and event.site in self.session.sites and event.how != "next":
            recorder.turns.append((event.site, step.failure))
        return step

    def _write(self, step: RowStep, sql: str, parameters: bytes) -> None:
        step.doing = "a statement"
        step.consume(step.typed(step.raw(0)))
        number = self._written_count = self._written_count + 1
        error = self.writes.attempt(self._recorder, step, sql, pickle.loads(parameters))
        if error and number not in self._refusals:
            refusal = number, type(error).__name__, str(error)
            self._refusals[number] = Answer(sql, (), (), (), refusal)
            raise _Again

    def _execute(self, sql: str, parameters: bytes) -> None:
        recorder = self._recorder
        has_condition = condition_for(recorder.row) in sql
        self.has_used_condition |= has_condition
        if self.writes.has_written:
            reason = "a query follows a write, which was dropped and might have changed its result"
            recorder.gap(reason)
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
            columns = range(len(self.table.schema.columns))
            recorder.fix_columns(columns, "the query is more than a selection from one table")
