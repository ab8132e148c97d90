/* A global flag, set by the caller, steers a function of another file. */
#include "support.h"

int wrap_around;
void strike(int hour);

#ifndef OMITBAD
void bad(void) {
    wrap_around = 0;
    strike(getchar());
}
#endif

#ifndef OMITGOOD
void good(void) {
    wrap_around = 1;
    strike(getchar());
}
#endif
