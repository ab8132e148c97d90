/* The result of a function of another file picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int *samples = new_cells(10);
    int at = read_byte();
    if (is_ready() && at < 10)
        show_number(samples[at + 1]); /* bug: out-of-bounds-read */
    free(samples);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *samples = new_cells(10);
    int at = read_byte();
    if (is_ready() && at + 1 < 10)
        show_number(samples[at + 1]);
    free(samples);
}
#endif
