"""As much of an execution tree as a page has room for, as an outline and as a map."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from merger.findings.finding import Finding
from merger.reports.explain.description import Line, line_of
from merger.reports.explain.exploration import Wording, Written
from merger.reports.explain.notation import Printer
from merger.reports.explain.sketch import Sketch, Twig
from merger.reports.html.formulas import Entry, Formulas
from merger.terms.term import TRUE

_MOST_BOXES, _LEAST_BOXES = 900, 40
_MOST_TREES = 40
_LONGEST_CHAIN = 2
_MAP_WIDTH, _MAP_HEIGHT, _MARGIN = 1040, 480, 28
_WIDEST_STEP, _TALLEST_STEP = 190, 50
_LETTER_WIDTH, _LABEL_HEIGHT, _SHORTEST_LABEL = 7, 32, 7


@dataclass(eq=False)
class Box:
    """A node as it is drawn. `left_out` counts the paths below it that are not."""

    id: str
    twig: Twig
    line: Line | None
    condition: str
    findings: list[Finding]
    depth: int
    formula: Written | None = None
    """Its own if that pruned a path that is drawn, or the one that pruned it."""
    entry: Entry | None = None
    owner: Box | None = None
    """Where the formula that pruned it came from."""
    children: list[Box] = field(default_factory=list)
    left_out: int = 0
    size: int = 1
    x: float = 0
    y: float = 0

    @property
    def kind(self) -> str:
        if self.children:
            return "decision"
        if self.twig.children or self.twig.left_out:
            return "abridged"
        return self.twig.outcome or ("open" if self.twig.is_open else "decision")

    @property
    def label(self) -> str:
        return f"{self.line[1]}: {self.condition}" if self.line else self.condition

    @property
    def has_findings(self) -> bool:
        return bool(self.findings)

    @property
    def trunk(self) -> Iterator[tuple[Box, list[Box]]]:
        """The boxes from here down, each with its side branches. The trunk goes on into the
        largest child, so an outline of n boxes nests no deeper than log2(n)."""
        box: Box | None = self
        while box:
            largest = max(reversed(box.children), key=lambda child: child.size, default=None)
            yield box, [child for child in box.children if child is not largest]
            box = largest


@dataclass(frozen=True)
class Tree:
    """`boxes` begin with the root, and each comes before its children."""

    name: str
    boxes: list[Box]
    is_abridged: bool
    width: float
    height: float
    label_length: int
    """0 if the map has no room for labels."""
    scale: float
    """Of the map's marks."""

    @property
    def paths(self) -> int:
        return self.boxes[0].twig.paths

    @property
    def paths_drawn(self) -> int:
        return self.paths - sum(box.left_out for box in self.boxes)

    @property
    def has_findings(self) -> bool:
        return any(box.findings for box in self.boxes)


