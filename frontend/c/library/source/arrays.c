/* reallocarray. */
#include "library.h"

void *realloc(void *block, size_t size);

enum { ENOMEM = 12 };

void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return realloc(block, total);
    errno = ENOMEM;
    return NULL;
}
