/* The value is copied to a variable of an inner block. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    char line[8] = {0};
    int length = read_byte();
    if (length <= 8) {
        int end = length;
        line[end - 1] = '.'; /* bug: out-of-bounds-write */
    }
    show_number(line[0]);
}
#endif

#ifndef OMITGOOD
void good(void) {
    char line[8] = {0};
    int length = read_byte();
    if (length > 0 && length <= 8) {
        int end = length;
        line[end - 1] = '.';
    }
    show_number(line[0]);
}
#endif
