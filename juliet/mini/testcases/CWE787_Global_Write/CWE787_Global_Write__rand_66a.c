/* Another file gets the value in an array. */
#include "support.h"

void mark_square(const int move[2]);

#ifndef OMITBAD
void bad(void) {
    int move[2] = {2, 0};
    move[1] = rand();
    if (move[1] <= 3)
        mark_square(move);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int move[2] = {2, 0};
    move[1] = rand();
    if (move[1] < 3)
        mark_square(move);
}
#endif
