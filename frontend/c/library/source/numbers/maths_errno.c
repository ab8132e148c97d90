/* when: __errno_location */
/* How math.h sets errno, which matters only to a program that looks at it. */
#include "library.h"

/* functions: fabs sqrt floor ceil trunc round rint nearbyint lround llround lrint llrint isnan
     isinf finite fmin fmax copysign fmod ldexp scalbn frexp modf acos acosh asin asinh atan
     atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fma hypot ilogb j0 j1 jn log
     log10 log1p log2 logb nextafter nexttoward pow remainder roundeven scalbln sin sinh tan tanh
     tgamma y0 y1 yn creal cimag cabs carg conj
   internal: __isnan __isinf __finite __signbit __fpclassify
   suffixes: f l
   exact: computes, or fails with EDOM or ERANGE */

typedef long double wide;

double atof(const char *text) { return strtod(text, NULL); }

/* A function with a summary sets `error` on a condition of its arguments and its `result`. */
#define SETS(error, condition, name, ...)                                                          \
    extern __typeof__(name) __real_##name;                                                         \
    __typeof__(x) result = __real_##name(__VA_ARGS__);                                             \
    errno = __merger_choose(condition, error, errno);                                              \
    return result
#define IS_INFINITE(x) ((x == __builtin_inff()) | (x == -__builtin_inff()))
#define IS_EXTREME(x) (IS_INFINITE(x) | (x == 0))

/* Each of these defines a function for one `real` type. */
#define ROOT(name, real) real name(real x) { SETS(EDOM, x < 0, name, x); }
#define MODULO(name, real) \
    real name(real x, real y) { SETS(EDOM, (IS_INFINITE(x) | (y == 0)) & (x == x) & (y == y), name, x, y); }
#define SCALING(name, real) \
    real name(real x, int n) { SETS(ERANGE, IS_EXTREME(result) > IS_EXTREME(x), name, x, n); }
#define DEFINE(FORM, name, for_float, for_wide) FORM(name, double) FORM(for_float, float) FORM(for_wide, wide)

DEFINE(ROOT, sqrt, sqrtf, sqrtl)
DEFINE(MODULO, fmod, fmodf, fmodl)
DEFINE(SCALING, ldexp, ldexpf, ldexpl)
DEFINE(SCALING, scalbn, scalbnf, scalbnl)

/* The others run for real. `__merger_maths_error` gives what the call put in glibc's own errno, and
   takes the call's arguments since it depends on them. */
void __merger_forget_error(void);
int __merger_maths_error(int unused, ...);

#define RUN(name, ...)                                                                             \
    extern __typeof__(name) __real_##name;                                                         \
    __merger_forget_error();                                                                       \
    __typeof__(name(__VA_ARGS__)) result = __real_##name(__VA_ARGS__);                             \
    int error = __merger_maths_error(0, __VA_ARGS__);                                              \
    SET_ERRNO(error);                                                                              \
    return result
#define UNARY(name, real) real name(real x) { RUN(name, x); }
#define BINARY(name, real) real name(real x, real y) { RUN(name, x, y); }
#define BESSEL(name, real) real name(int n, real x) { RUN(name, n, x); }
#define EXPONENT(name, real) int name(real x) { RUN(name, x); }
#define TOWARD(name, real) real name(real x, wide y) { RUN(name, x, y); }
#define LONG_SCALING(name, real) real name(real x, long n) { RUN(name, x, n); }

DEFINE(UNARY, acos, acosf, acosl)
DEFINE(UNARY, acosh, acoshf, acoshl)
DEFINE(UNARY, asin, asinf, asinl)
DEFINE(UNARY, atanh, atanhf, atanhl)
DEFINE(UNARY, cos, cosf, cosl)
DEFINE(UNARY, cosh, coshf, coshl)
DEFINE(UNARY, erfc, erfcf, erfcl)
DEFINE(UNARY, exp, expf, expl)
DEFINE(UNARY, exp10, exp10f, exp10l)
DEFINE(UNARY, exp2, exp2f, exp2l)
DEFINE(UNARY, expm1, expm1f, expm1l)
DEFINE(UNARY, j1, j1f, j1l)
DEFINE(UNARY, log, logf, logl)
DEFINE(UNARY, log10, log10f, log10l)
DEFINE(UNARY, log1p, log1pf, log1pl)
DEFINE(UNARY, log2, log2f, log2l)
DEFINE(UNARY, sin, sinf, sinl)
DEFINE(UNARY, sinh, sinhf, sinhl)
DEFINE(UNARY, tan, tanf, tanl)
DEFINE(UNARY, tgamma, tgammaf, tgammal)
DEFINE(UNARY, y0, y0f, y0l)
DEFINE(UNARY, y1, y1f, y1l)
DEFINE(BINARY, atan2, atan2f, atan2l)
DEFINE(BINARY, fdim, fdimf, fdiml)
DEFINE(BINARY, hypot, hypotf, hypotl)
DEFINE(BINARY, nextafter, nextafterf, nextafterl)
DEFINE(BINARY, pow, powf, powl)
DEFINE(BINARY, remainder, remainderf, remainderl)
DEFINE(BESSEL, jn, jnf, jnl)
DEFINE(BESSEL, yn, ynf, ynl)
DEFINE(EXPONENT, ilogb, ilogbf, ilogbl)
DEFINE(TOWARD, nexttoward, nexttowardf, nexttowardl)
DEFINE(LONG_SCALING, scalbln, scalblnf, scalblnl)
