"""One search's share of a tree: its leaves, and the merge formulas that it offers and uses."""

from __future__ import annotations

from merger.engine.parallel.formulas import Exchange, cells_of
from merger.engine.parallel.leaves import Checkpoint, packed
from merger.engine.parallel.parking import Parking
from merger.engine.parallel.portable import Names
from merger.engine.parallel.shared import Relocation, SharedTarget
from merger.engine.search import Search
from merger.engine.tree import Node
from merger.solver.backend import NoModel


class Share:
    def __init__(self, search: Search, target: SharedTarget, relocation: Relocation) -> None:
        self._search, self.names = search, Names(target, relocation)
        self.parking, self.exchange = Parking(search, target), Exchange(self.names, search.bounds)
        self.held_up: list[Node] = []
        """Nodes of which only parked children are left."""
        search.merging.table.peers, search.tree.on_forget = self.exchange, self._forgotten
        if search.merging.is_on:
            search.tree.on_grow = self._grown

    def _grown(self, parent: Node) -> None:
        self.exchange.meet(cell for cell, _, _ in parent.stretch.writes)

    def _forgotten(self, node: Node) -> None:
        parent = node.parent
        if parent and parent.children and self.parking.parked.issuperset(parent.children):
            self.held_up.append(parent)

    def checkpoint(self) -> Checkpoint:
        """Only between two visits is every input either done with or under a leaf."""
        leaves = self.parking.unfinished()
        data = packed(leaves, self.names.relocation) if leaves else None
        return Checkpoint(data, self.parking.settled())

    def settle_parked(self) -> None:
        """A node gets a formula after all if its parked children can be pruned or are infeasible.
        They are counted by whoever holds them. One that comes back here is not, and at branch
        coverage it is the count that makes the report incomplete."""
        search, parked = self._search, self.parking.parked
        while self.held_up:
            node = self.held_up.pop()
            if search.settings.coverage in ("path", "branch") or not node.unfinished:
                continue
            if not search.merging.summaries[node].guards.unsure:
                all(child in parked and self._settle(child) for child in node.children[:])

    def _settle(self, node: Node) -> bool:
        """Only by a formula that is a fact: this search may yet be given a part of the node."""
        search, fork = self._search, node.fork
        search.state.move_to(node)
        formula = search.merging.implied(None)
        if formula and not formula.provisional and all(c.identity for c in cells_of(formula)):
            search.merging.prune(formula)
        else:
            search.state.leave()
            if fork.after_fault:
                return False
            if search.solve(fork.condition, node.model) is not NoModel.UNSATISFIABLE:
                return False
            search.merging.refuted(fork.condition, fork.goals)
        self.parking.parked.remove(node)
        if node is not search.state.node:
            search.forget(node)
        search.finish(search.state.node)
        return True
