"""One test of a function against a table, and its report."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from operator import attrgetter

from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.python.session import open_session
from merger.checking.report import Branches, Paths, Report, Seconds
from merger.checking.running import ON_FINDING, RESULTS_GRACE
from merger.database.report import Covered, Outcome, Unreached
from merger.database.request import Request
from merger.database.runs.runner import Runner
from merger.database.runs.writes import Writes
from merger.database.search import Search
from merger.database.tables import schema
from merger.database.tables.connecting import Database, Failed
from merger.database.tables.table import QuotaReached, Table
from merger.debugger.limits import Overtime, alarm
from merger.debugger.python.session import ChildLost
from merger.debugger.python.tracer.stored import NO_COLUMN
from merger.findings.finding import Finding
from merger.frontend.python import roles as parameter_roles
from merger.frontend.python.roles import Roles
from merger.frontend.source import InputError
from merger.python.settings import Settings
from merger.solver.solver import OutOfTime, Solver

_INVENTING_SECONDS = 10.0
"""Made-up rows only add a remark to the report, which should not wait long for it."""
_BOUNDS = ("max_length", "max_char", "max_int_bits")
_MISSED_COLUMN = re.compile(rf"{NO_COLUMN} (.*).$|^'Row' object has no attribute '(.*)'")
_ONE_ROW = "the condition selects one stored row; selections of several rows or none were not tried"


def check(target: str, request: Request, options: Options) -> Outcome:
    """Raises InputError if it cannot start. A quota, the time limit and Ctrl-C end it early."""
    started = time.monotonic()
    path, _, entry = target.rpartition(":")
    if not (path.endswith(".py") and entry):
        raise InputError("name one function, as in module.py:function")
    if not os.path.isfile(path):
        raise InputError(f"cannot read {path}: no such file")
    with closing(Database(request.url, started + options.time_limit)) as database, deep_recursion():
        try:
            found = schema.read(database, request.table, booleans=True)
            roles = parameter_roles.find(path, entry, found.names, request.roles)
            if roles.is_application and database.is_sqlite:  # its driver knows no booleans
                found = schema.read(database, request.table, booleans=False)
            table = Table(database, found, request.max_queries, request.max_rows)
        except OutOfTime:
            raise InputError("reading the schema takes longer than the time limit") from None
        settings = {
            "roles": roles.of,
            "variables": roles.variables,
            "table": request.table,
            "columns": found.names,
            "address": database.address,
            "is_sqlite": database.is_sqlite,
        }
        with (
            closing(Writes(table, roles.has("connection", "cursor"))) as writes,
            open_session(target, options, settings) as (session, spelled),
        ):
            first = session.wait_until_ready(database.deadline)[0]
            if not roles.has("row", "dict", "condition"):
                raise InputError(f"cannot see how {first.name} is defined; use --row or --where")
            if refusal := session.prepare(first):
                raise InputError(refusal)
            runner = Runner(table, writes, session, first, options.subset(Settings), spelled)
            return _Check(runner, roles, options).outcome(started)


class _Check:
    def __init__(self, runner: Runner, roles: Roles, options: Options) -> None:
        self._runner, self._table, self._roles = runner, runner.table, roles
        self._options, self._solver = options, Solver(runner.table.database.deadline)
        self._search = Search(runner, self._solver, self._announce)
        self._timed_out = self._interrupted = False

    def _announce(self, finding: Finding) -> None:
        self._refuse_wrong_column(finding)
        ON_FINDING.get()(finding)

    def outcome(self, started: float) -> Outcome:
        runner, search, table = self._runner, self._search, self._table
        began = time.monotonic()
        reasons = self._explore()
        findings = sorted(runner.findings.values(), key=lambda each: (each.file, each.line))
        unconfirmed = tuple(each for each in findings if not each.confirmed)
        for each in unconfirmed:
            self._refuse_wrong_column(each)
            reasons.append(f"{each.file}:{each.line}: a candidate ({each.kind}) did not replay")
        reasons += self._left_out()
        if not (search.paths or reasons):
            why = "an assumption rejects each of its rows" if table.rows else "it has no rows"
            reasons.append(f"nothing in {table.schema.name} was tested: {why}")
        if not (self._timed_out or self._interrupted):
            with (
                suppress(OutOfTime, Overtime, QuotaReached, ChildLost, KeyboardInterrupt),
                alarm(table.database.deadline + RESULTS_GRACE),
            ):
                search.invent(time.monotonic() + _INVENTING_SECONDS)
        every, taken = runner.sides(runner.branch_goals), runner.sides(search.covered)
        now, confirming = time.monotonic(), runner.confirm_seconds
        bounds = {name: getattr(self._options, name) for name in _BOUNDS}
        report = Report(
            findings=tuple(each for each in findings if each.confirmed),
            unconfirmed=unconfirmed,
            incomplete_because=tuple(reasons),
            coverage="path",
            checks=("exceptions",),
            bounds=bounds if search.has_inputs else {},
            paths=Paths(completed=len(search.paths), cut=search.cut),
            branches=Branches(len(taken), len(every), taken),
            seconds=Seconds(
                total=now - started,
                build=began - started,
                explore=now - began - confirming,
                solver=self._solver.seconds,
                confirm=confirming,
            ),
            timed_out=self._timed_out,
            interrupted=self._interrupted,
            assumptions=(_ONE_ROW,) if self._roles.is_application else (),
        )
        paths = [
            Covered([row.key for row in rows], runner.turns(turns), runner.findings.get(bug))
            for turns, bug, rows in search.paths.values()
        ]
        unreached = list(self._unreached(every - taken, report.complete))
        unreached.sort(key=attrgetter("turn.file", "turn.line", "turn.column", "turn.words"))
        witnesses = {runner.findings[bug]: row.key for bug, row in search.witnesses.items()}
        return Outcome(report, table, paths, unreached, witnesses)

    def _unreached(self, sides: frozenset[int], is_complete: bool) -> Iterator[Unreached]:
        possible = self._runner.sides(self._search.possible)
        reason = "no stored row" if is_complete else "no fetched row"
        for side in sides:
            (turn,) = self._runner.turns([side])
            if self._search.is_exhaustive and side not in possible:
                yield Unreached(turn, "no row could", False)
            else:
                yield Unreached(turn, reason, side in possible or None)

    def _explore(self) -> list[str]:
        """Returns the reasons why the search is incomplete."""
        search, stop = self._search, None
        try:
            with alarm(self._table.database.deadline + RESULTS_GRACE):
                search.run()
                stop = self._runner.writes.clash()
        except (OutOfTime, Overtime):
            self._timed_out = True
            stop = f"the time limit of {self._options.time_limit:g} s was reached"
        except KeyboardInterrupt:
            self._interrupted, stop = True, "the search was interrupted"
        except (QuotaReached, ChildLost, Failed) as failure:
            stop = str(failure)
        if search.root.state == "given up":
            raise InputError(f"cannot read {self._table.schema.name}: {next(iter(search.gaps))}")
        hints = [
            f"{node.where}, so each value of {self._names(node.fixed)} is a case of its own"
            if node.fixed
            else f"{node.where}: SQL cannot say all of this condition, so rows are filtered"
            for node in search.root.subtree()
            if node.state == "open" and node.is_enumerated
        ]
        return list(dict.fromkeys([*([stop] if stop else []), *search.gaps, *hints]))

    def _names(self, groups: dict[tuple[int, ...], set[str]]) -> str:
        columns = sorted({at for group in groups for at in group})
        if len(columns) > 4:
            return "the row"
        return " and ".join(self._table.columns[at].name or "an expression" for at in columns)

    def _left_out(self) -> Iterator[str]:
        roles, search, table = self._roles, self._search, self._table
        if roles.is_application and search.paths and not self._runner.has_used_condition:
            yield "no run put the condition into a query; is --where or --row needed?"
        for name, value in roles.defaults.items():
            if value != table.schema.name:
                yield f"{name} goes into a statement, so only its default was tried"

    def _refuse_wrong_column(self, finding: Finding) -> None:
        names, missed = self._table.schema.names, _MISSED_COLUMN.search(finding.message)
        name = (missed[1] or missed[2]) if missed else finding.message[1:-1]
        is_key = finding.kind == "KeyError" and name in self._roles.keys
        if (missed or is_key) and name not in names and not self._roles.is_application:
            raise InputError(
                f"{finding.file}:{finding.line}: {self._table.schema.name} has no column {name}; "
                f"its columns are {', '.join(names)}"
            )
