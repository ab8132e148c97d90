/* Straight-line code. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int seats[8] = {0};
    int seat = read_number();
    if (seat >= 0)
        seats[seat] = 1; /* bug: out-of-bounds-write */
    show_number(seats[0]);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int seats[8] = {0};
    int seat = read_number();
    if (seat >= 0 && seat < 8)
        seats[seat] = 1;
    show_number(seats[0]);
}
#endif
