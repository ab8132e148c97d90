/* A function of another file is called through a pointer. */
#include "support.h"

void set_minute(int minute);

#ifndef OMITBAD
void bad(void) {
    void (*set)(int) = set_minute;
    int minute = read_number();
    if (minute >= 0 && minute <= 60)
        set(minute);
}
#endif

#ifndef OMITGOOD
void good(void) {
    void (*set)(int) = set_minute;
    int minute = read_number();
    if (minute >= 0 && minute < 60)
        set(minute);
}
#endif
