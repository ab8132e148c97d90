/* The witness gives the time, but no steady clock goes back or misses a sleep. Nothing waits. */
#include "support.h"

static __int128 earliest[CLOCK_BOOTTIME + 1]; /* in nanoseconds */

void merger_pass_time(struct timespec time) {
    __int128 passed = (__int128)time.tv_sec * SECOND + time.tv_nsec;
    earliest[CLOCK_MONOTONIC] += passed, earliest[CLOCK_BOOTTIME] += passed;
    /* These two need not keep pace. */
    earliest[CLOCK_MONOTONIC_RAW] += (__int128)(time.tv_sec / 2) * SECOND;
    earliest[CLOCK_MONOTONIC_COARSE] += (__int128)(time.tv_sec / 2) * SECOND;
}

int standin_clock_gettime(clockid_t clock, struct timespec *now) {
    struct timespec real;
    if (REAL(clock_gettime)(clock, &real))
        return -1;
    __int128 time = (__int128)merger_between("clock_gettime seconds", 0, LONG_MAX, 0) * SECOND;
    time += merger_between("clock_gettime nanoseconds", 0, SECOND - 1, 0);
    if (clock > CLOCK_REALTIME && clock <= CLOCK_BOOTTIME && clock != CLOCK_REALTIME_COARSE)
        time = earliest[clock] = time > earliest[clock] ? time : earliest[clock];
    now->tv_sec = time / SECOND, now->tv_nsec = time % SECOND;
    return 0;
}

int standin_timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC ? standin_clock_gettime(CLOCK_REALTIME, now), base : 0;
}

int standin_gettimeofday(struct timeval *now, struct timezone *zone) {
    if (now) {
        now->tv_sec = merger_between("gettimeofday seconds", 0, LONG_MAX, 0);
        now->tv_usec = merger_between("gettimeofday microseconds", 0, 999999, 0);
    }
    if (zone)
        *zone = (struct timezone){0};
    return 0;
}

time_t source_time(time_t *out) {
    time_t now = merger_value();
    return out ? *out = now : now;
}

clock_t source_clock(void) {
    static clock_t last;
    clock_t now = merger_value();
    return last = now > last ? now : last;
}

int standin_nanosleep(const struct timespec *time, struct timespec *left) {
    struct timespec rest = *time;
    if (rest.tv_sec < 0 || rest.tv_nsec < 0 || rest.tv_nsec >= SECOND)
        return REAL(nanosleep)(time, left);
    if (!merger_sleep(&rest))
        return 0;
    if (left)
        *left = rest;
    return FAIL(EINTR);
}

unsigned standin_sleep(unsigned seconds) {
    struct timespec time = {seconds};
    return standin_nanosleep(&time, &time) ? time.tv_sec : 0;
}

int standin_usleep(useconds_t time) {
    return standin_nanosleep(&(struct timespec){time / 1000000, time % 1000000 * 1000}, NULL);
}
