"""The built-in functions behind stdbit.h, which take an unsigned integer of any width.

Each is a function in `prelude.h`, of the value and its width.
"""

from __future__ import annotations

from functools import partial

from merger.frontend.c.semantics import operators, types
from merger.frontend.c.semantics.tree import Expression
from merger.frontend.c.semantics.use import Builtins, Use

_COUNTS = """leading_zeros leading_ones trailing_zeros trailing_ones first_leading_zero
first_leading_one first_trailing_zero first_trailing_one count_zeros count_ones bit_width"""


def _apply(name: str, result: types.Type | None, use: Use) -> Expression:
    """Without a `result` type, it is that of the argument."""
    value = use.value(0)
    if not isinstance(value.type, types.Integer):
        raise use.span.error("an unsigned integer is needed here")
    if value.type.size > 8:
        raise use.span.unsupported("counting the bits of a 128-bit integer")
    answer = use.call(f"of_width_{name}", [value, use.number(value.type.bits)])
    return operators.cast(answer, result or value.type, use.span)


BUILTINS: Builtins = {
    **{f"stdc_{name}": (1, partial(_apply, name, types.UNSIGNED)) for name in _COUNTS.split()},
    "stdc_has_single_bit": (1, partial(_apply, "has_single_bit", types.BOOL)),
    "stdc_bit_floor": (1, partial(_apply, "bit_floor", None)),
    "stdc_bit_ceil": (1, partial(_apply, "bit_ceil", None)),
    "popcountg": (1, partial(_apply, "count_ones", types.INT)),
}
