"""Where a search begins: at the root, or along the paths that sample inputs take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from merger.engine import tuning
from merger.engine.cells import Preference
from merger.engine.parts import Parts
from merger.engine.settings import Settings
from merger.engine.strategies.stopping import Stopping
from merger.engine.target import Target
from merger.engine.trace import PathEnded, Seed, Trace
from merger.engine.tree import Node
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, Term


def starts(
    search: Parts, target: Target, seeds: Sequence[Seed]
) -> Iterator[tuple[Node, Seed | None]]:
    """The nodes to run from, each with its model set. A seed is run from where it leaves the paths
    so far, so no path is taken twice."""
    root, bounds = search.tree.root, search.bounds
    search.stopping.may_stop()
    if not seeds:
        yield root, None
    for seed in seeds:
        search.stopping.may_stop()
        most_rounds = len(seed.data) + tuning.SEED_ROUNDS
        model = _model_of(seed, most_rounds, search, target)
        if seed is seeds[0]:
            root.model = model
            yield root, seed
        while True:
            node = root.leaf_of(model)
            if bounds.has_cut(node) and bounds.level.rounds < most_rounds:
                search.deepen()
            elif search.frontier.take(node):
                node.model = model
                yield node, seed
            else:
                break


def _model_of(seed: Seed, rounds: int, search: Parts, target: Target) -> Model:
    """Runs a seed in a tree of its own. The goals that it reaches are closed for both."""
    settings = Settings(coverage="path", arrays=search.settings.arrays)
    stopping = Stopping(on_tick=search.stopping.tick, give_way=search.stopping.give_way)
    aside = Parts(settings, search.goals, target.confirm, stopping, search.solver)
    aside.bounds.allow(rounds)
    aside.tree.root.model = seed.model
    trace = _SeedTrace(aside, seed)
    with suppress(PathEnded):
        target.run(trace, (), seed.model, None)
    return trace.model


class _SeedTrace(Trace):
    """Learns the values of a seed's symbols. It meets only the faults that happen."""

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self.value(fault):
            self.warn(fault, bug, preferences)
            raise PathEnded
        if fold(fault) is not FALSE:
            self.go_on(op.not_(fault))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self.value(fault):
            super().warn(fault, bug, preferences)
