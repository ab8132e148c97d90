"""The execution tree as DOT. A box is a branch node with all that follows until the next one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from merger.engine.tree import Node
from merger.reports.explain.dot import BLUE, GREEN, GREY, RED, Row, digraph, label
from merger.reports.explain.exploration import Exploration, first_few
from merger.reports.explain.notation import Printer

_MOST_BOXES = 200
"""Of the first that were explored. As many again may lie on the ways to findings."""
_LONGEST_CHAIN = 3
_FINDING_FILL = "#ffe08a"
_LEGEND = (
    "green: paths in the order explored; red: merge formulas; ⊥: infeasible; dashed: merged into"
)


@dataclass(eq=False)
class _Box:
    """`skipped` counts the decisions above it that are not drawn. Each had one feasible side."""

    nodes: list[Node]
    bugs: int
    skipped: int = 0
    parent: _Box | None = None
    children: list[_Box] = field(default_factory=list)
    paths: int = 0

    @property
    def first(self) -> Node:
        return self.nodes[0]

    @property
    def last(self) -> Node:
        return self.nodes[-1]


def tree_dot(exploration: Exploration) -> str:
    boxes = _boxes(exploration)
    drawn = _chosen(boxes)
    caption = [Row("Execution tree"), Row(_LEGEND, GREY)]
    if len(drawn) < len(boxes):
        caption.append(Row(f"abridged: {len(drawn)} of {len(boxes)} nodes are drawn", RED))
    return digraph(caption, "DejaVu Sans", _statements(exploration, drawn))


def _box(exploration: Exploration, first: Node) -> _Box:
    """A decision with one feasible side gets no box if its code is not shown."""
    inside, bugs = [first], first.bugs
    while len(inside[-1].children) == 1 and not exploration.is_listed(inside[-1].children[0]):
        inside += inside[-1].children
        bugs |= inside[-1].bugs
    return _Box(inside, bugs)


def _boxes(exploration: Exploration) -> list[_Box]:
    """In the order of the search, without the long chains in which nothing happens."""
    merged = (node.formula for node in exploration.nodes if node.outcome == "merged")
    targets = {exploration.owners.get(formula) for formula in merged if formula}

    def is_dull(box: _Box) -> bool:
        return len(box.last.children) == 1 and not box.bugs and targets.isdisjoint(box.nodes)

    boxes, pending = [], [_box(exploration, exploration.root)]
    while pending:
        boxes.append(parent := pending.pop())
        for child in reversed(parent.last.children):
            box, skipped = _box(exploration, child), 0
            if len(parent.last.children) == 1:
                end = box
                while is_dull(end):
                    end, skipped = _box(exploration, end.last.children[0]), skipped + 1
                if skipped >= _LONGEST_CHAIN:
                    box = end
                    box.skipped = skipped
            box.parent = parent
            parent.children.append(box)
        pending += reversed(parent.children)
    for box in reversed(boxes):
        box.paths = (box.last in exploration.paths) + sum(child.paths for child in box.children)
    return boxes


def _chosen(boxes: list[_Box]) -> list[_Box]:
    """The parent of a chosen box is chosen too."""
    chosen = set(boxes[:_MOST_BOXES])
    to_findings = {box for box in boxes if box.bugs}
    for box in reversed(boxes):
        if box in to_findings and box.parent:
            to_findings.add(box.parent)
    more = [box for box in boxes if box in to_findings and box not in chosen]
    chosen.update(islice(more, _MOST_BOXES))
    return [box for box in boxes if box in chosen]


def _statements(exploration: Exploration, drawn: list[_Box]) -> Iterator[str]:
    names = {node: f"n{index}" for index, box in enumerate(drawn) for node in box.nodes}
    for box in drawn:
        node, name = box.first, names[box.first]
        shape = "plain" if node.outcome == "infeasible" else "box"
        yield f"{name} [label={label(_rows(exploration, box))} shape={shape} style=rounded]"
        for child in box.children:
            if child.first in names:
                text = label([Row(f" {child.skipped} decisions with one feasible side", GREY)])
                style = f" [style=dotted label={text}]" if child.skipped else ""
                yield f"{name} -> {names[child.first]}{style}"
        if hidden := [child for child in box.children if child.first not in names]:
            count = sum(child.paths for child in hidden)
            text = label([Row(f"… {count} path{'s' * (count != 1)}", GREY)])
            yield f"{name}_more [label={text} shape=plain]"
            yield f"{name} -> {name}_more [style=dotted]"
        if len(box.children) == 1:
            # The search makes no node for the other side of a decision on concrete values.
            branch = exploration.branch(box.last.children[0])
            rows = [Row(f"{branch.decision[1]}: {branch.opposite}", GREY), Row("⊥", BLUE)]
            yield f"{name}_not [label={label(rows)} shape=plain]"
            yield f"{name} -> {name}_not"
        if box.last.outcome == "merged" and box.last.formula:
            owner = exploration.owners.get(box.last.formula)
            if owner and owner in names:
                yield f'{name} -> {names[owner]} [style=dashed color="{RED}" constraint=false]'


def _rows(exploration: Exploration, box: _Box) -> Iterator[Row]:
    program, node = exploration.program, box.first
    colour = GREY if node.outcome == "infeasible" else "black"
    if node.key is not None:
        branch = exploration.branch(node)
        yield Row(f"{branch.decision[1]}: {branch.condition}", colour)
    else:
        yield Row(Printer(program.notation).conjunction([node.condition]) or "start", colour)
    if (
        node.formula
        and exploration.owners.get(node.formula) is node
        and exploration.is_listed(node)
    ):
        written = exploration.written(node.formula)
        yield Row(written.test, RED)
        yield from (Row(note, GREY) for note in first_few(written.retired))
    for bug, finding in program.findings.items():
        if bug & box.bugs:
            yield Row(f"{finding.line}: {finding.kind}", fill=_FINDING_FILL)
    if not box.children:
        yield _ending(box.last, exploration.paths.get(box.last))


def _ending(node: Node, path: int | None) -> Row:
    match node.outcome:
        case "infeasible":
            return Row("⊥", BLUE)
        case None:
            return Row("not explored", GREY)
        case "completed":
            return Row(f"path {path}", GREEN)
        case outcome:
            return Row(f"path {path}: {outcome}" if path else f"{outcome} too", GREEN)
