/* Numbers the descriptors as the kernel does. */
#include "files.h"

int __real_fclose(void *stream);

static unsigned char kinds[MOST_DESCRIPTORS] = {STANDARD, STANDARD, STANDARD};

/* The sanitizers need descriptor 2 for their reports. */
int __merger_new_descriptor(enum kind kind) {
    int descriptor = 0;
    while (descriptor < MOST_DESCRIPTORS && kinds[descriptor] != UNUSED)
        descriptor++;
    if (descriptor == MOST_DESCRIPTORS)
        __merger_beyond("more than 64 descriptors are open");
    if (descriptor == 2)
        __merger_beyond("something is opened in the place of stderr");
    return kinds[descriptor] = (unsigned char)kind, descriptor;
}

enum kind __merger_kind_of(int descriptor) {
    return (unsigned)descriptor < MOST_DESCRIPTORS ? kinds[descriptor] : UNUSED;
}

int __merger_is_socket(int descriptor) { return __merger_kind_of(descriptor) == SOCKET; }
int __merger_is_open(int descriptor) { return __merger_kind_of(descriptor) != UNUSED; }

int __merger_release(int descriptor) {
    if (!__merger_is_open(descriptor))
        return FAIL(EBADF, -1);
    if (descriptor == 0)
        __real_fclose(stdin);
    kinds[descriptor] = UNUSED;
    return 0;
}

int close(int descriptor) { return __merger_count("close"), __merger_release(descriptor); }

/* The summary deals with a stream that is none of the three. */
int __merger_close_standard(void *stream) {
    int result = __real_fclose(stream);
    if (stream == stdin || stream == stdout || stream == stderr)
        return __merger_release((stream == stdout) + 2 * (stream == stderr));
    return result;
}

int fclose(void *stream) { return __merger_close_standard(stream); }
