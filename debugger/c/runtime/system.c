/* Calls into the operating system. */
#include "internal.h"

#include <fcntl.h>

long m_lib_time(ptr out) {
    long now = m_source();
    if (out)
        memcpy(m_writable(out, sizeof now), &now, sizeof now);
    return now;
}

/* Files may be read, but not changed: their names could come from a solver. */

FILE *m_lib_fopen(ptr name, ptr mode) {
    if (*mode != 'r' || strchr(mode, '+'))
        m_blocked();
    return fopen(name, mode);
}

int m_lib_open(ptr name, int flags, ...) {
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC))
        m_blocked();
    return open(name, flags);
}

FILE *m_lib_fopen64(ptr name, ptr mode) { return m_lib_fopen(name, mode); }
int m_lib_open64(ptr name, int flags, ...) { return m_lib_open(name, flags); }

int m_lib_sleep(void) { return 0; }
int m_lib_usleep(void) { return 0; }
