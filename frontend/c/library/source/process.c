/* Clocks, identities and randomness are input. Nothing waits, and no signal arrives from outside.
   The unmodified program gets this file too. */
#include "system.h"

int __merger_is_open(int descriptor);
void abort(void);

struct moment { long seconds, part; };

int gettimeofday(struct moment *now, void *zone) {
    if (now) {
        now->seconds = __merger_draw("gettimeofday seconds", 0, 0xffffffff);
        now->part = __merger_draw("gettimeofday microseconds", 0, 999999);
    }
    if (zone)
        memset(zone, 0, 2 * sizeof(int));
    return 0;
}

int clock_gettime(int clock, struct moment *now) {
    now->seconds = __merger_draw("clock_gettime seconds", 0, 0xffffffff);
    now->part = __merger_draw("clock_gettime nanoseconds", 0, 999999999);
    return 0;
}

int timespec_get(struct moment *now, int base) {
    return base == 1 ? (clock_gettime(0, now), base) : 0;
}

int nanosleep(const struct moment *time, struct moment *left) {
    return time->seconds < 0 || (size_t)time->part > 999999999 ? FAIL(EINVAL, -1) : 0;
}

unsigned sleep(unsigned seconds) { return 0; }
int usleep(unsigned microseconds) { return 0; }
unsigned alarm(unsigned seconds) { return 0; }

#define ONCE(source, least, most) \
    static long drawn = -1;       \
    return (int)(drawn < 0 ? drawn = __merger_draw(source, least, most) : drawn)

int getpid(void) { ONCE("getpid", 1, 1 << 22); }
int getppid(void) { ONCE("getppid", 0, 1 << 22); }
int getuid(void) { ONCE("getuid", 0, 65534); }
int geteuid(void) { ONCE("geteuid", 0, 65534); }

int isatty(int descriptor) {
    static int known[3], answers[3];
    if ((unsigned)descriptor > 2)
        return FAIL(__merger_is_open(descriptor) ? ENOTTY : EBADF, 0);
    if (!known[descriptor])
        known[descriptor] = 1, answers[descriptor] = (int)__merger_draw("isatty", 0, 1);
    return answers[descriptor];
}

int rand_r(unsigned *state) {
    __merger_check_read(state, sizeof *state);
    return (int)__merger_draw("rand_r", 0, 0x7fffffff);
}

long mrand48(void) { return __merger_draw("mrand48", -0x80000000l, 0x7fffffff); }
double drand48(void) { return __merger_draw("drand48 * 2^48", 0, (1l << 48) - 1) * 0x1p-48; }

unsigned arc4random_uniform(unsigned bound) {
    unsigned value = (unsigned)__merger_draw("arc4random_uniform", 0, 0xffffffff);
    return (unsigned)__merger_choose(value < bound, value, 0);
}

ssize_t getrandom(void *to, size_t count, unsigned flags) {
    __merger_input_bytes(to, count, "getrandom");
    return (ssize_t)count;
}

int getentropy(void *to, size_t count) {
    enum { EIO = 5 };
    return count > 256 ? FAIL(EIO, -1) : (__merger_input_bytes(to, count, "getentropy"), 0);
}

void arc4random_buf(void *to, size_t count) { __merger_input_bytes(to, count, "arc4random_buf"); }

/* A handler runs only when the program raises its signal. */

typedef void (*handler)(int);
enum { SIGNALS = 65, SIGKILL = 9, SIGSTOP = 19 };
struct sigaction { handler handle; char mask[128]; int flags; void *restorer; };

static handler handlers[SIGNALS];
static int flags_of[SIGNALS];

static int can_be_handled(int number) {
    return number > 0 && number < SIGNALS && number != SIGKILL && number != SIGSTOP;
}

handler signal(int number, handler handle) {
    if (!can_be_handled(number))
        return FAIL(EINVAL, (handler)-1);
    handler old = handlers[number];
    handlers[number] = handle, flags_of[number] = 0;
    return old;
}

handler __sysv_signal(int number, handler handle) {
    enum { SA_RESETHAND = -0x7fffffff - 1 };
    handler old = signal(number, handle);
    if (can_be_handled(number))
        flags_of[number] = SA_RESETHAND;
    return old;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!can_be_handled(number))
        return FAIL(EINVAL, -1);
    handler handle = handlers[number];
    int flags = flags_of[number];
    if (action)
        handlers[number] = action->handle, flags_of[number] = action->flags;
    if (old)
        memset(old, 0, sizeof *old), old->handle = handle, old->flags = flags;
    return 0;
}

int sigemptyset(unsigned long *set) { return *set = 0, 0; }

int raise(int number) {
    enum { SA_SIGINFO = 4, FAULTS = 1 << 4 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 11 };
    if (can_be_handled(number) && !handlers[number] && number < 32 && FAULTS >> number & 1)
        abort();
    if (!can_be_handled(number) || !handlers[number] || flags_of[number] & SA_SIGINFO)
        __merger_beyond("the run may be ended by a signal that has no plain handler");
    handler handle = handlers[number];
    if (flags_of[number] < 0)
        handlers[number] = NULL;
    if (handle != (handler)1)
        handle(number);
    return 0;
}
