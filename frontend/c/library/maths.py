"""Rows for math.h, and for floating-point numbers in text."""

from merger.frontend.c.library.effects import PURE, Effects, rows


def _variants(names: str, effects: Effects) -> dict[str, Effects]:
    return {name + suffix: effects for name in names.split() for suffix in ("", "f", "l")}


ROWS: dict[str, Effects] = {
    **_variants(
        """fabs sqrt floor ceil trunc round rint nearbyint lround llround lrint llrint isnan isinf
        finite __isnan __isinf __finite __signbit __fpclassify""",
        Effects(arity=1, wrapped=False),
    ),
    **_variants("fmin fmax copysign fmod ldexp scalbn", Effects(arity=2, wrapped=False)),
    **_variants("frexp modf", Effects(arity=2, writes=(1,))),
    # Each of these that can set errno is also in source/maths_errno.c.
    **_variants(
        """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim
        fma hypot ilogb j0 j1 jn log log10 log1p log2 logb nextafter nexttoward pow remainder
        roundeven scalbln sin sinh tan tanh tgamma y0 y1 yn""",
        PURE,
    ),
    "__merger_forget_error": Effects(role="inert"),
    "__merger_maths_error": Effects(),
    "atof": Effects(arity=1, reads=(0,)),
    **rows(
        "__merger_float __merger_double __merger_long_double",
        Effects(arity=4, reads=(0, 3), writes=(2, 3)),
    ),
}
