/* The value is an argument of a function of a second file. */
#include "support.h"

void underline(int width);

#ifndef OMITBAD
void bad(void) {
    int width = getchar() - '0';
    if (width >= 0 && width <= 9)
        underline(width);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int width = getchar() - '0';
    if (width >= 0 && width <= 8)
        underline(width);
}
#endif
