/* The value reaches a function through a variable of this file. */
#include "support.h"

static int lap;

#ifndef OMITBAD
static void bad_previous(const int *times) {
    if (lap < 5)
        show_number(times[lap - 1]); /* bug: out-of-bounds-read */
}

void bad(void) {
    int *times = new_cells(5);
    lap = rand();
    bad_previous(times);
    free(times);
}
#endif

#ifndef OMITGOOD
static void good_previous(const int *times) {
    if (lap > 0 && lap < 5)
        show_number(times[lap - 1]);
}

void good(void) {
    int *times = new_cells(5);
    lap = rand();
    good_previous(times);
    free(times);
}
#endif
