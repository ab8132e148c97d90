/* The kernel keeps the handlers and delivers the signals. The witness says when one arrives. */
#include "support.h"

#include <assert.h>

/* A fault is reported by a handler, which the program must take for the default. */
static struct sigaction reporters[NSIG];
static char is_known[NSIG];
static long alarm_left; /* in nanoseconds */

static int is_function(sighandler_t handler) { return handler != SIG_DFL && handler != SIG_IGN; }

/* After support.c's. What merger's own parent ignores or blocks is no part of the witness. */
__attribute__((constructor(102))) static void note_reporters(void) {
    int error = errno;
    for (int number = 1; number < NSIG; number++)
        if (!REAL(sigaction)(number, NULL, &reporters[number]) && reporters[number].sa_handler == SIG_IGN)
            REAL(signal)(number, reporters[number].sa_handler = SIG_DFL);
    REAL(sigprocmask)(SIG_SETMASK, &(sigset_t){0}, NULL);
    errno = error;
}

static struct sigaction action_of(int number) {
    struct sigaction action = {0};
    REAL(sigaction)(number, NULL, &action);
    return action.sa_handler == reporters[number].sa_handler ? (struct sigaction){0} : action;
}

static void before_change(int number, int is_asked) {
    if (number <= 0 || number >= NSIG || is_known[number])
        return;
    int stops_jobs = number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
    if (is_asked && (number <= SIGQUIT || number == SIGPIPE || stops_jobs) && HAPPENS("signal was ignored"))
        REAL(signal)(number, SIG_IGN);
    is_known[number] = 1;
}

static sighandler_t after_change(int number, sighandler_t old) {
    if (old == SIG_ERR || !is_function(reporters[number].sa_handler))
        return old;
    if (action_of(number).sa_handler == SIG_DFL)
        REAL(sigaction)(number, &reporters[number], NULL);
    return old == reporters[number].sa_handler ? SIG_DFL : old;
}

int standin_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    before_change(number, old != NULL);
    if (REAL(sigaction)(number, action, old))
        return -1;
    sighandler_t shown = after_change(number, old ? old->sa_handler : SIG_DFL);
    if (old && shown != old->sa_handler)
        *old = (struct sigaction){0};
    return 0;
}

sighandler_t standin_signal(int number, sighandler_t handler) {
    return before_change(number, 1), after_change(number, REAL(signal)(number, handler));
}

sighandler_t standin___sysv_signal(int number, sighandler_t handler) {
    return before_change(number, 1), after_change(number, REAL(__sysv_signal)(number, handler));
}

/* The real one would end the run without a report if the program's handler returns. */
void standin_abort(void) {
    REAL(sigprocmask)(SIG_SETMASK, &(sigset_t){0}, NULL);
    if (is_function(action_of(SIGABRT).sa_handler))
        REAL(raise)(SIGABRT);
    REAL(sigaction)(SIGABRT, &reporters[SIGABRT], NULL), REAL(abort)();
}

/* The assertion has failed, whatever a handler would make of it. */
void standin___assert_fail(const char *text, const char *file, unsigned line, const char *function) {
    REAL(sigaction)(SIGABRT, &reporters[SIGABRT], NULL);
    REAL(__assert_fail)(text, file, line, function);
}

unsigned standin_alarm(unsigned seconds) {
    long most = (alarm_left + SECOND - 1) / SECOND;
    alarm_left = seconds * SECOND;
    return most ? merger_between("alarm seconds left", 1, most, most) : 0;
}

static int ring(void) {
    merger_pass_time((struct timespec){alarm_left / SECOND, alarm_left % SECOND}), alarm_left = 0;
    int is_caught = is_function(action_of(SIGALRM).sa_handler);
    return REAL(raise)(SIGALRM), is_caught;
}

int merger_is_interrupted(int can_restart) {
    int number = merger_between("signal arrives", 0, NSIG - 1, 0);
    if (!number)
        return 0;
    struct sigaction action = action_of(number);
    if (!is_function(action.sa_handler) || (number == SIGALRM && !alarm_left))
        merger_refuse("a wait");
    number == SIGALRM ? ring() : REAL(raise)(number);
    return !(can_restart && action.sa_flags & SA_RESTART);
}

int merger_sleep(struct timespec *time) {
    if (merger_is_interrupted(0))
        return 1;
    __int128 rest = (__int128)time->tv_sec * SECOND + time->tv_nsec - alarm_left;
    if (alarm_left && rest >= 0) {
        *time = (struct timespec){rest / SECOND, rest % SECOND};
        if (ring())
            return 1;
    } else if (alarm_left)
        alarm_left = -rest;
    return merger_pass_time(*time), 0;
}

int standin_pause(void) {
    if (!merger_is_interrupted(0))
        merger_blocked();
    return FAIL(EINTR);
}
