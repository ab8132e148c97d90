/* A comparison with a constant of this file picks the code that runs. */
#include "support.h"

static const int STEP_BACK = 1;

#ifndef OMITBAD
void bad(void) {
    int floors[4] = {0, 3, 6, 9};
    int level = getchar() - '0';
    if (STEP_BACK == 1 && level >= 0 && level < 4)
        show_number(floors[level - STEP_BACK]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int floors[4] = {0, 3, 6, 9};
    int level = getchar() - '0';
    if (STEP_BACK == 1 && level >= 1 && level < 4)
        show_number(floors[level - STEP_BACK]);
}
#endif
