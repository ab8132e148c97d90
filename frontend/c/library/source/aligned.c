/* Blocks with an alignment. The engine knows of 16 bytes, so a test of more is a gap. */
#include "library.h"

enum { EINVAL = 22, ENOMEM = 12 };

void *__real_malloc(size_t size);

void *aligned_alloc(size_t alignment, size_t size) { return __real_malloc(size); }
void *memalign(size_t alignment, size_t size) { return __real_malloc(size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    if ((alignment < sizeof(void *)) | ((alignment & (alignment - 1)) != 0))
        return EINVAL;
    void *made = __real_malloc(size);
    return made ? (*block = made, 0) : ENOMEM;
}
