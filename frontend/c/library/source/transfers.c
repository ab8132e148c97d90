/* when: socket open open64 creat creat64 fopen fopen64 tmpfile tmpfile64 */
/* Sends read and write to the kind of descriptor that they name. */
#include "files.h"

ssize_t __real_read(int descriptor, void *to, size_t most);
ssize_t __merger_write_standard(int descriptor, const void *bytes, size_t count);
ssize_t recv(int socket, void *to, size_t most, int flags);
ssize_t send(int socket, const void *bytes, size_t count, int flags);

ssize_t read(int descriptor, void *to, size_t most) {
    enum kind kind = __merger_kind_of(descriptor);
    if (descriptor == 0)
        return __real_read(0, to, most);
    if (kind == SOCKET)
        return recv(descriptor, to, most, 0);
    if (kind != REGULAR || !CAN_READ(__merger_opening(descriptor)->flags))
        return FAIL(EBADF, -1);
    return (ssize_t)__merger_read_file(__merger_opening(descriptor), to, most);
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
    enum kind kind = __merger_kind_of(descriptor);
    if (kind == SOCKET)
        return send(descriptor, bytes, count, 0);
    if (kind != REGULAR)
        return __merger_write_standard(descriptor, bytes, count);
    if (!CAN_WRITE(__merger_opening(descriptor)->flags))
        return FAIL(EBADF, -1);
    __merger_write_file(__merger_opening(descriptor), bytes, count);
    return (ssize_t)count;
}
