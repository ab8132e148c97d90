/* Numbers the descriptors as the kernel does. */
#include "files.h"

extern void *stdout, *stderr;
size_t __real_fwrite(const void *items, size_t size, size_t count, void *stream);

static unsigned char kinds[MOST_DESCRIPTORS] = {STANDARD, STANDARD, STANDARD};

int __merger_new_descriptor(enum kind kind) {
    for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (kinds[descriptor] == UNUSED)
            return kinds[descriptor] = (unsigned char)kind, descriptor;
    __merger_beyond("more than 64 descriptors are open");
}

enum kind __merger_kind_of(int descriptor) {
    return (unsigned)descriptor < MOST_DESCRIPTORS ? kinds[descriptor] : UNUSED;
}

int __merger_new_socket(void) { return __merger_new_descriptor(SOCKET); }
int __merger_is_socket(int descriptor) { return __merger_kind_of(descriptor) == SOCKET; }
int __merger_is_open(int descriptor) { return __merger_kind_of(descriptor) != UNUSED; }

/* The standard descriptors stay open. */
int close(int descriptor) {
    if (!__merger_is_open(descriptor))
        return FAIL(EBADF, -1);
    if (descriptor > 2)
        kinds[descriptor] = UNUSED;
    return 0;
}

ssize_t __merger_write_standard(int descriptor, const void *bytes, size_t count) {
    if (descriptor != 1 && descriptor != 2)
        return FAIL(EBADF, -1);
    __real_fwrite(bytes, 1, count, descriptor == 1 ? stdout : stderr);
    return (ssize_t)count;
}

/* For a program that opens nothing. */
ssize_t write(int descriptor, const void *bytes, size_t count) {
    return __merger_write_standard(descriptor, bytes, count);
}
