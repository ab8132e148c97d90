/* The time is input. Nothing really waits, but the steady clocks show that it has. */
#include "library.h"

/* functions: time gettimeofday timespec_get
   explored: is any time; goes back
   impossible: has a whole second in its fraction */
/* functions: difftime
   exact: subtracts without overflow */
/* functions: clock_gettime clock
   exact: rejects an unknown clock
   explored: goes on
   impossible: goes back on a steady clock */
/* functions: sleep usleep nanosleep
   exact: rejects a wrong time
   impossible: takes less time than was asked */

enum { LATEST = 0xffffffff };
enum { REALTIME, MONOTONIC, PROCESS, THREAD, RAW, REALTIME_COARSE, COARSE, BOOTTIME, TAI = 11 };

long __real_clock(void);

/* The earliest that each steady clock can show next. */
static struct moment earliest[BOOTTIME + 1];

static void advance(struct moment *time, size_t seconds, size_t nanoseconds) {
    size_t part = (size_t)time->part + nanoseconds, carry = part >= SECOND;
    time->seconds += (long)(LESSER(seconds, LATEST) + carry), time->part = WHEN(carry, part - SECOND, part);
}

/* The raw clock runs at a rate of its own, and the coarse one lags by up to a tick. */
void __merger_advance_clocks(size_t seconds, size_t nanoseconds) {
    advance(&earliest[MONOTONIC], seconds, nanoseconds);
    advance(&earliest[BOOTTIME], seconds, nanoseconds);
    advance(&earliest[RAW], seconds / 2, 0), advance(&earliest[COARSE], seconds / 2, 0);
}

int gettimeofday(struct moment *now, void *zone) {
    if (now) {
        now->seconds = __merger_draw("gettimeofday seconds", 0, LATEST);
        now->part = __merger_draw("gettimeofday microseconds", 0, 999999);
    }
    if (zone)
        memset(zone, 0, 2 * sizeof(int));
    return 0;
}

int clock_gettime(int clock, struct moment *now) {
    if (clock == TAI - 1 || clock > TAI)
        return FAIL(EINVAL, -1);
    if (clock < 0 || (clock > BOOTTIME && clock != TAI))
        __merger_beyond("clock_gettime is asked for a clock that its model does not cover");
    struct moment any = {0}; /* the time of day can be set back */
    int is_steady = clock != REALTIME && clock != REALTIME_COARSE && clock != TAI;
    struct moment *least = is_steady ? &earliest[clock] : &any;
    long seconds = __merger_answer("clock_gettime seconds", least->seconds, LATEST, least->seconds);
    long first = WHEN(seconds == least->seconds, least->part, 0);
    now->part = least->part = __merger_answer("clock_gettime nanoseconds", first, SECOND - 1, first);
    now->seconds = least->seconds = seconds;
    return 0;
}

int timespec_get(struct moment *now, int base) {
    return base == 1 ? (clock_gettime(REALTIME, now), base) : 0;
}

long clock(void) {
    static long last;
    long now = __real_clock();
    __VERIFIER_assume(now >= last);
    return last = now;
}

double difftime(long end, long start) {
    long gap;
    if (!__builtin_sub_overflow(end, start, &gap))
        return (double)gap;
    return end > start ? (double)((size_t)end - (size_t)start) : -(double)((size_t)start - (size_t)end);
}

int nanosleep(const struct moment *time, struct moment *left) {
    if (time->seconds < 0 | (size_t)time->part >= SECOND)
        return FAIL(EINVAL, -1);
    struct moment rest = *time;
    if (!__merger_sleep(&rest))
        return 0;
    if (left)
        *left = rest;
    return FAIL(EINTR, -1);
}

unsigned sleep(unsigned seconds) {
    struct moment rest = {seconds, 0};
    return __merger_sleep(&rest) ? FAIL(EINTR, (unsigned)rest.seconds) : 0;
}

int usleep(unsigned microseconds) {
    struct moment rest = {microseconds / 1000000, microseconds % 1000000 * 1000l};
    return __merger_sleep(&rest) ? FAIL(EINTR, -1) : 0;
}
