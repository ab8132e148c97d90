/* A socket is connected to nothing: what it receives is input, and what it sends is dropped.
   The unmodified program gets this file too. */
#include "system.h"

int __merger_new_socket(void);
int __merger_is_socket(int descriptor);
int __merger_is_open(int descriptor);
/* Stores up to `most` fresh bytes and returns their number, or returns -1. */
long __merger_receive(void *to, size_t most);

enum { MSG_DONTWAIT = 0x40, MSG_WAITALL = 0x100, MSG_NOSIGNAL = 0x4000 };
enum { EAGAIN = 11, EADDRINUSE = 98, ECONNREFUSED = 111 };

static size_t left[MOST_DESCRIPTORS];
static int statuses[MOST_DESCRIPTORS];

static int check(int socket) {
    return __merger_is_socket(socket) ? 0 : FAIL(__merger_is_open(socket) ? ENOTSOCK : EBADF, -1);
}

static int fresh(void) {
    int socket = __merger_new_socket();
    left[socket] = MERGER_STDIN_BYTES, statuses[socket] = 0;
    return socket;
}

/* Both ends of every connection are 127.0.0.1, port 49152. */
static int tell_address(void *address, unsigned *size) {
    static const unsigned char local[16] = {2, 0, 0xc0, 0, 127, 0, 0, 1};
    if (address)
        memcpy(address, local, LESSER(*size, sizeof local)), *size = sizeof local;
    return 0;
}

int socket(int family, int type, int protocol) {
    return FAILS("socket") ? FAIL(EACCES, -1) : fresh();
}

int connect(int socket, const void *address, unsigned size) {
    __merger_check_read(address, size);
    return check(socket) ? -1 : FAILS("connect") ? FAIL(ECONNREFUSED, -1) : 0;
}

int bind(int socket, const void *address, unsigned size) {
    __merger_check_read(address, size);
    return check(socket) ? -1 : FAILS("bind") ? FAIL(EADDRINUSE, -1) : 0;
}

int listen(int socket, int backlog) {
    return check(socket) ? -1 : FAILS("listen") ? FAIL(EADDRINUSE, -1) : 0;
}

int accept(int socket, void *address, unsigned *size) {
    if (check(socket))
        return -1;
    return FAILS("accept") ? FAIL(ENOMEM, -1) : (tell_address(address, size), fresh());
}

int accept4(int socket, void *address, unsigned *size, int flags) {
    return accept(socket, address, size);
}

int getsockname(int socket, void *address, unsigned *size) {
    return check(socket) ? -1 : tell_address(address, size);
}

int getpeername(int socket, void *address, unsigned *size) {
    return getsockname(socket, address, size);
}

int setsockopt(int socket, int level, int option, const void *value, unsigned size) {
    __merger_check_read(value, size);
    return check(socket);
}

int getsockopt(int socket, int level, int option, void *value, unsigned *size) {
    return check(socket) ? -1 : (memset(value, 0, *size), 0);
}

int shutdown(int socket, int how) { return check(socket); }

int fcntl(int socket, int command, ...) {
    enum { F_SETFD = 2, F_GETFL, F_SETFL, O_RDWR = 2, O_NONBLOCK = 04000 };
    if (!__merger_is_socket(socket) || command < F_SETFD || command > F_SETFL)
        __merger_beyond("fcntl is used for something other than a socket's flags");
    if (command == F_SETFL) {
        __builtin_va_list rest;
        __builtin_va_start(rest, command);
        statuses[socket] = __builtin_va_arg(rest, int) & O_NONBLOCK;
        __builtin_va_end(rest);
    }
    return command == F_GETFL ? O_RDWR | statuses[socket] : 0;
}

ssize_t recv(int socket, void *to, size_t most, int flags) {
    if (flags & ~(MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL))
        __merger_beyond("recv is called with flags that its model does not cover");
    if (check(socket))
        return -1;
    size_t before = left[socket];
    long count = __merger_receive(to, LESSER(most, before));
    size_t taken = (size_t)__merger_choose(count < 0, 0, count);
    left[socket] = (size_t)__merger_choose((count == 0) & (most != 0), 0, (long)(before - taken));
    long error = __merger_choose(statuses[socket] | (flags & MSG_DONTWAIT), EAGAIN, ECONNRESET);
    errno = (int)__merger_choose(count < 0, error, errno);
    return count;
}

ssize_t recvfrom(int socket, void *to, size_t most, int flags, void *address, unsigned *size) {
    tell_address(address, size);
    return recv(socket, to, most, flags);
}

ssize_t send(int socket, const void *bytes, size_t count, int flags) {
    __merger_check_read(bytes, count);
    return check(socket) ? -1 : (ssize_t)count;
}

ssize_t sendto(int socket, const void *bytes, size_t count, int flags, const void *to,
               unsigned size) {
    __merger_check_read(to, to ? size : 0);
    return send(socket, bytes, count, flags);
}
