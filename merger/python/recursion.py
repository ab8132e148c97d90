"""Finds a recursion that exhausts the stack, which lies far deeper than the search can follow.

Once a path recurses deeply, its input is run on the unmodified module: with its integers made
large, and then as it is. Only a real `RecursionError` counts, so no verdict rests on these guesses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from merger.engine.cells import Input
from merger.terms.term import INT

DEPTHS = (24, 120)
"""In calls. At each, a call site gets one round of trials."""
FURTHER = 16
"""The calls past that depth after which the code of a trial is written, since tracing is slow."""
_FAR = 100_000
_MOST_SINGLES = 3


def trials(inputs: Sequence[Input], values: list[Any], most_bits: int) -> Iterator[list[Any]]:
    """`values` are those of the terms of `inputs`."""
    terms = [term for item in inputs if isinstance(item.detail, list) for term in item.detail]
    numbers = [at for at, term in enumerate(terms) if term.op == "symbol" and term.sort == INT]
    numbers.sort(key=lambda at: -abs(values[at]))
    far = min(_FAR, (1 << most_bits) - 1)
    groups = [[at] for at in numbers[:_MOST_SINGLES]] + [numbers] * (len(numbers) > 1)
    for group in groups:
        yield [(-far if v < 0 else far) if at in group else v for at, v in enumerate(values)]
    yield values
