/* when: __errno_location MERGER_FAIL_ALLOCATIONS */
/* An allocation sets errno if it is too large, or is made to fail. */
#include "library.h"

/* functions: malloc calloc realloc reallocarray free alloca
   internal: __errno_location
   exact: refuses a vast size, and frees for a size of zero
   on request: runs out of memory */

#define NOTED(call, asked)                             \
    void *made = call;                                 \
    errno = (int)WHEN(!made & (asked), ENOMEM, errno); \
    return made

void *malloc(size_t size) { NOTED(FAILS("malloc") ? NULL : __real_malloc(size), 1); }

void *calloc(size_t count, size_t size) {
    NOTED(FAILS("calloc") ? NULL : __real_calloc(count, size), 1);
}

/* A size of zero frees the block, which cannot fail. */
void *realloc(void *block, size_t size) {
    if (MERGER_FAIL_ALLOCATIONS && block && !size)
        return __real_realloc(block, 0);
    NOTED(FAILS("realloc") ? NULL : __real_realloc(block, size), MERGER_FAIL_ALLOCATIONS | !!size);
}
