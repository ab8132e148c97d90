/* Makes sockets, and takes them through their states. */
#include "sockets.h"

/* functions: socket
   explored: fails for want of descriptors
   gaps: is of another kind */
/* functions: bind listen accept accept4
   exact: fails in the wrong state
   explored: finds the address in use; has no client yet; meets any client
   impossible: gives EAGAIN while it may wait */
/* functions: connect
   exact: fails for a wrong address or state
   explored: is refused; is in progress, and fails later
   impossible: is in progress while it may wait */
/* functions: getsockname getpeername
   exact: gives back the address that was used
   explored: gives a port that the kernel chose
   gaps: gives an address outside AF_INET */

#define EXHAUSTED (BIT(EMFILE) | BIT(ENFILE) | BIT(ENOBUFS) | BIT(ENOMEM))

static struct socket sockets[MOST_DESCRIPTORS];

struct socket *__merger_socket(int descriptor) {
    if (__merger_is_socket(descriptor))
        return &sockets[descriptor];
    if ((unsigned)descriptor <= 2)
        __merger_beyond("a standard descriptor is used as a socket");
    return FAIL(__merger_is_open(descriptor) ? ENOTSOCK : EBADF, NULL);
}

static int fresh(int family, int type, int flags) {
    int descriptor = __merger_new_descriptor(SOCKET);
    struct socket *made = memset(&sockets[descriptor], 0, sizeof *made);
    made->left = MERGER_STDIN_BYTES, made->family = family, made->type = type;
    made->never_waits = (flags & O_NONBLOCK) != 0, made->closes_on_exec = (flags & O_CLOEXEC) != 0;
    return descriptor;
}

int socket(int family, int flags, int protocol) {
    enum { SOCK_SEQPACKET = 5, TCP = 6, UDP = 17 };
    int type = flags & ~(O_NONBLOCK | O_CLOEXEC);
    int is_internet = (family == AF_INET) | (family == AF_INET6);
    int is_usual = (!protocol) | (is_internet & (protocol == WHEN(type == SOCK_STREAM, TCP, UDP)));
    int is_known = (is_internet | (family == AF_UNIX)) & (type >= SOCK_STREAM) & (type <= SOCK_DGRAM);
    if (!(is_known & is_usual))
        __merger_gap("a socket is of a kind other than TCP, UDP or their local forms");
    if (HAPPENS("socket fails"))
        return FAIL(ONE_OF("socket errno", EACCES, EXHAUSTED | BIT(EAFNOSUPPORT)), -1);
    int is_stream = type == SOCK_STREAM | type == SOCK_SEQPACKET;
    int made = fresh(family, WHEN(is_stream, SOCK_STREAM, SOCK_DGRAM), flags);
    /* A raw socket receives without an address. */
    sockets[made].is_bound = sockets[made].is_raw = !is_stream & !is_known;
    return made;
}

/* Returns an errno, or 0. */
static int check_address(struct socket *socket, const struct endpoint *address, unsigned size) {
    int family = socket->family;
    if (size < WHEN(family == AF_INET, 16, WHEN(family == AF_INET6, 24, 2)))
        return EINVAL;
    if (address->family && address->family != family)
        return family == AF_UNIX ? EINVAL : EAFNOSUPPORT;
    return 0;
}

static void keep(struct endpoint *kept, const void *address, unsigned size) {
    memcpy(kept, address, LESSER(size, sizeof *kept));
}

int connect(int descriptor, const struct endpoint *address, unsigned size) {
    __merger_check_read(address, size);
    NEED_SOCKET(socket);
    int error = check_address(socket, address, size), is_stream = socket->type == SOCK_STREAM;
    if (error)
        return FAIL(error, -1);
    if (!address->family | socket->is_connecting)
        __merger_beyond("connect is used to undo a connection, or to wait for one");
    if (is_stream & (socket->is_connected | socket->is_listening))
        return FAIL(EISCONN, -1);
    keep(&socket->peer, address, size);
    if (is_stream & !socket->never_waits && __merger_is_interrupted(!socket->sends_time_out))
        return socket->is_connecting = socket->is_connected = 1, FAIL(EINTR, -1);
    if (!HAPPENS("connect fails"))
        return socket->is_bound = socket->is_connected = 1, 0;
    if (socket->family == AF_UNIX) {
        set errors = BIT(ENOENT) | BIT(EACCES) | BIT(ENOTDIR) | BIT(ELOOP) | BIT(EPROTOTYPE);
        errors |= WHEN(socket->never_waits | socket->sends_time_out, BIT(EAGAIN), 0);
        return FAIL(ONE_OF("connect errno", ECONNREFUSED, errors), -1);
    }
    set errors = BIT(EACCES) | BIT(EPERM) | BIT(EADDRNOTAVAIL) | BIT(EHOSTUNREACH);
    if (!is_stream)
        return FAIL(ONE_OF("connect errno", ENETUNREACH, errors), -1);
    if (socket->never_waits | socket->sends_time_out && HAPPENS("connect is in progress")) {
        socket->is_bound = socket->is_connecting = socket->is_connected = 1;
        return FAIL(EINPROGRESS, -1);
    }
    return FAIL(ONE_OF("connect errno", ECONNREFUSED, errors | UNREACHED | BIT(ECONNRESET)), -1);
}

