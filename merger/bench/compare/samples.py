"""Whether two samples differ: Mann and Whitney's U test, and Vargha and Delaney's A12."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from math import comb

ALPHA = 0.05
INSTALL_HINT = "p-values need scipy, the extra merger[stats]: pip install scipy"

_EXACT_BELOW = 50
_EFFECTS = ((0.71, "large"), (0.64, "medium"), (0.56, "small"))


@cache
def can_test() -> bool:
    return find_spec("scipy") is not None


def p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided, as R's `wilcox.test` has it: exact for small samples without ties, and otherwise
    from the normal distribution, corrected for ties and for continuity."""
    distinct = len({*first, *second})
    if distinct == 1:
        return 1.0
    from scipy.stats import mannwhitneyu

    exact = distinct == len(first) + len(second) and max(len(first), len(second)) < _EXACT_BELOW
    return float(mannwhitneyu(first, second, method="exact" if exact else "asymptotic").pvalue)


def caveats(sizes: Sequence[tuple[int, int]]) -> list[str]:
    """For pairs of samples. Small ones leave even their most extreme order above ALPHA."""
    if sizes and not can_test():
        return [INSTALL_HINT]
    if any(2 / comb(first + second, first) >= ALPHA for first, second in sizes):
        return [f"too few repeats for an exact p below {ALPHA}; it takes four a side"]
    return []


def a12(first: Sequence[float], second: Sequence[float]) -> float:
    """The chance that a value of `first` exceeds one of `second`. A tie counts half."""
    ordered = sorted(second)
    halves = sum(bisect_left(ordered, value) + bisect_right(ordered, value) for value in first)
    return halves / (2 * len(first) * len(second))


def effect(a12: float) -> str:
    size = round(max(a12, 1 - a12), 12)
    return next((name for least, name in _EFFECTS if size > least), "negligible")
