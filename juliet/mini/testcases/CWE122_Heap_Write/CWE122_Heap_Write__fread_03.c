/* A comparison of two literals picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int *bins = new_cells(6);
    int bin = read_byte();
    if (2 < 3) {
        if (bin <= 6)
            bins[bin] = 1; /* bug: out-of-bounds-write */
    }
    free(bins);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *bins = new_cells(6);
    int bin = read_byte();
    if (2 > 3)
        bins[bin] = 1;
    else if (bin < 6)
        bins[bin] = 1;
    free(bins);
}
#endif
