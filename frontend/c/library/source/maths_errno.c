/* when: __errno_location */
/* How math.h sets errno, which matters only to a program that looks at it. */
#include "library.h"

enum { EDOM = 33, ERANGE = 34 };
typedef long double wide;

double strtod(const char *text, const char **end);

double atof(const char *text) { return strtod(text, NULL); }

/* A function with a summary sets `error` on a condition of its arguments and its `result`. */
#define SETS(error, condition, name, ...)                                                          \
    extern __typeof__(name) __real_##name;                                                         \
    __typeof__(x) result = __real_##name(__VA_ARGS__);                                             \
    errno = __merger_choose(condition, error, errno);                                              \
    return result
#define IS_INFINITE(x) ((x == __builtin_inff()) | (x == -__builtin_inff()))
#define IS_EXTREME(x) (IS_INFINITE(x) | (x == 0))
#define SQRT(name) SETS(EDOM, x < 0, name, x)
#define FMOD(name) SETS(EDOM, (IS_INFINITE(x) | (y == 0)) & (x == x) & (y == y), name, x, y)
#define SCALE(name) SETS(ERANGE, IS_EXTREME(result) > IS_EXTREME(x), name, x, n)

double sqrt(double x) { SQRT(sqrt); }
float sqrtf(float x) { SQRT(sqrtf); }
wide sqrtl(wide x) { SQRT(sqrtl); }
double fmod(double x, double y) { FMOD(fmod); }
float fmodf(float x, float y) { FMOD(fmodf); }
wide fmodl(wide x, wide y) { FMOD(fmodl); }
double ldexp(double x, int n) { SCALE(ldexp); }
float ldexpf(float x, int n) { SCALE(ldexpf); }
wide ldexpl(wide x, int n) { SCALE(ldexpl); }
double scalbn(double x, int n) { SCALE(scalbn); }
float scalbnf(float x, int n) { SCALE(scalbnf); }
wide scalbnl(wide x, int n) { SCALE(scalbnl); }

/* The others run for real. `__merger_maths_error` gives what the call put in glibc's own errno, and
   takes the call's arguments since it depends on them. */
void __merger_forget_error(void);
int __merger_maths_error(int unused, ...);

#define RUN(name, ...)                                                                             \
    extern __typeof__(name) __real_##name;                                                         \
    __merger_forget_error();                                                                       \
    __typeof__(name(__VA_ARGS__)) result = __real_##name(__VA_ARGS__);                             \
    int error = __merger_maths_error(0, __VA_ARGS__);                                              \
    errno = __merger_choose(error, error, errno);                                                  \
    return result

