/* The result of a function of this file picks the code that runs. */
#include "support.h"

static int dealing(void) {
    return 1;
}

#ifndef OMITBAD
void bad(void) {
    char hand[5] = {0};
    int card = rand() % 8;
    if (dealing() && card <= 5)
        hand[card] = 'Q'; /* bug: out-of-bounds-write */
    show_number(hand[0]);
}
#endif

#ifndef OMITGOOD
void good(void) {
    char hand[5] = {0};
    int card = rand() % 8;
    if (dealing() && card < 5)
        hand[card] = 'Q';
    show_number(hand[0]);
}
#endif
