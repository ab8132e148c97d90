"""The execution trees of a page, each as an outline and as a map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from merger.reports.explain.tree import Box, boxes_of
from merger.reports.html.formulas import Formulas, Searched

# What a browser lays out at once, and a reader can still find a way through.
_MOST_BOXES, _LEAST_BOXES, _MOST_TREES = 900, 40, 40
# In pixels. The map fits the page's column, and its labels are 11 pixels high.
_MAP_WIDTH, _MAP_HEIGHT, _MARGIN = 1040, 480, 28
_WIDEST_STEP, _TALLEST_STEP = 190, 50
_LETTER_WIDTH, _LABEL_HEIGHT, _SHORTEST_LABEL = 7, 32, 7


class Tree:
    """On the map, leaves stand side by side, and a parent above the middle of its children."""

    def __init__(self, name: str, boxes: list[Box], is_abridged: bool) -> None:
        self.name, self.boxes, self.is_abridged = name, boxes, is_abridged
        self.paths = boxes[0].node.paths
        leaves = [box for box in boxes if not box.children]
        levels = max(box.depth for box in boxes)
        across = min(_WIDEST_STEP, _MAP_WIDTH / len(leaves))
        down = min(_TALLEST_STEP, _MAP_HEIGHT / max(1, levels))
        self.x = {leaf: round(_MARGIN + (n + 0.5) * across, 1) for n, leaf in enumerate(leaves)}
        self.y = {box: round(_MARGIN + box.depth * down, 1) for box in boxes}
        for box in reversed(boxes):
            if box.children:
                self.x[box] = round((self.x[box.children[0]] + self.x[box.children[-1]]) / 2, 1)
        letters = int(across / _LETTER_WIDTH)
        self.label_length = letters if letters >= _SHORTEST_LABEL and down >= _LABEL_HEIGHT else 0
        self.mark_scale = round(min(1, max(0.4, min(across, down) / 16)), 2)
        self.width = round(2 * _MARGIN + across * len(leaves))
        self.height = round(2 * _MARGIN + down * levels)


def trees(searches: Sequence[Searched], formulas: Formulas) -> Iterator[Tree]:
    """If there are too many, those with findings or with the most paths."""
    ranks = {s: (not s.wording.program.findings, -s.snapshot.root.paths) for s in searches}
    chosen, numbers = sorted(searches, key=lambda each: ranks[each])[:_MOST_TREES], count(1)
    most = max(_LEAST_BOXES, _MOST_BOXES // max(1, len(chosen)))
    for name, snapshot, wording in (each for each in searches if each in chosen):
        boxes, is_abridged = boxes_of(snapshot.root, wording.program, most, numbers)
        for box in boxes:
            if box.node.pruned_by:
                formulas.cite(box, wording.written(box.node.pruned_by))
        yield Tree(name, boxes, is_abridged)


def trunk(top: Box) -> Iterator[tuple[Box, list[Box]]]:
    """The boxes from `top` down, each with its side branches. The trunk goes on into the largest
    child, so an outline of n boxes nests no deeper than log2(n)."""
    box: Box | None = top
    while box:
        largest = max(reversed(box.children), key=lambda child: child.size, default=None)
        yield box, [child for child in box.children if child is not largest]
        box = largest
