/* Blocks with an alignment. The engine knows of 16 bytes, so a test of more is a gap. */
#include "outside.h"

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
