/* Arrays, and blocks with an alignment. The engine knows of 16 bytes: a test of more is a gap. */
#include "library.h"

/* functions: aligned_alloc memalign posix_memalign
   exact: refuses a vast size or a wrong alignment
   on request: runs out of memory
   gaps: is given an alignment that is no power of two */

static int is_power_of_two(size_t number) { return (number != 0) & !(number & (number - 1)); }

static void *aligned(size_t alignment, size_t size) {
    if (alignment > 1 << 30)
        __merger_gap("an alignment can be larger than 1 GiB");
    return FAILS("memalign") ? NULL : __real_malloc(size);
}

void *memalign(size_t alignment, size_t size) {
    void *made = aligned(alignment, size);
    errno = (int)WHEN(!made, ENOMEM, errno);
    return made;
}

void *aligned_alloc(size_t alignment, size_t size) {
    if (!is_power_of_two(alignment))
        __merger_gap("aligned_alloc may refuse an alignment that is no power of two");
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    if ((alignment < sizeof(void *)) | !is_power_of_two(alignment))
        return EINVAL;
    void *made = aligned(alignment, size);
    return made ? (*block = made, 0) : ENOMEM;
}

void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    int overflows = __builtin_mul_overflow(count, size, &total);
    void *moved = overflows ? NULL : realloc(block, total);
    errno = __merger_choose(!moved & (overflows | (total != 0)), ENOMEM, errno);
    return moved;
}
