/* A comparison with a variable of this file picks the code that runs. */
#include "support.h"

static int base = 16;
static char digits[16] = "0123456789abcdef";

#ifndef OMITBAD
void bad(void) {
    int byte = read_byte();
    if (base == 16 && byte > 0)
        putchar(digits[byte / 15]); /* bug: out-of-bounds-read */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int byte = read_byte();
    if (base == 16 && byte > 0)
        putchar(digits[byte / 16]);
}
#endif
