/* A flag of another file, never assigned, picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int letter = getchar();
    if (switched_on && letter >= 'a' && letter <= 'z') {
        letter++;
        assert(letter <= 'z'); /* bug: assertion */
    }
}
#endif

#ifndef OMITGOOD
void good(void) {
    int letter = getchar();
    if (switched_on && letter >= 'a' && letter <= 'z') {
        letter = letter == 'z' ? 'a' : letter + 1;
        assert(letter <= 'z');
    }
}
#endif
