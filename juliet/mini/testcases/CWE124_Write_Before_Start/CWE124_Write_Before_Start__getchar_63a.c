/* Another file gets a pointer to the value. */
#include "support.h"

void rub_out(const int *cursor);

#ifndef OMITBAD
void bad(void) {
    int cursor = getchar() - '0';
    if (cursor >= 0 && cursor <= 6)
        rub_out(&cursor);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int cursor = getchar() - '0';
    if (cursor >= 1 && cursor <= 6)
        rub_out(&cursor);
}
#endif
