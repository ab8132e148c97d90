/* when: __errno_location */
/* An allocation that is too large sets errno. */
#include "system.h"

void *__real_realloc(void *block, size_t size);

#define NOTED(call, asked)                                            \
    void *made = call;                                                \
    errno = (int)__merger_choose(!made & (asked), ENOMEM, errno);     \
    return made

void *malloc(size_t size) { NOTED(__real_malloc(size), 1); }
void *calloc(size_t count, size_t size) { NOTED(__real_calloc(count, size), 1); }
void *realloc(void *block, size_t size) { NOTED(__real_realloc(block, size), size != 0); }
