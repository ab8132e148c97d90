/* Another file gets a void pointer to the value. */
#include "support.h"

void echo_reply(const void *request);

#ifndef OMITBAD
void bad(void) {
    int length = read_byte();
    if (length <= 16)
        echo_reply(&length);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int length = read_byte();
    if (length <= 4)
        echo_reply(&length);
}
#endif
