/* The value is an argument of a call through a pointer. */
#include "support.h"

static char lamps[10];

#ifndef OMITBAD
static void bad_light(int lamp) {
    if (lamp <= 10)
        lamps[lamp] = 1; /* bug: out-of-bounds-write */
}

void bad(void) {
    void (*light)(int) = bad_light;
    light(read_byte());
}
#endif

#ifndef OMITGOOD
static void good_light(int lamp) {
    if (lamp < 10)
        lamps[lamp] = 1;
}

void good(void) {
    void (*light)(int) = good_light;
    light(read_byte());
}
#endif
