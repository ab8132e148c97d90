/* Who the process is, and where its standard descriptors lead. */
#include "support.h"

#include <malloc.h>

#define ONCE(source, least, most) \
    static long given = -1;       \
    return given < 0 ? given = merger_between(source, least, most, least) : given

enum { LAST_PID = 1 << 22 };

pid_t standin_getpid(void) { ONCE("getpid", 1, LAST_PID); }
uid_t standin_getuid(void) { ONCE("getuid", 0, UINT_MAX - 1); }
uid_t standin_geteuid(void) { ONCE("geteuid", 0, UINT_MAX - 1); }

pid_t standin_getppid(void) {
    static pid_t parent;
    return parent = merger_between("getppid", 0, LAST_PID, parent);
}

int standin_isatty(int descriptor) {
    static int answers[] = {-1, -1, -1};
    if ((unsigned)descriptor > 2 || REAL(fcntl)(descriptor, F_GETFD) < 0)
        return merger_is_terminal(descriptor) || REAL(isatty)(descriptor);
    if (answers[descriptor] < 0)
        answers[descriptor] = HAPPENS("isatty");
    return answers[descriptor] ? 1 : (errno = ENOTTY, 0);
}

static int is_privileged(void) { ONCE("program is privileged", 0, 1); }
char *standin_secure_getenv(const char *name) { return is_privileged() ? NULL : REAL(getenv)(name); }

/* AddressSanitizer's own refuses a size that is no multiple of the alignment. glibc's does not. */
void *standin_memalign(size_t alignment, size_t size);
void *standin_aligned_alloc(size_t alignment, size_t size) { return standin_memalign(alignment, size); }

void *standin_memalign(size_t alignment, size_t size) {
    return RUNS_OUT("memalign") ? NULL : REAL(memalign)(alignment, size);
}

int standin_posix_memalign(void **block, size_t alignment, size_t size) {
    int error = errno, is_valid = alignment >= sizeof *block && !(alignment & (alignment - 1));
    int result = is_valid && RUNS_OUT("memalign") ? ENOMEM : REAL(posix_memalign)(block, alignment, size);
    return errno = error, result;
}
