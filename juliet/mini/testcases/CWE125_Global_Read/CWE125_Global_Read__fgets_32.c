/* The value is written through one pointer and read through another. */
#include "support.h"

static int primes[5] = {2, 3, 5, 7, 11};

#ifndef OMITBAD
void bad(void) {
    int rank = 0;
    int *writer = &rank, *reader = &rank;
    *writer = read_number();
    if (rank >= 1 && rank <= 5)
        show_number(primes[*reader]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int rank = 0;
    int *writer = &rank, *reader = &rank;
    *writer = read_number();
    if (rank >= 1 && rank <= 5)
        show_number(primes[*reader - 1]);
}
#endif
