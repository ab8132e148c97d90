"""Li and Csallner's loop: run rows, complement the tree, ask the best query, and repeat."""

from __future__ import annotations

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import NamedTuple

from merger.database.ranking import Ranking
from merger.database.runs.recorder import Recorder
from merger.database.runs.runner import Runner
from merger.database.solving import ComplementSolver
from merger.database.symbols import cells_in, columns_in, has_kind, has_parameters, kind_of
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Extreme, Query, QuotaReached, Row
from merger.database.tree import Node
from merger.findings.finding import Finding
from merger.python.inputs import forced_values
from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.terms.evaluate import Model
from merger.terms.term import Term

_RUNS_PER_QUERY = 16
"""The rows at hand can serve a loop without end, so a query gets a turn after so many runs."""
_MOST_REPLAYS = 3
"""Of a candidate, on different rows, before it stays unconfirmed."""
_MOST_INVENTED = 400
"""Made-up rows only add a remark to the report, so they get a few seconds' worth of runs."""
_ENUMERATED_PART = 20
"""Once a row has failed, rows are tried one by one only up to this part of the quota."""


class Path(NamedTuple):
    """One way through the source, with the stored rows that took it."""

    turns: Sequence[Hashable]
    bug: int
    rows: dict[Row, None]


class Search:
    """`covered` and `possible` are sets of branches: those of stored rows, and of any rows."""

    def __init__(self, runner: Runner, solver: Solver, announce: Callable[[Finding], None]) -> None:
        self._runner, self._announce = runner, announce
        table = self._table = runner.table
        self._solving = ComplementSolver(solver, table.columns, table.is_sqlite)
        self._ranking = Ranking(table, self._is_novel)
        self.root = Node()
        self._pending = deque([self.root])
        self._waiting: dict[Node, None] = {}
        """Those that none of the fetched rows can serve."""
        self._taken: set[Hashable] = set()
        self._ran: set[tuple[Row, str]] = set()
        self._seen: dict[frozenset[Term], set[Node]] = defaultdict(set)
        self._met: dict[frozenset[Term], bool] = {}
        """By a complement's own conditions: whether some row meets them."""
        self._replays: Counter[int] = Counter()
        self.paths: dict[Hashable, Path] = {}
        self.witnesses: dict[int, Row] = {}
        """By bug: the row in its finding."""
        self.gaps: dict[str, None] = {}
        self.covered = self.possible = self.cut = 0
        self.has_inputs = False
        self.is_exhaustive = False
        """Whether no row at all can take a path that is not in the tree."""

    def run(self) -> None:
        """After OutOfTime, QuotaReached or Ctrl-C, the results so far stand."""
        while self._pending or self._waiting:
            runs = self._runner.runs
            while self._pending and self._runner.runs < runs + _RUNS_PER_QUERY:
                self._examine(self._pending.popleft())
            self._waiting = {node: None for node in self._waiting if node.state == "open"}
            stale = [node for node in self._waiting if self._is_stale(node)]
            for node in stale:
                self._examine(node)
            if self._waiting and not stale:
                self._ask_next()

    def _ask_next(self) -> None:
        table, nodes = self._table, list(self._waiting)
        spare = table.max_rows // _ENUMERATED_PART - table.rows_fetched
        if not self.witnesses:
            spare = table.rows_left()
        if spare <= 0:
            nodes = [node for node in nodes if not node.is_enumerated]
        if nodes:
            best = self._ranking.best(nodes)
            self._ask(
                best.nodes, min(best.rows, spare) if best.nodes[0].is_enumerated else best.rows
            )
        elif not self._pending:
            tried = f"no more than {table.rows_fetched:,} were tried"
            raise QuotaReached(f"a row has failed, so {tried}; raise --max-rows")

    def _is_stale(self, node: Node) -> bool:
        return node.tried < len(self._table.rows) or not self._met.get(frozenset(node.own()), True)

    def _examine(self, node: Node) -> None:
        """Settles a complement, or shrinks it, with the rows at hand. Or else it waits."""
        self._waiting.pop(node, None)
        self._table.database.check_deadline()
        if node.state != "open":
            return
        if not node.is_checked and self._solving.check(node) is NoModel.UNSATISFIABLE:
            node.state = "impossible"
            return
        node.is_checked, conditions = True, node.complement()
        for row in self._table.rows[node.tried :]:
            if self._serves(node, conditions, row):
                return
            node.tried += 1
        if node.is_fetched or not self._may_be_stored(node):
            node.state = "unstored"
        else:
            self._waiting[node] = None

    def _serves(self, node: Node, conditions: Sequence[Term], row: Row) -> bool:
        """Runs the row if it is in the complement. Returns whether that has shrunk."""
        model, size = self._solving.inputs_for(node, conditions, row), node.size()
        if model is NoModel.UNKNOWN:
            self.gaps[f"{node.where}: the solver could not find the other parameters"] = None
        if isinstance(model, NoModel):
            return False
        if (attempt := (row, repr(forced_values(node.inputs, model)))) not in self._ran:
            self._ran.add(attempt)
            self._record(self._attempt(node, row, model))
        if node.state != "open" or node.size() > size:
            return True
        if node.inputs:  # with others, it might have come here
            self.gaps[f"{node.where}: a run went another way, because a value was fixed"] = None
        return False

    def _attempt(self, node: Node, row: Row, model: Model) -> Recorder:
        run = self._runner.attempt(row, node.inputs, model)
        self._pending += self.root.add(run)
        self._taken.update((each.site, each.holds) for each in run.decisions)
        self.possible |= run.covered
        return run

    def _record(self, run: Recorder) -> None:
        runner = self._runner
        self.covered |= run.covered
        self.gaps |= dict.fromkeys(run.gaps)
        self.cut += run.is_cut
        self.has_inputs |= bool(run.inputs)
        if run.is_rejected or run.is_cut:
            return
        path = self.paths.setdefault(runner.path(run), Path(run.turns, run.bug, {}))
        path.rows[run.row] = None
        if run.bug and self._replays[run.bug] < _MOST_REPLAYS:
            if is_confirmed := runner.confirm(run.bug, run.inputs, run.model):
                self._announce(runner.findings[run.bug])
            self.witnesses[run.bug] = run.row
            self._replays[run.bug] += _MOST_REPLAYS if is_confirmed else 1

    def _may_be_stored(self, node: Node) -> bool:
        """A condition that no row meets, on any path, spares a query on each. It is worth asking
        for a test of a column's kind, and for one that has come up before."""
        own = node.own()
        cells = cells_in(own)
        self._seen[key := frozenset(own)].add(node)
        is_worth = len(self._seen[key]) > 1 or any(cell.view == "kind" for cell in cells)
        if key not in self._met and is_worth and not has_parameters(own):
            kinds = [has_kind(c.column, c.view) for c in cells if c.view not in ("raw", "kind")]
            where, _ = self._ranking.where([[*kinds, *own]])
            self._met[key] = True
            if own and not node.fixed:
                with suppress(Failed):
                    self._met[key] = self._table.exists(where)
                    if self._met[key] and len(self._seen[key]) > 1 and self._is_novel(node):
                        # Whichever path this row is on, it spares asking on each of the others.
                        list(self._table.fetch(Query("path", where, exact=False), {}, 1))
        return self._met.get(key, True)

    def _is_novel(self, node: Node) -> bool:
        return node.untaken not in self._taken

    def _next_extreme(self, node: Node) -> Extreme | None:
        """Where rows are tried one by one, the extremes of the columns in question come first."""
        columns = {at for group in node.fixed for at in group} | columns_in(node.own())
        for each in self._table.extremes(columns if node.is_enumerated else ()):
            if each not in node.extremes:
                node.extremes.add(each)
                return each
        return None

    def _ask(self, nodes: Sequence[Node], most: int) -> None:
        first = nodes[0]
        extreme, order = self._next_extreme(first), ""
        complements = [node.complement() for node in nodes]
        guess = self._solving.with_inputs(first) if first.misses == 1 else None
        where, is_exact = self._ranking.where([guess] if guess else complements)
        if extreme:
            where, order, most = f"{extreme.test} AND {where}", extreme.order, 1
        estimate = sum(node.estimate.rows for node in nodes if node.estimate)
        query = Query("path", where, None, is_exact and not first.fixed, estimate)
        before = {node: set(node.children.values()) for node in nodes}
        most = min(most, self._table.rows_left())
        try:
            with closing(self._table.fetch(query, first.fixed, most, order)) as rows:
                stopped = any(self._has_enough(nodes, row) for row in rows)
        except Failed as failure:
            if len(nodes) == 1 and not extreme:
                first.state = "given up"
                self.gaps[f"{first.where or 'the table'}: a query failed: {failure}"] = None
            stopped = True
        is_narrowed = guess or (extreme and not order)
        if not (stopped or is_narrowed) and query.rows < most:
            self._mark_fetched(before)
        elif not extreme and all(len(node.children) == len(before[node]) for node in nodes):
            for node in nodes:
                node.misses += 1

    def _has_enough(self, nodes: Sequence[Node], row: Row) -> bool:
        """One complement has enough when a row shrinks it, and several when a row shrinks none."""
        served = [n for n in nodes if n.state == "open" and self._serves(n, n.complement(), row)]
        if len(nodes) > 1:
            return not served
        return bool(served) and not (nodes[0].fixed and nodes[0].state == "open")

    def _mark_fetched(self, before: dict[Node, set[Node]]) -> None:
        for node, children in before.items():
            node.is_fetched = True
            self._pending.append(node)
            for child in set(node.children.values()) - children:
                for each in child.subtree():
                    each.is_fetched = True

    def invent(self, until: float) -> None:
        """Goes on with made-up rows, to learn which of the other branches some row could take.
        They keep to the declared types, and to any other kinds that stored rows have shown."""
        table, runner = self._table, self._runner
        kinds = [
            {*column.declared, *(kind_of(row.values[at]) for row in table.rows)}
            for at, column in enumerate(table.columns)
        ]
        self._pending = deque(node for node in self.root.subtree() if not node.is_empty)
        limit, is_sure = runner.runs + _MOST_INVENTED, not self.gaps
        while self._pending and runner.sides(runner.branch_goals & ~self.possible):
            if runner.runs > limit or time.monotonic() > until:
                return
            node = max(islice(self._pending, 256), key=self._is_novel)
            self._pending.remove(node)
            if node.is_empty:
                continue
            conditions, size = node.complement(), node.size()
            answer = self._solving.check(node, [sorted(each) for each in kinds])
            if answer is NoModel.UNSATISFIABLE:
                node.state = "impossible"
                continue
            is_computed = max(columns_in(conditions), default=0) >= len(table.schema.columns)
            if node.children and not (node.fixed or is_computed or isinstance(answer, NoModel)):
                row = self._solving.invented(node, answer)
                model = self._solving.inputs_for(node, conditions, row)
                if not isinstance(model, NoModel):
                    is_sure &= not self._attempt(node, row, model).gaps
            is_sure &= node.size() > size
        self.is_exhaustive = is_sure and not self._pending
