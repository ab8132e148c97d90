/* when: signal __sysv_signal sigaction sigemptyset sigfillset sigaddset sigdelset sigismember
   raise alarm pause */
/* A handler runs when the program raises its signal, and may run while the program waits. It could
   also run between any two steps, which is a gap. */
#include "library.h"

/* functions: signal sigaction sigemptyset sigfillset sigaddset sigdelset sigismember raise
   internal: __sysv_signal
   exact: runs the handler that was set
   explored: finds the signal ignored
   gaps: has a handler that runs at any time; has a handler that raises it again; has a handler
     that takes a siginfo_t */
/* functions: alarm pause
   exact: cuts a longer sleep short; interrupts a wait
   gaps: rings between two steps */
/* functions: abort
   internal: __assert_fail
   exact: runs a handler first */

typedef void (*handler)(int);
#define SIG_IGN ((handler)1)
struct sigaction { handler handle; size_t mask[16]; int flags; void *restorer; };

enum { SIGNALS = 65, SIGABRT = 6, SIGKILL = 9, SIGPIPE = 13, SIGALRM, SIGSTOP = 19 };
enum { SA_SIGINFO = 4, SA_RESTORER = 0x4000000, SA_RESTART = 0x10000000, SA_NODEFER = 0x40000000 };
enum { SA_RESETHAND = -0x7fffffff - 1 };

#define ONLY(number) (1ul << ((number) - 1))
/* SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. A fault ends its path, so they need no more. */
#define FAULTS (ONLY(4) | ONLY(SIGABRT) | ONLY(7) | ONLY(8) | ONLY(11))
/* SIGCHLD, SIGCONT, SIGURG and SIGWINCH do nothing by default. */
#define HARMLESS (ONLY(17) | ONLY(18) | ONLY(23) | ONLY(28))
/* Shells, nohup and service managers start programs with some of these ignored: SIGHUP, SIGINT,
   SIGQUIT, SIGPIPE and the three of job control. */
#define INHERITED (ONLY(1) | ONLY(2) | ONLY(3) | ONLY(SIGPIPE) | ONLY(20) | ONLY(21) | ONLY(22))
/* glibc keeps these two for its threads. */
#define RESERVED (ONLY(32) | ONLY(33))

__attribute__((noreturn)) void __real_abort(void);
/* A gap, unless the program raises this signal itself, outside its handlers. */
void __merger_expect_signal(int number);

static struct action { handler handle; size_t mask; int flags; } actions[SIGNALS];
/* Sets of signals. The program has set the action of those in `known`. */
static size_t known, caught, raised, blocked;
static int has_arrived;
static size_t alarm_left; /* in nanoseconds, or 0 */

static int is_signal(int number) { return number > 0 && number < SIGNALS && !(RESERVED & ONLY(number)); }

static void expect_alarm(void) {
    if (alarm_left && caught & ONLY(SIGALRM))
        __merger_gap("the alarm's handler can run at any time, and was tried only during waits");
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!is_signal(number) || (action && (number == SIGKILL || number == SIGSTOP)))
        return FAIL(EINVAL, -1);
    struct action *own = &actions[number], before = *own;
    size_t bit = ONLY(number);
    if (old && bit & INHERITED & ~known)
        own->handle = before.handle = (handler)HAPPENS("signal was ignored");
    known |= bit;
    if (action) {
        *own = (struct action){action->handle, action->mask[0], action->flags | SA_RESTORER};
        caught = own->handle && own->handle != SIG_IGN ? caught | bit : caught & ~bit;
        if (number == SIGALRM)
            expect_alarm();
        else if (caught & bit & ~FAULTS)
            __merger_expect_signal(number);
    }
    if (old) {
        memset(old, 0, sizeof *old);
        old->handle = before.handle, old->mask[0] = before.mask, old->flags = before.flags;
    }
    return 0;
}

static handler install(int number, handler handle, int flags) {
    struct sigaction action, old;
    if (!is_signal(number) || handle == (handler)-1)
        return FAIL(EINVAL, (handler)-1);
    action.handle = handle, action.flags = flags;
    action.mask[0] = flags & SA_NODEFER ? 0 : ONLY(number);
    return sigaction(number, &action, &old) ? (handler)-1 : old.handle;
}

handler signal(int number, handler handle) { return install(number, handle, SA_RESTART); }

