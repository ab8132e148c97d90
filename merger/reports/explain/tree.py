"""As much of an execution tree as can be drawn, in the program's words."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from merger.reports.explain.description import Program, line_of
from merger.reports.explain.notation import Printer
from merger.reports.explain.snapshot import Record, preorder
from merger.terms.term import TRUE

_LONGEST_CHAIN = 2
"""Of decisions with one feasible side. A longer one says little, and is drawn as a count."""


class Box:
    """A node as it is drawn. `size` counts the boxes of its subtree."""

    def __init__(self, node: Record, program: Program, number: int, depth: int) -> None:
        self.id, self.node, self.depth, self.size = f"n{number}", node, depth, 1
        line, self.condition = line_of(node.fork.where), "…" if depth else "start"
        if node.fork.key is not None:
            branch = program.branch(node.fork)
            line, self.condition = branch.decision, branch.condition
        elif node.fork.condition is not TRUE:
            self.condition = Printer(program.notation).conjunction([node.fork.condition]) or "…"
        self.line = line if line and line[1] else None
        self.findings = [finding for bug, finding in program.findings.items() if bug & node.bugs]
        self.children: list[Box] = []
        self.owner: Box | None = None
        """Where the formula that pruned it came from."""

    @property
    def label(self) -> str:
        return f"{self.line[1]}: {self.condition}" if self.line else self.condition

    @property
    def is_abridged(self) -> bool:
        return self.node.lacks_children or len(self.children) < len(self.node.children)

    @property
    def left_out(self) -> int:
        """The paths below it that are not drawn."""
        return self.is_abridged * (self.node.paths - sum(each.node.paths for each in self.children))

    @property
    def kind(self) -> str:
        if self.children:
            return "decision"
        if self.is_abridged:
            return "abridged"
        return self.node.outcome or ("open" if self.node.is_open else "decision")


def boxes_of(
    root: Record, program: Program, most: int, numbers: Iterator[int]
) -> tuple[list[Box], bool]:
    """The boxes in preorder, and whether they are abridged. It shortens the tree at `root`."""
    _shorten(root, program, tightly=False)
    if is_large := len(list(preorder(root))) > most:
        _shorten(root, program, tightly=True)
    opened = _opened(root, most)

    boxes, pending = [], [Box(root, program, next(numbers), 0)]
    while pending:
        boxes.append(box := pending.pop())
        for child in box.node.children if box.node in opened else ():
            box.children.append(Box(child, program, next(numbers), box.depth + 1))
        pending += reversed(box.children)
    owners = {box.node.formula: box for box in boxes if box.node.formula}
    for box in reversed(boxes):
        box.size += sum(child.size for child in box.children)
        box.owner = owners.get(box.node.pruned_by) if box.node.pruned_by else None
    return boxes, is_large or any(box.is_abridged for box in boxes)


def _shorten(root: Record, program: Program, tightly: bool) -> None:
    """Drops chains in which nothing happens, and `tightly` the infeasible sides too."""
    pruning = {node.pruned_by for node in preorder(root) if node.pruned_by}
    for node in preorder(root) if tightly else ():
        feasible = [child for child in node.children if child.outcome != "infeasible"]
        node.children = feasible or node.children
    for node in preorder(root):
        chain = [node]
        while (child := chain[-1].only_child) and child.formula not in pruning:
            chain.append(child)
        is_long = tightly or len(chain) > 1 + _LONGEST_CHAIN
        for child in chain[1:]:
            if not is_long and child.fork.location in program.branches:
                break
            node.absorb(child)


def _opened(root: Record, most: int) -> set[Record]:
    """Those whose children are drawn: the ways to findings, the top, and then the first paths."""
    nodes = list(preorder(root))
    to_findings: set[Record] = set()
    for node in reversed(nodes):
        if any(child.bugs or child in to_findings for child in node.children):
            to_findings.add(node)
    top, level = list[Record](), deque([root])
    while level and len(top) < most // 6:
        top.append(level.popleft())
        level += top[-1].children

    ways = [node for node in nodes if node in to_findings][: most // 3]
    opened: set[Record] = set()
    for node in dict.fromkeys((*ways, *top, *nodes)):
        if (most := most - len(node.children)) < 0:
            break
        opened.add(node)
    return opened
