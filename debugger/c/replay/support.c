/* Linked into the unmodified program to feed it a witness. A linker script gives these functions
   the names of the sources of input and of the calls that must not run. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* glibc's own names for these: the program may define the usual ones for itself. */
int __open64_2(const char *name, int flags);
ssize_t __read(int file, void *bytes, size_t count);
int __poll(struct pollfd *files, nfds_t count, int timeout);

__attribute__((constructor)) static void die_with_the_driver(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (__poll(&(struct pollfd){.fd = 2}, 1, 0) > 0) /* it has gone already: nobody reads stderr */
        _exit(97);
}

unsigned long merger_value(void) {
    static int values = -1;
    unsigned long value = 0;
    if (values < 0)
        values = __open64_2("../witness.values", O_RDONLY);
    return __read(values, &value, sizeof value) == sizeof value ? value : 0;
}

long merger_time(long *out) {
    long now = merger_value();
    if (out)
        *out = now;
    return now;
}

void merger_assume(int holds) {
    if (!holds)
        _exit(0);
}

int merger_skip(void) { return 0; }
void merger_blocked(void) { _exit(98); }

FILE *merger_fopen(const char *name, const char *mode) {
    for (const char *letter = mode; *letter; letter++)
        if (*letter == '+' || *mode != 'r')
            merger_blocked();
    int file = __open64_2(name, O_RDONLY);
    return file < 0 ? NULL : fdopen(file, mode);
}

int merger_open(const char *name, int flags, ...) {
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC))
        merger_blocked();
    return __open64_2(name, flags);
}

/* Stands in for main when the entry is another function. */
__attribute__((weak)) void merger_entry(void);
int merger_main(void) { return merger_entry(), 0; }
