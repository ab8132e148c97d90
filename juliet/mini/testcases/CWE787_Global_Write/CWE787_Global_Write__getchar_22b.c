#include "support.h"

extern int wrap_around;
static int chimes[12];

void strike(int hour) {
    if (hour < 1 || hour > 12)
        return;
    if (wrap_around)
        hour %= 12;
    chimes[hour] = 1; /* bug: out-of-bounds-write */
}
