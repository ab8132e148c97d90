"""An open node as a piece of work that any executor can take: a set of inputs, and a place."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from merger.engine.parallel.portable import Reader, Writer
from merger.engine.parallel.shared import Relocation
from merger.engine.tree import Outcome
from merger.terms.evaluate import Model
from merger.terms.term import Term

Mark = tuple[int, bool, int]
"""Where a node begins: after how many events, whether inside the next step, and their hash."""


@dataclass(eq=False, frozen=True, slots=True)
class Trail:
    """Conditions on the input, as a list that leaves share as they shared their paths."""

    condition: Term
    earlier: Trail | None

    def __iter__(self) -> Iterator[Term]:
        """Newest first."""
        trail: Trail | None = self
        while trail:
            yield trail.condition
            trail = trail.earlier


def extended(trail: Trail | None, conditions: Iterable[Term]) -> Trail | None:
    for condition in conditions:
        trail = Trail(condition, trail)
    return trail


@dataclass(frozen=True, slots=True)
class Leaf:
    """What follows `mark` on the inputs that satisfy `above` and `condition`, if there are any."""

    above: Trail | None
    condition: Term
    model: Model
    """Satisfies `above`."""
    mark: Mark
    where: str
    after_fault: bool


@dataclass(frozen=True)
class Checkpoint:
    """All that an executor has yet to search, and the paths that lie outside of that."""

    leaves: bytes | None = None
    paths: Counter[Outcome] = field(default_factory=Counter)


def packed(leaves: Sequence[Leaf], relocation: Relocation) -> bytes:
    writer = Writer(relocation)
    trails: dict[Trail | None, int] = {None: 0}
    models: dict[int, int] = {}
    trail_rows, model_rows, leaf_rows = [], [], []
    for leaf in leaves:
        new, trail = [], leaf.above
        while trail and trail not in trails:
            new.append(trail)
            trail = trail.earlier
        for trail in reversed(new):
            trails[trail] = len(trails)
            trail_rows.append((writer.term(trail.condition), trails[trail.earlier]))
        if id(leaf.model) not in models:
            models[id(leaf.model)] = len(models)
            model_rows.append([(writer.term(s), value) for s, value in leaf.model.items() if value])
        numbers = trails[leaf.above], writer.term(leaf.condition), models[id(leaf.model)]
        leaf_rows.append((*numbers, leaf.mark, relocation.outward(leaf.where), leaf.after_fault))
    return pickle.dumps((writer.rows, trail_rows, model_rows, leaf_rows))


def unpacked(data: bytes, relocation: Relocation) -> list[Leaf]:
    rows, trail_rows, model_rows, leaf_rows = pickle.loads(data)
    term = Reader(rows, relocation, {}).term
    trails: list[Trail | None] = [None]
    for condition, earlier in trail_rows:
        trails.append(Trail(term(condition), trails[earlier]))
    models = [{term(each): value for each, value in model} for model in model_rows]
    return [
        Leaf(trails[above], term(condition), models[model], *rest)
        for above, condition, model, *rest in leaf_rows
    ]
