/* The value is an argument of a function of this file. */
#include "support.h"

#ifndef OMITBAD
static void bad_plant(int plot) {
    int *garden = new_cells(4);
    if (plot <= 4)
        garden[plot] = 1; /* bug: out-of-bounds-write */
    free(garden);
}

void bad(void) {
    bad_plant(rand());
}
#endif

#ifndef OMITGOOD
static void good_plant(int plot) {
    int *garden = new_cells(4);
    if (plot < 4)
        garden[plot] = 1;
    free(garden);
}

void good(void) {
    good_plant(rand());
}
#endif
