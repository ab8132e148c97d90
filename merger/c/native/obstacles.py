"""What no run has reached, and the conditions that lie in the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Set

import networkx as nx

from merger.findings.finding import Frame
from merger.findings.native import Obstacle
from merger.findings.survey import truth
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan

_MOST_OBSTACLES = 10
_ROOT = "root"


class Reach:
    def __init__(self, plan: Plan, covered: Set[int]) -> None:
        self._plan, self._covered = plan, covered
        functions = plan.program.functions
        self._owners = {block: function for function in functions for block in function.blocks}
        # A call through a pointer may name a function that it never called.
        self._idle = {
            function.blocks[0]
            for function in functions
            if (sides := {side for block in function.blocks for side in self._sides(block)})
            and covered.isdisjoint(sides)
        }
        self._reached, pending = set[ir.Block](), [plan.program.start.blocks[0]]
        while pending:
            if (block := pending.pop()) not in self._reached:
                self._reached.add(block)
                pending += (entry for entry in self._entries(block) if entry not in self._idle)
                taken = (to for side, to in self._sides(block).items() if side in covered)
                pending += taken if self._sides(block) else block.successors

    def unreached(self) -> tuple[Frame, ...]:
        """The user's functions that the entry could call, as far as the analysis can tell."""
        functions = (f for f in self._plan.program.functions if not f.synthetic)
        frames = (Frame(f.name, f.at.file, f.at.line) for f in functions if not self._has_run(f))
        return tuple(sorted(frames, key=lambda frame: (frame.file, frame.line)))

    def obstacles(self) -> tuple[Obstacle, ...]:
        """The untaken sides that are the only way to most branches."""
        graph: nx.DiGraph[object] = nx.DiGraph()
        graph.add_node(_ROOT)
        stalled = {}
        for block in self._owners:
            sides = self._sides(block)
            if block not in self._reached:
                onward = (*block.successors, *self._entries(block))
                graph.add_edges_from((block, to) for to in onward if to not in self._reached)
            elif len(untaken := sides.keys() - self._covered) == 1:
                side = untaken.pop()
                stalled[side] = block
                graph.add_edge(_ROOT, side)
                if sides[side] not in self._reached:
                    graph.add_edge(side, sides[side])
        parents, behind = nx.immediate_dominators(graph, _ROOT), Counter[object]()
        for node in nx.dfs_postorder_nodes(graph, _ROOT):
            behind[node] += len(self._sides(node)) if isinstance(node, ir.Block) else 0
            behind[parents.get(node)] += behind[node]
        worst = sorted(filter(behind.__getitem__, stalled), key=lambda side: (-behind[side], side))
        return tuple(self._obstacle(stalled[s], s, behind[s]) for s in worst[:_MOST_OBSTACLES])

    def _obstacle(self, block: ir.Block, side: int, behind: int) -> Obstacle:
        branch = block.terminator
        assert isinstance(branch, ir.Branch)
        words = truth(branch.condition.name, side != self._plan.goals.side(branch, True))
        return Obstacle(branch.at.file, branch.at.line, self._owners[block].name, words, behind)

    def _has_run(self, function: ir.Function) -> bool:
        sides = (side for block in function.blocks for side in self._sides(block))
        return function.blocks[0] in self._reached or not self._covered.isdisjoint(sides)

    def _sides(self, block: ir.Block) -> dict[int, ir.Block]:
        """Of a branch that the user wrote."""
        last, side = block.terminator, self._plan.goals.side
        if not isinstance(last, ir.Branch) or last.hidden or self._owners[block].synthetic:
            return {}
        return {side(last, True): last.then, side(last, False): last.otherwise}

    def _entries(self, block: ir.Block) -> Iterator[ir.Block]:
        calls = (step for step in block.instructions if isinstance(step, ir.Call))
        return (callee.blocks[0] for call in calls for callee in self._plan.aliases.callees(call))