def trees(searches: dict[Sketch, Wording], formulas: Formulas) -> list[Tree]:
    """If there are too many, those with findings or with the most paths."""
    ranked = sorted(searches, key=lambda each: (not each.target.findings, -each.root.paths))
    chosen = set(ranked[:_MOST_TREES])
    room, numbers = max(_LEAST_BOXES, _MOST_BOXES // max(1, len(chosen))), count(1)
    return [
        _tree(sketch, wording, formulas, room, numbers)
        for sketch, wording in searches.items()
        if sketch in chosen
    ]


def _tree(
    sketch: Sketch, wording: Wording, formulas: Formulas, room: int, numbers: Iterator[int]
) -> Tree:
    _shorten(sketch.root, wording, tightly=False)
    if is_large := len(_twigs(sketch.root)) > room:
        _shorten(sketch.root, wording, tightly=True)
    opened = _opened(sketch.root, room)

    boxes, pending = [], [_box(sketch.root, wording, next(numbers), 0)]
    while pending:
        boxes.append(box := pending.pop())
        if box.twig in opened:
            depth = box.depth + 1
            box.children = [_box(each, wording, next(numbers), depth) for each in box.twig.children]
        if box.twig.children or box.twig.left_out:
            box.left_out = box.twig.paths - sum(child.twig.paths for child in box.children)
        pending += reversed(box.children)
    _join(boxes, wording, formulas)
    is_abridged = is_large or any(box.twig.left_out for box in boxes)
    return Tree(sketch.name, boxes, is_abridged, *_lay_out(boxes))


def _twigs(root: Twig) -> list[Twig]:
    """Each comes before its children."""
    found, pending = [], [root]
    while pending:
        found.append(twig := pending.pop())
        pending += reversed(twig.children)
    return found


def _shorten(root: Twig, wording: Wording, tightly: bool) -> None:
    """Drops chains in which nothing happens, and `tightly` the infeasible sides too."""
    twigs = _twigs(root)
    pruning = {twig.formula for twig in twigs if twig.outcome == "merged" and twig.formula}
    for twig in twigs:
        feasible = [child for child in twig.children if child.outcome != "infeasible"]
        if tightly and feasible:
            twig.children = feasible
        twig.children.sort(key=lambda child: (not child.order, child.order))
    pending = [root]
    while pending:
        chain = [twig := pending.pop()]
        while (child := chain[-1].only_child) and child.formula not in pruning:
            chain.append(child)
        is_long = tightly or len(chain) > 1 + _LONGEST_CHAIN
        for child in chain[1:]:
            if not is_long and child.location in wording.program.branches:
                break
            twig.absorb(child)
        pending += twig.children


def _opened(root: Twig, room: int) -> set[Twig]:
    """Those whose children are drawn: the ways to findings, the top, and then the first paths."""
    twigs = _twigs(root)
    to_findings: set[Twig] = set()
    for twig in reversed(twigs):
        if any(child.bugs or child in to_findings for child in twig.children):
            to_findings.add(twig)
    top, level = list[Twig](), deque([root])
    while level and len(top) < room // 6:
        top.append(level.popleft())
        level += top[-1].children

    ways = [twig for twig in twigs if twig in to_findings][: room // 3]
    opened: set[Twig] = set()
    for twig in (*ways, *top, *twigs):
        if twig not in opened:
            room -= len(twig.children)
            if room < 0:
                break
            opened.add(twig)
    return opened


def _box(twig: Twig, wording: Wording, number: int, depth: int) -> Box:
    program, line = wording.program, line_of(twig.where)
    if twig.location is not None:
        branch = program.branch(twig.location, twig.where)
        line, condition = branch.decision, branch.condition
    elif twig.condition is not TRUE:
        condition = Printer(program.notation).conjunction([twig.condition]) or "…"
    else:
        condition = "…" if depth else "start"
    findings = [finding for bug, finding in program.findings.items() if bug & twig.bugs]
    return Box(f"n{number}", twig, line if line and line[1] else None, condition, findings, depth)


def _join(boxes: list[Box], wording: Wording, formulas: Formulas) -> None:
    owners = {box.twig.formula: box for box in boxes if box.twig.outcome != "merged"}
    for box in boxes:
        if box.twig.outcome == "merged" and box.twig.formula:
            box.owner = owners.get(box.twig.formula)
            written = wording.written(box.twig.formula)
            for each in filter(None, (box, box.owner)):
                each.formula, each.entry = written, formulas.cite(box.twig.location, written)


def _lay_out(boxes: list[Box]) -> tuple[float, float, int, float]:
    """Leaves stand side by side, and a parent above the middle of its children."""
    leaves = [box for box in boxes if not box.children]
    levels = max(box.depth for box in boxes)
    across = min(_WIDEST_STEP, _MAP_WIDTH / len(leaves))
    down = min(_TALLEST_STEP, _MAP_HEIGHT / max(1, levels))
    for index, leaf in enumerate(leaves):
        leaf.x = round(_MARGIN + (index + 0.5) * across, 1)
    for box in reversed(boxes):
        box.y = round(_MARGIN + box.depth * down, 1)
        box.size += sum(child.size for child in box.children)
        if box.children:
            box.x = round((box.children[0].x + box.children[-1].x) / 2, 1)
    letters = int(across / _LETTER_WIDTH)
    has_labels = letters >= _SHORTEST_LABEL and down >= _LABEL_HEIGHT
    scale = round(min(1, max(0.4, min(across, down) / 16)), 2)
    width, height = (round(2 * _MARGIN + each) for each in (across * len(leaves), down * levels))
    return width, height, letters * has_labels, scale
