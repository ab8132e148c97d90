/* A literal condition picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    char grades[5] = {'F', 'D', 'C', 'B', 'A'};
    int mark = getchar() - '0';
    if (1) {
        if (mark >= 0 && mark <= 5)
            putchar(grades[mark]); /* bug: out-of-bounds-read */
    }
}
#endif

#ifndef OMITGOOD
void good(void) {
    char grades[5] = {'F', 'D', 'C', 'B', 'A'};
    int mark = getchar() - '0';
    if (0)
        putchar(grades[mark]);
    else if (mark >= 0 && mark < 5)
        putchar(grades[mark]);
}
#endif