int bind(int descriptor, const struct endpoint *address, unsigned size) {
    __merger_check_read(address, size);
    NEED_SOCKET(socket);
    int error = check_address(socket, address, size);
    if (error || socket->is_bound & !socket->is_raw)
        return FAIL(error ? error : EINVAL, -1);
    if (HAPPENS("bind fails")) {
        set errors = socket->family == AF_UNIX ? BIT(ENOENT) | BIT(EROFS) : BIT(EADDRNOTAVAIL);
        return FAIL(ONE_OF("bind errno", EADDRINUSE, errors | BIT(EACCES)), -1);
    }
    keep(&socket->own, address, size), socket->is_bound = 1;
    return 0;
}

int listen(int descriptor, int backlog) {
    NEED_SOCKET(socket);
    if (socket->type != SOCK_STREAM)
        return FAIL(EOPNOTSUPP, -1);
    if (socket->is_connected | (socket->family == AF_UNIX & !socket->is_bound))
        return FAIL(EINVAL, -1);
    if (!socket->is_listening && socket->family != AF_UNIX && HAPPENS("listen fails"))
        return FAIL(EADDRINUSE, -1);
    socket->is_bound = socket->is_listening = 1;
    return 0;
}

void __merger_tell_address(struct socket *socket, struct endpoint *known, void *to, unsigned *size) {
    struct { struct endpoint start; char rest[20]; } address = {{socket->family}};
    if (socket->family != AF_INET)
        __merger_gap("the address of a socket outside AF_INET is asked for");
    else if (known) {
        if (!known->port)
            known->port = htons(__merger_answer("port", 1, 65535, 49152));
        if (!known->host & (socket->is_connected | known != &socket->own))
            known->host = htonl(__merger_answer("address", 1, 0xffffffff, 0x7f000001));
        address.start.port = known->port, address.start.host = known->host;
    }
    unsigned whole = WHEN(socket->family == AF_INET, 16, WHEN(socket->family == AF_INET6, 28, 2));
    memcpy(to, &address, LESSER(*size, whole)), *size = whole;
}

int accept4(int descriptor, void *address, unsigned *size, int flags) {
    NEED_SOCKET(server);
    if (server->type != SOCK_STREAM)
        return FAIL(EOPNOTSUPP, -1);
    if (!server->is_listening | (flags & ~(O_NONBLOCK | O_CLOEXEC)))
        return FAIL(EINVAL, -1);
    if (!server->never_waits && __merger_is_interrupted(!server->receives_time_out))
        return FAIL(EINTR, -1);
    if (HAPPENS("accept fails")) {
        set errors = EXHAUSTED | BIT(ECONNABORTED) | BIT(EPROTO) | BIT(EPERM);
        errors |= WHEN(server->never_waits | server->receives_time_out, BIT(EAGAIN), 0);
        return FAIL(ONE_OF("accept errno", ENOMEM, errors), -1);
    }
    int accepted = fresh(server->family, SOCK_STREAM, flags);
    struct socket *made = &sockets[accepted];
    made->is_bound = made->is_connected = 1, made->own = server->own;
    made->receives_time_out = server->receives_time_out;
    made->sends_time_out = server->sends_time_out, made->switches = server->switches;
    if (address)
        __merger_tell_address(made, &made->peer, address, size);
    return accepted;
}

int accept(int descriptor, void *address, unsigned *size) {
    return accept4(descriptor, address, size, 0);
}

int getsockname(int descriptor, void *address, unsigned *size) {
    NEED_SOCKET(socket);
    __merger_tell_address(socket, socket->is_bound ? &socket->own : NULL, address, size);
    return 0;
}

/* A peer that resets the connection undoes it. */
static int has_peer(struct socket *socket) {
    return socket->is_connected && !(socket->type == SOCK_STREAM && HAPPENS("connection is lost"));
}

int getpeername(int descriptor, void *address, unsigned *size) {
    struct socket *socket = __merger_socket(descriptor);
    if (!socket || !has_peer(socket))
        return socket ? FAIL(ENOTCONN, -1) : -1;
    __merger_tell_address(socket, &socket->peer, address, size);
    return 0;
}

int shutdown(int descriptor, int how) {
    enum { SHUT_RD, SHUT_WR, SHUT_RDWR };
    NEED_SOCKET(socket);
    if ((unsigned)how > SHUT_RDWR)
        return FAIL(EINVAL, -1);
    if (socket->is_listening)
        return socket->is_listening = how == SHUT_WR, 0;
    if (socket->family != AF_UNIX && !has_peer(socket))
        return FAIL(ENOTCONN, -1);
    /* What has arrived can still be read after SHUT_RD. */
    socket->cannot_send |= how != SHUT_RD;
    return 0;
}
