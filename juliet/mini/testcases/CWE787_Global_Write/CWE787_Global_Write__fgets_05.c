/* A flag of this file, never assigned, picks the code that runs. */
#include "support.h"

static int recording = 1;
static int rainfall[12];

#ifndef OMITBAD
void bad(void) {
    int month = read_number();
    if (recording && month >= 1 && month <= 12)
        rainfall[month] = 30; /* bug: out-of-bounds-write */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int month = read_number();
    if (recording && month >= 1 && month <= 12)
        rainfall[month - 1] = 30;
}
#endif
