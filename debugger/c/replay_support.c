/* Linked into the unmodified program to feed it a witness. A linker script gives these functions
   the names of the sources of input and of the calls that must not run. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

FILE *__real_fopen(const char *name, const char *mode);
int __real_open(const char *name, int flags, ...);

unsigned long merger_value(void) {
    static int values = -1;
    unsigned long value = 0;
    if (values < 0)
        values = __real_open("../witness.values", O_RDONLY);
    return read(values, &value, sizeof value) == sizeof value ? value : 0;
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

FILE *__wrap_fopen(const char *name, const char *mode) {
    for (const char *letter = mode; *letter; letter++)
        if (*letter == '+' || *mode != 'r')
            merger_blocked();
    return __real_fopen(name, mode);
}

int __wrap_open(const char *name, int flags, ...) {
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC))
        merger_blocked();
    return __real_open(name, flags);
}

/* Stands in for main when the entry is another function. */
__attribute__((weak)) void merger_entry(void);
int merger_main(void) { return merger_entry(), 0; }
