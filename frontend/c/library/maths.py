"""Rows for math.h."""

from frontend.c.library.effects import PURE, Effects

_MATHS = """fabs sqrt cbrt pow exp exp2 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh
    tanh floor ceil round trunc rint lround fmod hypot fmin fmax copysign ldexp"""

ROWS: dict[str, Effects] = {
    name + suffix: PURE for name in _MATHS.split() for suffix in ("", "f", "l")
}
