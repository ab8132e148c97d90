/* reallocarray. */
#include "library.h"

void *realloc(void *block, size_t size);

enum { ENOMEM = 12 };

void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    int overflows = __builtin_mul_overflow(count, size, &total);
    void *moved = overflows ? NULL : realloc(block, total);
    errno = __merger_choose(!moved & (overflows | (total != 0)), ENOMEM, errno);
    return moved;
}
