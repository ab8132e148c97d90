#include "support.h"

void set_minute(int minute) {
    assert(minute / 60 == 0); /* bug: assertion */
}
