"""Control flow graphs and the execution tree in Graphviz's DOT language."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from merger.engine.cells import Formula
from merger.findings.safe import printable, shortened
from merger.reports.explain.description import Function, Program, Step
from merger.reports.explain.snapshot import Record, preorder
from merger.reports.explain.tree import Box, boxes_of
from merger.reports.explain.wording import Wording, first_few
from merger.reports.terminal.layout import counted

RED, GREEN, BLUE, GREY = "#c01c28", "#1a7f37", "#1c5fc4", "#6e7781"
_SHADE, _FINDING_FILL = "#d8dee4", "#ffe08a"
_LONGEST_ROW = 160
_LONGEST_NAME = 80
_MOST_BOXES = 400
"""Graphviz takes long over more, and the picture is too wide to read."""
_LEGEND = (
    "green: paths in the order explored; red: merge formulas; ⊥: infeasible; dashed: merged into"
)


class Row(NamedTuple):
    text: str
    colour: str = "black"
    fill: str | None = None


def label(rows: Iterable[Row], align: str = "center") -> str:
    """An HTML-like label that shows each row's text as it is. There must be a row."""
    cells = []
    for text, colour, fill in rows:
        # Graphviz expands `\N` and its like even here.
        shown = html.escape(printable(shortened(text, _LONGEST_ROW))).replace("\\", "\\\\")
        shade = f' bgcolor="{fill}"' if fill else ""
        font = f'<font color="{colour}">{shown or " "}</font>'
        cells.append(f'<tr><td align="{align}"{shade}>{font}</td></tr>')
    return f'<<table border="0" cellspacing="0" cellpadding="1">{"".join(cells)}</table>>'


def digraph(caption: Iterable[Row], font: str, statements: Iterable[str]) -> str:
    style = f'fontname="{font}" fontsize=11'
    settings = [
        f"graph [{style} nodesep=0.25 ranksep=0.3 labelloc=t label={label(caption)}]",
        f'node [{style} shape=box margin="0.06,0.04" width=0 height=0]',
        f"edge [{style} arrowsize=0.6]",
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in (*settings, *statements)) + "}\n"


def cfg_files(functions: Sequence[Function]) -> dict[str, str]:
    """The file names are plain ASCII, and differ even where case does not count."""
    files: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for function in functions:
        stem = re.sub(r"\W", "_", function.name[:_LONGEST_NAME], flags=re.ASCII)
        uses[stem.lower()] += 1
        caption = [
            Row(f"{function.name}, in {function.file}"),
            Row("shaded: breakpoint locations; red: branch nodes, where paths may merge", GREY),
        ]
        suffix = f"-{uses[stem.lower()]}" * (uses[stem.lower()] > 1)
        files[f"cfg-{stem}{suffix}.dot"] = digraph(caption, "DejaVu Sans Mono", _cfg(function))
    return files


def _cfg(function: Function) -> Iterator[str]:
    for block, node in function.cfg.nodes(data=True):
        yield f"b{block} [label={_steps(node['steps'])}]"
    for source, target, edge in function.cfg.edges(data=True):
        way = [f"b{source}"]
        if "taken" in edge:
            way.append(f"side{source}_{target}")
            colour = RED if edge["watched"] else GREY
            text = label([Row("then" if edge["taken"] else "else", colour)])
            yield f'{way[-1]} [label={text} style=rounded color="{colour}"]'
        if "steps" in edge:
            way.append(f"edge{source}_{target}")
            yield f"{way[-1]} [label={_steps(edge['steps'])}]"
        yield " -> ".join([*way, f"b{target}"])


def _steps(steps: Sequence[Step]) -> str:
    rows = [Row(f"{s.line:>3}  {s.text}", fill=_SHADE if s.breakpoint else None) for s in steps]
    return label(rows or [Row("")], "left")


def tree_dot(root: Record, wording: Wording) -> str:
    _fold(root, wording.program)
    nodes = sorted(preorder(root), key=lambda node: node.order)
    ends = (node for node in nodes if node.paths and not node.children)
    paths = {node: number for number, node in enumerate(ends, 1)}
    boxes, is_abridged = boxes_of(root, wording.program, _MOST_BOXES, count())
    caption = [Row("Execution tree"), Row(_LEGEND, GREY)]
    if is_abridged:
        caption.append(Row(f"abridged: {len(boxes)} of {len(nodes)} nodes are drawn", RED))
    return digraph(caption, "DejaVu Sans", _tree(boxes, wording, paths))


def _fold(root: Record, program: Program) -> None:
    """A decision with one feasible side gets no box if its code is not shown."""
    outer: dict[Formula | None, Formula | None] = {}
    for node in preorder(root):
        while len(node.children) == 1 and node.children[0].fork.location not in program.branches:
            [child] = node.children
            node.children, node.order, node.outcome = child.children, child.order, child.outcome
            node.is_open, node.pruned_by = child.is_open, child.pruned_by
            node.bugs |= child.bugs
            if child.formula:
                outer[child.formula] = node.formula
    for node in preorder(root):
        node.pruned_by = outer.get(node.pruned_by, node.pruned_by)


def _tree(boxes: Sequence[Box], wording: Wording, paths: Mapping[Record, int]) -> Iterator[str]:
    for box in boxes:
        node, name = box.node, box.id
        shape = "plain" if node.outcome == "infeasible" else "box"
        yield f"{name} [label={label(_rows(box, wording, paths))} shape={shape} style=rounded]"
        yield from (f"{name} -> {child.id}" for child in box.children)
        if box.is_abridged:
            text = label([Row(f"… {counted(box.left_out, 'path')}", GREY)])
            yield f"{name}_more [label={text} shape=plain]"
            yield f"{name} -> {name}_more [style=dotted]"
        branches = [wording.program.branches.get(each.node.fork.location) for each in box.children]
        if len(branches) == 1 and (branch := branches[0]):
            # The search makes no node for the other side of a decision on concrete values.
            rows = [Row(f"{branch.decision[1]}: {branch.opposite}", GREY), Row("⊥", BLUE)]
            yield f"{name}_not [label={label(rows)} shape=plain]"
            yield f"{name} -> {name}_not"
        if box.owner:
            yield f'{name} -> {box.owner.id} [style=dashed color="{RED}" constraint=false]'


def _rows(box: Box, wording: Wording, paths: Mapping[Record, int]) -> Iterator[Row]:
    node = box.node
    yield Row(box.label, GREY if box.kind == "infeasible" else "black")
    if node.formula and node.fork.location in wording.program.branches:
        written = wording.written(node.formula)
        yield Row(written.test, RED)
        yield from (Row(note, GREY) for note in first_few(written.retired))
    yield from (Row(f"{each.line}: {each.kind}", fill=_FINDING_FILL) for each in box.findings)
    if node.skipped:
        yield Row(f"then {counted(node.skipped, 'decision')} with one feasible side", GREY)
    match box.kind:
        case "infeasible":
            yield Row("⊥", BLUE)
        case "open":
            yield Row("not explored", GREY)
        case "completed":
            yield Row(f"path {paths[node]}", GREEN)
        case "merged" | "cut" as end:
            yield Row(f"path {paths[node]}: {end}" if node in paths else f"{end} too", GREEN)
