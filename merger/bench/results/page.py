"""The page of one batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from markupsafe import Markup

from merger.bench.results import plots
from merger.bench.results.totals import BASELINE, Totals, by_cwe, by_level
from merger.bench.rows import Row
from merger.reports.html.page import render

_LINK = "{http://www.w3.org/1999/xlink}href"
_THEMED = {"#ffffff": "var(--paper)", "#000000": "var(--muted)", "#e6e6e6": "var(--rule)"}


def batch_page(rows: Sequence[Row], levels: Sequence[str], facts: Mapping[str, str]) -> str:
    """There must be a row. `facts` are settings and versions by label. The one labelled "suite"
    is the title, and one labelled "unfinished" is shown as a warning."""
    classes: dict[str, str] = {}
    images = plots.images(rows, levels, "svg")
    figures = {name: _inline(name, svg, classes) for name, svg in images.items()}
    totals = by_level(rows, levels)
    merging = [level for level in levels if level != BASELINE and totals[level].runs]
    return render(
        "batch",
        "".join(f".{name} {{ {style} }}\n" for style, name in classes.items()),
        rows=rows,
        facts=facts,
        cases=len({row.case for row in rows}),
        repeats=1 + max(row.repeat for row in rows),
        total=Totals(rows),
        levels=totals,
        compared=merging if BASELINE in totals and totals[BASELINE].runs else [],
        label=plots.level_label,
        cwes={cwe: by_level(own, levels) for cwe, own in by_cwe(rows).items()},
        has_cwes=any(row.cwe for row in rows),
        figures=figures,
    )


def _inline(name: str, svg: bytes, classes: dict[str, str]) -> Markup:
    """The page allows no `style` attribute and has two themes, so styles go to `classes`. Each
    figure numbers its parts from 1, so its ids get its name."""
    root = ElementTree.fromstring(svg)
    for element in list(root.iter()):
        element.tag, attributes = element.tag.rpartition("}")[2], element.attrib
        element[:] = [each for each in element if not each.tag.endswith(("metadata", "style"))]
        if _LINK in attributes:
            attributes["href"] = attributes.pop(_LINK).replace("#", f"#{name}-")
        if "id" in attributes:
            attributes["id"] = f"{name}-{attributes['id']}"
        if "clip-path" in attributes:
            attributes["clip-path"] = attributes["clip-path"].replace("#", f"#{name}-")
        if style := attributes.pop("style", "").replace("url(#", f"url(#{name}-"):
            for colour, variable in _THEMED.items():
                style = style.replace(colour, variable)
            attributes["class"] = classes.setdefault(style, f"g{len(classes)}")
    root.attrib = {"viewBox": root.attrib["viewBox"], "aria-hidden": "true"}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