double acos(double x) { RUN(acos, x); }
float acosf(float x) { RUN(acosf, x); }
wide acosl(wide x) { RUN(acosl, x); }
double acosh(double x) { RUN(acosh, x); }
float acoshf(float x) { RUN(acoshf, x); }
wide acoshl(wide x) { RUN(acoshl, x); }
double asin(double x) { RUN(asin, x); }
float asinf(float x) { RUN(asinf, x); }
wide asinl(wide x) { RUN(asinl, x); }
double atanh(double x) { RUN(atanh, x); }
float atanhf(float x) { RUN(atanhf, x); }
wide atanhl(wide x) { RUN(atanhl, x); }
double cos(double x) { RUN(cos, x); }
float cosf(float x) { RUN(cosf, x); }
wide cosl(wide x) { RUN(cosl, x); }
double cosh(double x) { RUN(cosh, x); }
float coshf(float x) { RUN(coshf, x); }
wide coshl(wide x) { RUN(coshl, x); }
double erfc(double x) { RUN(erfc, x); }
float erfcf(float x) { RUN(erfcf, x); }
wide erfcl(wide x) { RUN(erfcl, x); }
double exp(double x) { RUN(exp, x); }
float expf(float x) { RUN(expf, x); }
wide expl(wide x) { RUN(expl, x); }
double exp10(double x) { RUN(exp10, x); }
float exp10f(float x) { RUN(exp10f, x); }
wide exp10l(wide x) { RUN(exp10l, x); }
double exp2(double x) { RUN(exp2, x); }
float exp2f(float x) { RUN(exp2f, x); }
wide exp2l(wide x) { RUN(exp2l, x); }
double expm1(double x) { RUN(expm1, x); }
float expm1f(float x) { RUN(expm1f, x); }
wide expm1l(wide x) { RUN(expm1l, x); }
double j1(double x) { RUN(j1, x); }
float j1f(float x) { RUN(j1f, x); }
wide j1l(wide x) { RUN(j1l, x); }
double log(double x) { RUN(log, x); }
float logf(float x) { RUN(logf, x); }
wide logl(wide x) { RUN(logl, x); }
double log10(double x) { RUN(log10, x); }
float log10f(float x) { RUN(log10f, x); }
wide log10l(wide x) { RUN(log10l, x); }
double log1p(double x) { RUN(log1p, x); }
float log1pf(float x) { RUN(log1pf, x); }
wide log1pl(wide x) { RUN(log1pl, x); }
double log2(double x) { RUN(log2, x); }
float log2f(float x) { RUN(log2f, x); }
wide log2l(wide x) { RUN(log2l, x); }
double sin(double x) { RUN(sin, x); }
float sinf(float x) { RUN(sinf, x); }
wide sinl(wide x) { RUN(sinl, x); }
double sinh(double x) { RUN(sinh, x); }
float sinhf(float x) { RUN(sinhf, x); }
wide sinhl(wide x) { RUN(sinhl, x); }
double tan(double x) { RUN(tan, x); }
float tanf(float x) { RUN(tanf, x); }
wide tanl(wide x) { RUN(tanl, x); }
double tgamma(double x) { RUN(tgamma, x); }
float tgammaf(float x) { RUN(tgammaf, x); }
wide tgammal(wide x) { RUN(tgammal, x); }
double y0(double x) { RUN(y0, x); }
float y0f(float x) { RUN(y0f, x); }
wide y0l(wide x) { RUN(y0l, x); }
double y1(double x) { RUN(y1, x); }
float y1f(float x) { RUN(y1f, x); }
wide y1l(wide x) { RUN(y1l, x); }
double atan2(double x, double y) { RUN(atan2, x, y); }
float atan2f(float x, float y) { RUN(atan2f, x, y); }
wide atan2l(wide x, wide y) { RUN(atan2l, x, y); }
double fdim(double x, double y) { RUN(fdim, x, y); }
float fdimf(float x, float y) { RUN(fdimf, x, y); }
wide fdiml(wide x, wide y) { RUN(fdiml, x, y); }
double hypot(double x, double y) { RUN(hypot, x, y); }
float hypotf(float x, float y) { RUN(hypotf, x, y); }
wide hypotl(wide x, wide y) { RUN(hypotl, x, y); }
double nextafter(double x, double y) { RUN(nextafter, x, y); }
float nextafterf(float x, float y) { RUN(nextafterf, x, y); }
wide nextafterl(wide x, wide y) { RUN(nextafterl, x, y); }
double pow(double x, double y) { RUN(pow, x, y); }
float powf(float x, float y) { RUN(powf, x, y); }
wide powl(wide x, wide y) { RUN(powl, x, y); }
double remainder(double x, double y) { RUN(remainder, x, y); }
float remainderf(float x, float y) { RUN(remainderf, x, y); }
wide remainderl(wide x, wide y) { RUN(remainderl, x, y); }
double jn(int n, double x) { RUN(jn, n, x); }
float jnf(int n, float x) { RUN(jnf, n, x); }
wide jnl(int n, wide x) { RUN(jnl, n, x); }
double yn(int n, double x) { RUN(yn, n, x); }
float ynf(int n, float x) { RUN(ynf, n, x); }
wide ynl(int n, wide x) { RUN(ynl, n, x); }
int ilogb(double x) { RUN(ilogb, x); }
int ilogbf(float x) { RUN(ilogbf, x); }
int ilogbl(wide x) { RUN(ilogbl, x); }
double nexttoward(double x, wide y) { RUN(nexttoward, x, y); }
float nexttowardf(float x, wide y) { RUN(nexttowardf, x, y); }
wide nexttowardl(wide x, wide y) { RUN(nexttowardl, x, y); }
double scalbln(double x, long n) { RUN(scalbln, x, n); }
float scalblnf(float x, long n) { RUN(scalblnf, x, n); }
wide scalblnl(wide x, long n) { RUN(scalblnl, x, n); }
