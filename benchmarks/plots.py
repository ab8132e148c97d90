"""Figures of coverage over time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_COLUMNS = 3
_OURS, _PEER = {"color": "black", "linewidth": 2.2}, {"color": "grey", "linestyle": "--"}
_STYLES: dict[str, dict[str, Any]] = {
    "auto": _OURS,
    "merger": _OURS,
    "klee": _PEER,
    "libfuzzer": _PEER,
}


def draw(
    curves: Mapping[str, Mapping[str, Sequence[float]]],
    times: Sequence[float],
    unit: str,
    path: Path,
    top: float | None = None,
) -> None:
    """`curves` has a value for each of `times`, by program and tool. A program gets one panel."""
    from matplotlib.figure import Figure

    rows = -(-len(curves) // _COLUMNS)
    figure = Figure(figsize=(11, 3.2 * rows), layout="constrained")
    for index, (name, each) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(rows, _COLUMNS, index, xlabel="seconds", ylabel=unit)
        axes.set_title(name, parse_math=False)
        for tool, curve in each.items():
            axes.plot(times, curve, label=tool, **_STYLES.get(tool, {}))
        axes.set(xlim=(0, times[-1]), ylim=(0, top))
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=7)
    figure.savefig(path, dpi=90)
