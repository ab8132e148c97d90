/* A socket holds a real descriptor on /dev/null, only so that the numbers come out right. */
#include "support.h"

ssize_t standin_recv(int socket, void *to, size_t most, int flags);
ssize_t standin_send(int socket, const void *bytes, size_t count, int flags);

enum { MOST_DESCRIPTORS = 64 };
static char is_socket[MOST_DESCRIPTORS];

int __merger_new_socket(void) {
    int descriptor = REAL(open)("/dev/null", O_RDWR);
    if ((unsigned)descriptor >= MOST_DESCRIPTORS)
        merger_blocked();
    is_socket[descriptor] = 1;
    return descriptor;
}

int __merger_is_socket(int descriptor) {
    return (unsigned)descriptor < MOST_DESCRIPTORS && is_socket[descriptor];
}

int __merger_is_open(int descriptor) { return REAL(fcntl)(descriptor, F_GETFD) >= 0; }

/* stderr must stay open for the sanitizers. */
int standin_close(int descriptor) {
    if (__merger_is_socket(descriptor))
        is_socket[descriptor] = 0;
    return (unsigned)descriptor < 3 ? 0 : REAL(close)(descriptor);
}

ssize_t standin_read(int descriptor, void *to, size_t most) {
    return __merger_is_socket(descriptor) ? standin_recv(descriptor, to, most, 0)
                                          : REAL(read)(descriptor, to, most);
}

ssize_t standin_write(int descriptor, const void *bytes, size_t count) {
    return __merger_is_socket(descriptor) ? standin_send(descriptor, bytes, count, 0)
                                          : REAL(write)(descriptor, bytes, count);
}
