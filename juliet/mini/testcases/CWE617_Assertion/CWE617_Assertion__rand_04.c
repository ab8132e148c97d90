/* A constant flag of this file picks the code that runs. */
#include "support.h"

static const int COUNT_FROM_ONE = 1;

#ifndef OMITBAD
void bad(void) {
    int die = rand() % 7;
    if (COUNT_FROM_ONE)
        die++;
    if (die > 3)
        assert(die <= 6); /* bug: assertion */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int die = rand() % 6;
    if (COUNT_FROM_ONE)
        die++;
    if (die > 3)
        assert(die <= 6);
}
#endif
