/* A while loop that only a break ends. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int stock = 20;
    while (1) {
        int order = read_number();
        if (order > 0 && order <= 21)
            stock -= order;
        break;
    }
    assert(stock >= 0); /* bug: assertion */
}
#endif

#ifndef OMITGOOD
void good(void) {
    int stock = 20;
    while (1) {
        int order = read_number();
        if (order > 0 && order <= stock)
            stock -= order;
        break;
    }
    assert(stock >= 0);
}
#endif
