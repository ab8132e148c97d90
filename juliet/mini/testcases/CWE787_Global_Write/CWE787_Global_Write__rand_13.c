/* A comparison with a constant of another file picks the code that runs. */
#include "support.h"

static int visits[7];

#ifndef OMITBAD
void bad(void) {
    int day = rand() % 10;
    if (WEEK == 7 && day <= WEEK)
        visits[day] = 1; /* bug: out-of-bounds-write */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int day = rand() % 10;
    if (WEEK == 7 && day < WEEK)
        visits[day] = 1;
}
#endif
