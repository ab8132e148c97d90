"""Labels in Graphviz's DOT language, and the control flow graphs written with them."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from merger.findings.safe import printable
from merger.reports.explain.description import Function, Step
from merger.reports.explain.notation import abridged

RED, GREEN, BLUE, GREY = "#c01c28", "#1a7f37", "#1c5fc4", "#6e7781"
_SHADE = "#d8dee4"
_LONGEST_ROW = 160
_LONGEST_NAME = 80


class Row(NamedTuple):
    text: str
    colour: str = "black"
    fill: str | None = None


def label(rows: Iterable[Row], align: str = "center") -> str:
    """An HTML-like label that shows each row's text as it is. There must be a row."""
    cells = []
    for text, colour, fill in rows:
        # Graphviz expands `\N` and its like even here.
        shown = html.escape(printable(abridged(text, _LONGEST_ROW))).replace("\\", "\\\\")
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
    uses: dict[str, int] = {}
    for function in functions:
        stem = re.sub(r"\W", "_", function.name[:_LONGEST_NAME], flags=re.ASCII)
        count = uses[stem.lower()] = uses.get(stem.lower(), 0) + 1
        caption = [
            Row(f"{function.name}, in {function.file}"),
            Row("shaded: breakpoint locations; red: branch nodes, where paths may merge", GREY),
        ]
        name = f"cfg-{stem}.dot" if count == 1 else f"cfg-{stem}-{count}.dot"
        files[name] = digraph(caption, "DejaVu Sans Mono", _cfg(function))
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
