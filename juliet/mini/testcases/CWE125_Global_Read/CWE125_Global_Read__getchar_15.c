/* A switch picks the index. */
#include "support.h"

static int prices[3] = {2, 3, 5};

#ifndef OMITBAD
void bad(void) {
    int size = 0;
    switch (getchar()) {
    case 'L':
        size++;
        /* falls through */
    case 'M':
        size += 2;
        break;
    default:
        break;
    }
    show_number(prices[size]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int size = 0;
    switch (getchar()) {
    case 'L':
        size++;
        /* falls through */
    case 'M':
        size += 1;
        break;
    default:
        break;
    }
    show_number(prices[size]);
}
#endif