handler __sysv_signal(int number, handler handle) {
    return install(number, handle, SA_RESETHAND | SA_NODEFER);
}

int sigemptyset(size_t *set) { return *set = 0, 0; }
int sigfillset(size_t *set) { return *set = ~RESERVED, 0; }

int sigaddset(size_t *set, int number) {
    return is_signal(number) ? (*set |= ONLY(number), 0) : FAIL(EINVAL, -1);
}

int sigdelset(size_t *set, int number) {
    return is_signal(number) ? (*set &= ~ONLY(number), 0) : FAIL(EINVAL, -1);
}

int sigismember(const size_t *set, int number) {
    return number > 0 && number < SIGNALS ? (*set & ONLY(number)) != 0 : FAIL(EINVAL, -1);
}

/* Returns whether a handler ran. */
static int deliver(int number) {
    struct action *own = &actions[number];
    size_t bit = ONLY(number), before = blocked;
    if (!(caught & bit)) {
        if (own->handle == SIG_IGN || bit & HARMLESS)
            return 0;
        if (bit & FAULTS)
            __real_abort();
        if (number == SIGPIPE)
            __merger_beyond("SIGPIPE can end the program here; ignore it, or send with MSG_NOSIGNAL");
        __merger_beyond("the run may be ended by a signal that has no handler");
    }
    if (own->flags & SA_SIGINFO)
        __merger_beyond("a signal comes to a handler that takes a siginfo_t");
    /* A handler that left by a jump may or may not have unblocked it. */
    if (blocked & bit)
        __merger_beyond("a signal comes while a handler may be blocking it");
    handler handle = own->handle;
    blocked |= own->mask | (own->flags & SA_NODEFER ? 0 : bit);
    if (own->flags & SA_RESETHAND)
        own->handle = NULL, caught &= ~bit;
    handle(number);
    blocked = before;
    return 1;
}

int raise(int number) {
    if (!is_signal(number))
        return number ? FAIL(EINVAL, -1) : 0;
    raised |= ONLY(number), deliver(number);
    return 0;
}

void abort(void) {
    if (caught & ONLY(SIGABRT))
        blocked &= ~ONLY(SIGABRT), deliver(SIGABRT);
    __real_abort();
}

void __merger_raise_sigpipe(void) { deliver(SIGPIPE); }

unsigned alarm(unsigned seconds) {
    unsigned most = (unsigned)((alarm_left + SECOND - 1) / SECOND);
    unsigned left = alarm_left ? __merger_answer("alarm seconds left", 1, most, most) : 0;
    alarm_left = seconds * (size_t)SECOND, expect_alarm();
    return left;
}

static int ring(void) {
    __merger_advance_clocks(alarm_left / SECOND, alarm_left % SECOND), alarm_left = 0;
    return deliver(SIGALRM);
}

/* The signal that arrives now, or 0. One from outside is tried once in a run. */
static int arriving(int may_ring) {
    size_t outside = has_arrived ? 0 : ~(FAULTS | raised | ONLY(SIGPIPE) | ONLY(SIGALRM));
    size_t possible = caught & ~blocked & (outside | (may_ring && alarm_left ? ONLY(SIGALRM) : 0));
    int number = __merger_one_of("signal arrives", possible << 1, possible >> 63, 0);
    for (int each = 1; number; each++) /* as a constant */
        if (possible & ONLY(each) && number == each)
            return has_arrived |= each != SIGALRM, each;
    return 0;
}

int __merger_is_interrupted(int can_restart) {
    int number = arriving(1);
    if (!number)
        return 0;
    int restarts = can_restart && actions[number].flags & SA_RESTART;
    number == SIGALRM ? ring() : deliver(number);
    return !restarts;
}

int __merger_sleep(struct moment *time) {
    int number = arriving(0);
    if (number)
        return deliver(number);
    if (alarm_left) {
        size_t whole = LESSER(time->seconds, 0xffffffff) * SECOND + (size_t)time->part;
        if (whole < alarm_left)
            alarm_left -= whole;
        else {
            whole -= alarm_left, time->seconds = whole / SECOND, time->part = whole % SECOND;
            if (ring())
                return 1;
        }
    }
    __merger_advance_clocks((size_t)time->seconds, (size_t)time->part);
    return 0;
}

int pause(void) {
    if (!__merger_is_interrupted(0))
        __merger_beyond("pause waits for a signal that may never come");
    return FAIL(EINTR, -1);
}
