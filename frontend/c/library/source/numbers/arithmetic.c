/* abs and div. */
#include "library.h"

/* functions: abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs ffsl ffsll
   exact: computes */

/* The least number has no absolute value in its type, and negating it is the same fault. */
int __real_abs(int number);
long __real_labs(long number);

int abs(int number) { return (void)-number, __real_abs(number); }
long labs(long number) { return (void)-number, __real_labs(number); }

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;

div_t div(int dividend, int divisor) {
    return (div_t){dividend / divisor, dividend % divisor};
}

ldiv_t ldiv(long dividend, long divisor) {
    return (ldiv_t){dividend / divisor, dividend % divisor};
}
