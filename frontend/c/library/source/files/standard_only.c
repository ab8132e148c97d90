/* For a program that opens nothing. file_transfers.c, socket_transfers.c and streams.c take the
   place of these. */
#include "files.h"

/* A function without a model may have opened it. */
ssize_t __merger_read_opened(int descriptor, void *to, size_t most, long number) {
    if (descriptor > 0)
        return __real_read(descriptor, to, most);
    return FAIL(EBADF, -1);
}

ssize_t __merger_write_opened(int descriptor, const void *bytes, size_t count) {
    return FAIL(EBADF, -1);
}

ssize_t __merger_read_socket(int socket, void *to, size_t most) { return -1; }
ssize_t __merger_write_socket(int socket, const void *bytes, size_t count) { return -1; }
long __merger_errors_of_opened(int descriptor) { return 0; }
int __merger_may_wait(int descriptor) { return 0; }
int __merger_is_terminal(int descriptor) { return 0; }
int __merger_reaches_file(void *stream, enum output call) { return 0; }
void __merger_fail_stream(void *stream, int error) {}

void __merger_set_buffering(void *stream, int mode, int has_own_buffer) {
    __real_setvbuf(stream, NULL, mode, 0);
}
