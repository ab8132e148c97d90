"""Figures 4, 5 and 6 of Ibing's paper (run time, paths, and how paths end), and a cactus plot."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import mean, median
from typing import Any, NamedTuple, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from merger.bench.results.totals import BASELINE
from merger.bench.rows import Row, grouped
from merger.findings.safe import printable
from merger.juliet.layout import abbreviate

_WIDTH = 11  # inches
_MOST_GROUPS, _LONGEST_LABEL = 50, 36  # labels that still fit under the axis
_FEWEST_SLOTS = 8  # a lone bar would otherwise fill the figure
_LINEAR_RANGE = 100  # beyond this ratio, the short bars vanish on a linear scale


class _Style(NamedTuple):
    colour: str
    hatch: str = ""
    dashes: str = "-"
    marker: str = "o"


# Okabe and Ito's colours, which colour-blind readers can tell apart. Patterns say the same again.
_STYLES = {
    "branch": _Style("#009e73", "...", ":", "^"),
    "error": _Style("#0072b2"),
    "context": _Style("#cc79a7", "xxx", "-.", "D"),
    "path": _Style("#e69f00", "///", "--", "s"),
}
_ENDINGS = {
    "completed": ("paths_completed", _Style("#0072b2")),
    "merged": ("paths_merged", _Style("#56b4e9", "///")),
    "cut at a bound": ("paths_cut", _Style("#d55e00", "xxx")),
}


@dataclass(frozen=True)
class Groups:
    """The places on the horizontal axis, by their labels."""

    title: str
    rows: dict[str, list[Row]]

    def means(self, column: str, level: str) -> list[float]:
        """NaN, which draws nothing, where no run got as far as a path."""
        runs = ([r for r in rows if r.coverage == level and r.paths] for rows in self.rows.values())
        return [mean(getattr(r, column) for r in rows) if rows else math.nan for rows in runs]


def group(rows: Sequence[Row]) -> Groups:
    """By flow variant if that tells the cases apart, else by family if they fit, else by CWE."""
    if not all(row.variant.isdecimal() for row in rows):  # only Juliet's layout has variants
        by_case = grouped(rows, "case")
        if len(by_case) <= 2 * _MOST_GROUPS:
            return Groups("case", by_case)
        by_folder = grouped(rows, "family")
        if 1 < len(by_folder) <= 2 * _MOST_GROUPS:
            return Groups("folder (mean of its cases)", by_folder)
        return _slices(list(by_case.values()))
    by_variant = grouped(rows, "variant")
    if len(by_variant) == len({row.case for row in rows}):
        return Groups("flow variant", dict(sorted(by_variant.items(), key=lambda p: int(p[0]))))
    by_family = {abbreviate(name): own for name, own in grouped(rows, "family").items()}
    if len(by_family) <= _MOST_GROUPS:
        return Groups("family (mean of its cases)", by_family)
    by_cwe = {str(cwe): own for cwe, own in grouped(rows, "cwe").items()}
    if len(by_cwe) > 1:
        return Groups("CWE (mean of its cases)", by_cwe)
    return Groups("flow variant (mean of its cases)", dict(sorted(by_variant.items())))


def _slices(cases: Sequence[list[Row]]) -> Groups:
    size = math.ceil(len(cases) / _MOST_GROUPS)
    slices = {
        f"{start + 1}-{min(start + size, len(cases))}": [*chain(*cases[start : start + size])]
        for start in range(0, len(cases), size)
    }
    return Groups("cases, in the suite's order (mean)", slices)


def solved(rows: Sequence[Row], level: str) -> list[float]:
    """The median seconds of each case whose every run passed and ended by itself, least first."""
    cases = grouped((row for row in rows if row.coverage == level), "case").values()
    passed = (runs for runs in cases if all(row.passed and row.measured for row in runs))
    return sorted(median(row.seconds for row in runs) for runs in passed)


def figures(rows: Sequence[Row], levels: Sequence[str]) -> dict[str, Figure]:
    groups = group(rows)
    return {
        "time": _time(groups, levels),
        "paths": _paths(groups, levels),
        "merged": _merged(groups, levels),
        "cactus": _cactus(rows, levels),
    }


def images(rows: Sequence[Row], levels: Sequence[str], kind: str) -> dict[str, bytes]:
    """By name. An SVG keeps its text as text, and is the same each time."""
    drawn = {}
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none", "svg.hashsalt": "merger"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        for name, figure in figures(rows, levels).items():
            figure.savefig(data := io.BytesIO(), format=kind, dpi=120)
            drawn[name] = data.getvalue()
    return drawn


def _time(groups: Groups, levels: Sequence[str]) -> Figure:
    figure, (explore, total) = _figure(groups, panels=2)
    _bars(explore, groups, levels, "explore_seconds")
    _bars(total, groups, levels, "seconds")
    _finish(explore, "Exploration time", "seconds", log=True)
    _finish(total, "Total time, with building and confirming", "seconds", log=True)
    return figure


def _paths(groups: Groups, levels: Sequence[str]) -> Figure:
    figure, (axes,) = _figure(groups, panels=1)
    _bars(axes, groups, levels, "paths")
    heights = _heights(axes)
    wide = bool(heights) and max(heights) > _LINEAR_RANGE * min(heights)
    _finish(axes, "Analysed paths", "paths", log=wide)
    return figure


def _merged(groups: Groups, levels: Sequence[str]) -> Figure:
    shown = [level for level in levels if level != BASELINE] or [BASELINE]
    figure, panels = _figure(groups, panels=len(shown))
    for axes, level in zip(panels, shown, strict=True):
        bottom = [0.0] * len(groups.rows)
        for label, (column, style) in _ENDINGS.items():
            heights = groups.means(column, level)
            if any(height > 0 for height in heights):
                axes.bar(range(len(heights)), heights, bottom=bottom, label=label, **_fill(style))
                bottom = [below + height for below, height in zip(bottom, heights, strict=True)]
        axes.set_ylim(0, 1.05 * max((top for top in bottom if top > 0), default=1))
        _finish(axes, f"How paths end at {level} coverage", "paths", log=False)
    return figure


def _cactus(rows: Sequence[Row], levels: Sequence[str]) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.8), layout="constrained")
    axes, cases = figure.subplots(), len({row.case for row in rows})
    for level in levels:
        seconds, style = solved(rows, level), _STYLES[level]
        axes.plot(
            range(1, len(seconds) + 1),
            seconds,
            color=style.colour,
            linestyle=style.dashes,
            marker=style.marker,
            markersize=4.5,
            markevery=math.ceil(cases / _MOST_GROUPS),
            label=f"{level_label(level)}: {len(seconds):,}",
        )
    axes.set_xlim(0, cases * 1.02 + 0.2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"cases solved, quickest first, of {cases:,}")
    _finish(axes, "Cases solved", "seconds for one case", log=True, empty="no case was solved")
    return figure


def _figure(groups: Groups, panels: int) -> tuple[Figure, list[Axes]]:
    labels = [_shorten(printable(label)) for label in groups.rows]
    longest = max(map(len, labels))
    upright = longest > 3
    height = 1.0 + 2.8 * panels + (0.07 * longest if upright else 0)
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    axes = list(figure.subplots(panels, sharex=True, squeeze=False)[:, 0])
    last = axes[-1]
    last.set_xticks(range(len(labels)))
    last.set_xticklabels(labels, rotation=90 if upright else 0, fontsize=9, parse_math=False)
    margin = 0.7 + max(0, _FEWEST_SLOTS - len(labels)) / 2
    last.set_xlim(-margin, len(labels) - 1 + margin)
    last.set_xlabel(groups.title)
    return figure, axes


def _shorten(label: str) -> str:
    """Names of families differ at their ends, so the middle goes."""
    if len(label) <= _LONGEST_LABEL:
        return label
    return f"{label[:12]}…{label[13 - _LONGEST_LABEL :]}"


def _bars(axes: Axes, groups: Groups, levels: Sequence[str], column: str) -> None:
    width = 0.8 / len(levels)
    for index, level in enumerate(levels):
        offset = (index + 0.5) * width - 0.4
        places = [place + offset for place in range(len(groups.rows))]
        heights = groups.means(column, level)
        axes.bar(places, heights, width, label=level_label(level), **_fill(_STYLES[level]))


def level_label(level: str) -> str:
    return f"{level} (no merging)" if level == BASELINE else level


def _fill(style: _Style) -> dict[str, Any]:
    return {"color": style.colour, "hatch": style.hatch, "edgecolor": "white", "linewidth": 0}


def _heights(axes: Axes) -> list[float]:
    bars = (bar.get_height() for bars in axes.containers for bar in bars)
    points = (height for line in axes.lines for height in cast("Sequence[float]", line.get_ydata()))
    return [height for height in chain(bars, points) if height > 0]


def _finish(axes: Axes, title: str, unit: str, *, log: bool, empty: str = "no case ran") -> None:
    axes.set_title(title, loc="left")
    axes.set_ylabel(unit)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="0.9")
    axes.set_axisbelow(True)
    if not (heights := _heights(axes)):
        axes.set_yticks([])
        axes.text(0.5, 0.5, empty, ha="center", transform=axes.transAxes)
        return
    if log:
        # Bars rise from a power of ten, well below the shortest of them.
        floor = 10.0 ** math.floor(math.log10(min(heights) / 1.5))
        axes.set_yscale("log")
        axes.set_ylim(floor, max(heights) * 1.3)
        axes.set_ylabel(f"{unit} (log scale)")
        steps = (1, 2, 5) if max(heights) < 1000 * floor else (1,)
        axes.yaxis.set_major_locator(LogLocator(subs=steps))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.yaxis.set_major_locator(MaxNLocator(nbins=6, integer=True))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)
