/* A counted for loop. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    char row[8] = {0};
    int start = read_byte();
    if (start > 6)
        return;
    for (int i = 0; i < 3; i++)
        row[start + i] = '#'; /* bug: out-of-bounds-write */
    show_number(row[0]);
}
#endif

#ifndef OMITGOOD
void good(void) {
    char row[8] = {0};
    int start = read_byte();
    if (start > 5)
        return;
    for (int i = 0; i < 3; i++)
        row[start + i] = '#';
    show_number(row[0]);
}
#endif
