/* The value enters a union by one member and leaves by another. */
#include "support.h"

union octet {
    unsigned char raw;
    signed char offset;
};

#ifndef OMITBAD
void bad(void) {
    union octet step;
    step.raw = read_byte();
    if (step.raw <= 128)
        assert(step.offset >= 0); /* bug: assertion */
}
#endif

#ifndef OMITGOOD
void good(void) {
    union octet step;
    step.raw = read_byte();
    if (step.raw < 128)
        assert(step.offset >= 0);
}
#endif
