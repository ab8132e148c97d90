/* Tosses of a coin pick both the source of the index and its use. */
#include "support.h"

static int pick_lane(void) {
    if (coin_toss())
        return read_number();
    return 2;
}

static void enter_lane(int lane) {
    int lanes[6] = {0};
    if (lane >= 0 && lane < 6)
        lanes[lane] = 1;
    show_number(lanes[0]);
}

#ifndef OMITBAD
void bad(void) {
    int lanes[6] = {0};
    int lane = pick_lane();
    if (coin_toss())
        enter_lane(lane);
    else if (lane >= 0)
        lanes[lane] = 1; /* bug: out-of-bounds-write */
    show_number(lanes[0]);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int lane = pick_lane();
    if (coin_toss())
        enter_lane(lane);
    else
        enter_lane(5 - lane);
}
#endif
