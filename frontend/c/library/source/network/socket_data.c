/* Receiving and sending. */
#include "sockets.h"

/* functions: recv recvfrom
   exact: fails without a connection
   explored: gives fewer bytes; finds the connection reset; times out; gives an empty datagram,
     and then more
   gaps: peeks
   impossible: gives bytes after the end; gives EAGAIN while it may wait */
/* functions: send sendto shutdown
   exact: fails without a peer
   explored: takes fewer bytes; finds the connection reset
   gaps: ends the program by SIGPIPE
   impossible: takes a part of a datagram */

/* Stores up to `most` fresh bytes and returns their number, or returns -1. */
long __merger_receive(void *to, size_t most);

enum { MSG_DONTWAIT = 0x40, MSG_WAITALL = 0x100, MSG_NOSIGNAL = 0x4000, MSG_MORE = 0x8000 };
enum { LARGEST_DATAGRAM = 65507 };

static int receive_error(struct socket *socket, int may_give_up) {
    int is_stream = socket->type == SOCK_STREAM;
    int lasting = is_stream ? ECONNRESET : socket->is_connected ? ECONNREFUSED : ENOMEM;
    set errors = BIT(lasting);
    if (socket->is_connected & socket->family != AF_UNIX)
        errors |= socket->is_connecting | !is_stream ? UNREACHED : UNREACHED & ~BIT(ECONNREFUSED);
    int error = ONE_OF("recv errno", WHEN(may_give_up, EAGAIN, lasting), errors);
    socket->has_ended = is_stream & error != EAGAIN;
    socket->cannot_send |= socket->has_ended;
    return error;
}

ssize_t recv(int descriptor, void *to, size_t most, int flags) {
    if (flags & ~(MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL))
        __merger_beyond("recv is called with flags that its model does not cover");
    NEED_SOCKET(socket);
    int is_stream = socket->type == SOCK_STREAM;
    int waits = !socket->never_waits & !(flags & MSG_DONTWAIT);
    int may_give_up = !waits | socket->receives_time_out;
    if (is_stream & !socket->is_connected)
        return FAIL(socket->family == AF_UNIX ? EINVAL : ENOTCONN, -1);
    if (socket->has_ended)
        return __merger_receive(to, 0), 0;
    if (waits && __merger_is_interrupted(!may_give_up))
        return FAIL(EINTR, -1);
    if (!socket->is_bound & !may_give_up)
        __merger_beyond("recv waits for ever on a socket that has no address");

    size_t before = socket->left;
    long count = __merger_receive(to, WHEN(socket->is_bound, LESSER(most, before), 0));
    if (count < 0 | !socket->is_bound)
        return FAIL(socket->is_bound ? receive_error(socket, may_give_up) : EAGAIN, -1);
    int is_short = (flags & MSG_WAITALL) != 0 & !may_give_up & (size_t)count < most;
    socket->has_ended = is_stream & count == 0 & most != 0;
    socket->left = WHEN(is_stream & is_short, 0, before - (size_t)count);
    return count;
}

ssize_t recvfrom(int descriptor, void *to, size_t most, int flags, void *address, unsigned *size) {
    ssize_t count = recv(descriptor, to, most, flags);
    if (count < 0 || !address)
        return count;
    struct socket *socket = __merger_socket(descriptor);
    struct endpoint anyone = {0};
    if (socket->type == SOCK_STREAM)
        *size = 0;
    else
        __merger_tell_address(socket, socket->is_connected ? &socket->peer : &anyone, address, size);
    return count;
}

static ssize_t send_datagram(struct socket *socket, size_t count, int has_address, int may_give_up) {
    if (!has_address & !socket->is_connected)
        return FAIL(socket->family == AF_UNIX ? ENOTCONN : EDESTADDRREQ, -1);
    if (count > LARGEST_DATAGRAM) {
        if (socket->family != AF_INET)
            __merger_beyond("a datagram outside AF_INET is larger than 65,507 bytes");
        return FAIL(EMSGSIZE, -1);
    }
    if (socket->cannot_send)
        return FAIL(EPIPE, -1);
    socket->is_bound = socket->has_sent = 1;
    if (!HAPPENS("send fails"))
        return (ssize_t)count;
    set errors = BIT(ECONNREFUSED) | BIT(EHOSTUNREACH) | BIT(ENETUNREACH) | BIT(EACCES) | BIT(EPERM);
    errors |= WHEN(may_give_up, BIT(EAGAIN), 0) | WHEN(socket->family == AF_UNIX, BIT(ENOENT), 0);
    return FAIL(ONE_OF("send errno", ENOBUFS, errors), -1);
}

/* A send that may wait stops short only for a signal or a broken connection. One signal is tried,
   since it could be a stop and need no handler. */
static ssize_t send_some(struct socket *socket, size_t count, int may_give_up) {
    size_t taken = __merger_answer("send count", 1, count, count);
    if (!may_give_up) {
        socket->cannot_send = socket->has_sent_part & taken < count;
        socket->has_sent_part |= taken < count;
    }
    return (ssize_t)taken;
}

ssize_t sendto(int descriptor, const void *bytes, size_t count, int flags, const void *to,
               unsigned size) {
    __merger_check_set(bytes, count), __merger_check_read(to, to ? size : 0);
    if (flags & ~(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE))
        __merger_gap("send is called with flags that its model does not cover");
    NEED_SOCKET(socket);
    int waits = !socket->never_waits & !(flags & MSG_DONTWAIT);
    int may_give_up = !waits | socket->sends_time_out;
    if (socket->type == SOCK_DGRAM)
        return send_datagram(socket, count, to != NULL, may_give_up);
    if (socket->family == AF_UNIX & !socket->is_connected)
        return FAIL(ENOTCONN, -1);

    int error = EPIPE;
    if (socket->is_connected & !socket->cannot_send) {
        if (waits && __merger_is_interrupted(!may_give_up))
            return FAIL(EINTR, -1);
        socket->has_sent = 1;
        if (!HAPPENS("send fails"))
            return send_some(socket, count, may_give_up);
        set errors = BIT(EPIPE) | WHEN(may_give_up, BIT(EAGAIN), 0);
        errors |= socket->is_connecting ? UNREACHED : UNREACHED & ~BIT(ECONNREFUSED);
        error = ONE_OF("send errno", ECONNRESET, errors);
        socket->cannot_send = error != EAGAIN;
    }
    if (!(flags & MSG_NOSIGNAL) && error == EPIPE)
        __merger_raise_sigpipe();
    return FAIL(error, -1);
}

ssize_t send(int descriptor, const void *bytes, size_t count, int flags) {
    return sendto(descriptor, bytes, count, flags, NULL, 0);
}
