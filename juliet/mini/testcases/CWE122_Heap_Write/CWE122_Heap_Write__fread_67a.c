/* Another file gets the value in a struct. */
#include "support.h"

struct span {
    int start, length;
};

void close_span(struct span span);

#ifndef OMITBAD
void bad(void) {
    struct span span = {2, 0};
    span.length = read_byte();
    if (span.length <= 6)
        close_span(span);
}
#endif

#ifndef OMITGOOD
void good(void) {
    struct span span = {2, 0};
    span.length = read_byte();
    if (span.start + span.length < 6)
        close_span(span);
}
#endif
