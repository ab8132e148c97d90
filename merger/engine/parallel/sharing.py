"""A partial search that offers its merge formulas to others, and uses theirs."""

from __future__ import annotations

from collections.abc import Callable
from operator import itemgetter

from merger.checking.options import Options
from merger.checking.parallel.messages import Checkpoint, Level
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared
from merger.engine.merging.table import Formula
from merger.engine.parallel.formulas import Exchange, cells_of
from merger.engine.parallel.leaves import packed
from merger.engine.parallel.parking import PartialSearch
from merger.engine.parallel.portable import Names
from merger.engine.search import Search
from merger.engine.tree import Node
from merger.solver.backend import NoModel
from merger.terms.evaluate import Model


class SharingSearch(PartialSearch):
    def __init__(
        self,
        target: Shared,
        options: Options,
        deadline: float,
        relocation: Relocation,
        on_tick: Callable[[Search], None],
        may_stop: Callable[[Search], None] = lambda search: None,
    ) -> None:
        super().__init__(target, options, deadline, on_tick, may_stop)
        self._names = Names(target, relocation)
        self._exchange = Exchange(self._names)
        self._held_up: list[Node] = []
        """Nodes of which only parked children are left."""

    @property
    def level(self) -> Level:
        return Level(self.bound, self.timeout)

    def _checkpoint(self) -> Checkpoint:
        """Only between two visits is every input either done with or under a leaf."""
        leaves = self._unfinished()
        return Checkpoint(
            packed(leaves, self._names.relocation) if leaves else None, self._settled()
        )

    def _keep(self, node: Node, formula: Formula) -> None:
        super()._keep(node, formula)
        self._exchange.offer(node.key, node.location, self.level, formula)

    def _adopt(self, child: Node) -> None:
        super()._adopt(child)
        if self._coverage != "path":
            self._exchange.meet(map(itemgetter(0), self.state.node.writes))

    def try_merge(self, model: Model | None) -> bool:
        self._read_formulas()
        return super().try_merge(model)

    def _read_formulas(self) -> None:
        key = self.state.node.key
        for formula in self._exchange.arrived(key, self.level):
            self._table.add(key, formula)

    def _forget(self, node: Node) -> None:
        super()._forget(node)
        parent = node.parent
        if parent and parent.children and self._parked.issuperset(parent.children):
            self._held_up.append(parent)

    def _settle_parked(self) -> None:
        """A node gets a formula after all if its parked children can be pruned or are infeasible.
        They are counted by whoever holds them. One that comes back here is not, and at branch
        coverage it is the count that makes the report incomplete."""
        while self._held_up:
            node = self._held_up.pop()
            if self._coverage not in ("path", "branch") and not node.guards.unsure:
                all(child in self._parked and self._settle(child) for child in node.children[:])

    def _settle(self, node: Node) -> bool:
        """Only by a formula that is a fact: this search may yet be given a part of the node."""
        assert node.parent
        self.state.move_to(node)
        self._read_formulas()
        formula = self._table.find(node.key, self.open_goals, None)
        if formula and not formula.provisional and all(c.identity for c in cells_of(formula)):
            self._parked.remove(node)
            self._prune(node, formula)
            self.end_path(None)
            return True
        self.state.leave()
        if node.after_fault or self.solve(node.condition, node.model) is not NoModel.UNSATISFIABLE:
            return False
        self._parked.remove(node)
        self.refuted(node.condition, node.goals)
        self._forget(node)
        self._finish(node.parent)
        return True
