/* Sockets and their states. No address reaches the kernel. */
#include "channel.h"

#include <netinet/tcp.h>

enum { FIRST_HIDDEN = 256 }; /* the other ends stay clear of the program's numbers */
static struct channel channels[FIRST_HIDDEN];

struct channel *merger_channel(int descriptor) {
    if (__merger_is_socket(descriptor))
        return &channels[descriptor];
    errno = REAL(fcntl)(descriptor, F_GETFD) < 0 ? EBADF : ENOTSOCK;
    return NULL;
}

int merger_waits(int descriptor) { return !(REAL(fcntl)(descriptor, F_GETFL) & O_NONBLOCK); }

int merger_times_out(int descriptor, int option) {
    struct timeval limit = {0};
    REAL(getsockopt)(descriptor, SOL_SOCKET, option, &limit, &(socklen_t){sizeof limit});
    return timerisset(&limit);
}

void merger_end(struct channel *channel) {
    channel->has_ended = 1, REAL(shutdown)(channel->other_end, SHUT_WR);
}

/* Unlike a datagram socket, one for packets cannot be made to send anywhere else. */
static int open_channel(int family, int type, int flags) {
    int descriptor = __merger_new_socket(), ends[2];
    int kind = (type == SOCK_STREAM ? SOCK_STREAM : SOCK_SEQPACKET) | (flags & SOCK_NONBLOCK);
    if (REAL(socketpair)(AF_UNIX, kind, 0, ends))
        merger_blocked();
    struct channel *channel = &channels[descriptor];
    if (channel->other_end)
        REAL(close)(channel->other_end);
    *channel = (struct channel){REAL(fcntl)(ends[1], F_DUPFD, FIRST_HIDDEN), family, type};
    REAL(dup3)(ends[0], descriptor, flags & SOCK_CLOEXEC);
    REAL(close)(ends[0]), REAL(close)(ends[1]);
    return descriptor;
}

int standin_socket(int family, int flags, int protocol) {
    int type = flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    int is_stream = type == SOCK_STREAM || type == SOCK_SEQPACKET;
    int has_ports = family == AF_INET || family == AF_INET6 || family == AF_UNIX;
    if (HAPPENS("socket fails"))
        return FAIL(ONE_OF("socket errno", EACCES, EAFNOSUPPORT, EMFILE, ENFILE, ENOBUFS, ENOMEM));
    int made = open_channel(family, is_stream ? SOCK_STREAM : SOCK_DGRAM, flags);
    channels[made].is_bound = channels[made].is_raw = !is_stream && !(has_ports && type == SOCK_DGRAM);
    return made;
}

/* Returns the channel if the address suits it. */
static struct channel *addressed(int descriptor, const struct sockaddr *address, socklen_t size) {
    merger_touch(address, size);
    struct channel *channel = merger_channel(descriptor);
    if (!channel)
        return NULL;
    int family = channel->family;
    if (size < (family == AF_INET ? sizeof channel->own : family == AF_INET6 ? 24 : 2))
        return errno = EINVAL, NULL;
    if (address->sa_family != AF_UNSPEC && address->sa_family != family)
        return errno = family == AF_UNIX ? EINVAL : EAFNOSUPPORT, NULL;
    return channel;
}

static int connect_errno(struct channel *channel, int may_give_up) {
    const char *source = "connect errno";
    if (channel->family == AF_UNIX)
        return ONE_OF(source, ECONNREFUSED, EACCES, ELOOP, ENOENT, ENOTDIR, EPROTOTYPE,
                      may_give_up * EAGAIN);
    if (channel->type == SOCK_DGRAM)
        return ONE_OF(source, ENETUNREACH, EACCES, EADDRNOTAVAIL, EHOSTUNREACH, EPERM);
    if (may_give_up && HAPPENS("connect is in progress"))
        return channel->is_bound = channel->is_connected = channel->is_connecting = 1, EINPROGRESS;
    return ONE_OF(source, ECONNREFUSED, EACCES, EADDRNOTAVAIL, ECONNRESET, EHOSTUNREACH,
                  ENETUNREACH, EPERM, ETIMEDOUT);
}

int standin_connect(int descriptor, const struct sockaddr *address, socklen_t size) {
    struct channel *channel = addressed(descriptor, address, size);
    if (!channel)
        return -1;
    int is_stream = channel->type == SOCK_STREAM, waits = merger_waits(descriptor);
    int times_out = merger_times_out(descriptor, SO_SNDTIMEO);
    if (is_stream && (channel->is_connected || channel->is_listening))
        return FAIL(EISCONN);
    if (channel->family == AF_INET)
        REAL(memcpy)(&channel->peer, address, sizeof channel->peer);
    if (is_stream && waits && merger_is_interrupted(!times_out))
        return channel->is_connected = channel->is_connecting = 1, FAIL(EINTR);
    if (HAPPENS("connect fails"))
        return FAIL(connect_errno(channel, !waits || times_out));
    channel->is_bound = channel->is_connected = 1;
    return 0;
}

int standin_bind(int descriptor, const struct sockaddr *address, socklen_t size) {
    struct channel *channel = addressed(descriptor, address, size);
    if (!channel || (channel->is_bound && !channel->is_raw))
        return channel ? FAIL(EINVAL) : -1;
    if (HAPPENS("bind fails"))
        return FAIL(channel->family == AF_UNIX
                        ? ONE_OF("bind errno", EADDRINUSE, EACCES, ENOENT, EROFS)
                        : ONE_OF("bind errno", EADDRINUSE, EACCES, EADDRNOTAVAIL));
    if (channel->family == AF_INET)
        REAL(memcpy)(&channel->own, address, sizeof channel->own);
    channel->is_bound = 1;
    return 0;
}

int standin_listen(int descriptor, int backlog) {
    struct channel *channel = merger_channel(descriptor);
    if (!channel || channel->type != SOCK_STREAM)
        return channel ? FAIL(EOPNOTSUPP) : -1;
    int is_local = channel->family == AF_UNIX;
    if (channel->is_connected || (is_local && !channel->is_bound))
        return FAIL(EINVAL);
    if (!channel->is_listening && !is_local && HAPPENS("listen fails"))
        return FAIL(EADDRINUSE);
    channel->is_bound = channel->is_listening = 1;
    return 0;
}

void merger_tell_address(struct channel *channel, struct sockaddr_in *known, void *to,
                         socklen_t *size) {
    union { struct sockaddr_in6 largest; struct sockaddr_in in; } address = {{channel->family}};
    if (channel->family == AF_INET && known) {
        if (!known->sin_port)
            known->sin_port = __builtin_bswap16(merger_between("port", 1, 65535, 49152));
        if (!known->sin_addr.s_addr && (channel->is_connected || known != &channel->own))
            known->sin_addr.s_addr =
                __builtin_bswap32(merger_between("address", 1, UINT_MAX, INADDR_LOOPBACK));
        address.in.sin_port = known->sin_port, address.in.sin_addr = known->sin_addr;
    }
    socklen_t whole = channel->family == AF_INET    ? sizeof address.in
                      : channel->family == AF_INET6 ? sizeof address.largest
                                                    : sizeof(sa_family_t);
    REAL(memcpy)(to, &address, *size < whole ? *size : whole), *size = whole;
}

static void inherit_options(int from, int to) {
    static const int inherited[] = {SO_RCVTIMEO, SO_SNDTIMEO, SO_REUSEADDR, SO_BROADCAST, SO_KEEPALIVE};
    for (size_t i = 0; i < sizeof inherited / sizeof *inherited; i++) {
        struct timeval value;
        socklen_t size = sizeof value;
        REAL(getsockopt)(from, SOL_SOCKET, inherited[i], &value, &size);
        REAL(setsockopt)(to, SOL_SOCKET, inherited[i], &value, size);
    }
}

int standin_accept4(int descriptor, void *address, socklen_t *size, int flags) {
    struct channel *server = merger_channel(descriptor);
    if (!server || server->type != SOCK_STREAM)
        return server ? FAIL(EOPNOTSUPP) : -1;
    if (!server->is_listening || flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC))
        return FAIL(EINVAL);
    int waits = merger_waits(descriptor), times_out = merger_times_out(descriptor, SO_RCVTIMEO);
    if (waits && merger_is_interrupted(!times_out))
        return FAIL(EINTR);
    if (HAPPENS("accept fails"))
        return FAIL(ONE_OF("accept errno", ENOMEM, ECONNABORTED, EMFILE, ENFILE, ENOBUFS, EPERM,
                           EPROTO, (!waits || times_out) * EAGAIN));
    int accepted = open_channel(server->family, SOCK_STREAM, flags);
    struct channel *channel = &channels[accepted];
    channel->is_bound = channel->is_connected = 1, channel->own = server->own;
    inherit_options(descriptor, accepted);
    if (address)
        merger_tell_address(channel, &channel->peer, address, size);
    return accepted;
}

int standin_accept(int descriptor, void *address, socklen_t *size) {
    return standin_accept4(descriptor, address, size, 0);
}

int standin_getsockname(int descriptor, void *address, socklen_t *size) {
    struct channel *channel = merger_channel(descriptor);
    if (channel)
        merger_tell_address(channel, channel->is_bound ? &channel->own : NULL, address, size);
    return channel ? 0 : -1;
}

static int is_alone(struct channel *channel) {
    return !channel->is_connected || (channel->type == SOCK_STREAM && HAPPENS("connection is lost"));
}

int standin_getpeername(int descriptor, void *address, socklen_t *size) {
    struct channel *channel = merger_channel(descriptor);
    if (!channel || is_alone(channel))
        return channel ? FAIL(ENOTCONN) : -1;
    return merger_tell_address(channel, &channel->peer, address, size), 0;
}

/* TCP still delivers after SHUT_RD, which the pair would not. */
int standin_shutdown(int descriptor, int how) {
    struct channel *channel = merger_channel(descriptor);
    if (!channel || (unsigned)how > SHUT_RDWR)
        return REAL(shutdown)(descriptor, how);
    if (channel->is_listening)
        return channel->is_listening = how == SHUT_WR, 0;
    if (channel->family != AF_UNIX && is_alone(channel))
        return FAIL(ENOTCONN);
    return how == SHUT_RD ? 0 : (channel->cannot_send = 1, REAL(shutdown)(descriptor, SHUT_WR));
}

/* The pair has no protocol below it, and no port to share. */
int standin_setsockopt(int descriptor, int level, int option, const void *value, socklen_t size) {
    merger_touch(value, size);
    if (__merger_is_socket(descriptor) && (level != SOL_SOCKET || option == SO_REUSEPORT))
        return size < sizeof(int) && level != IPPROTO_IP ? FAIL(EINVAL) : 0;
    return REAL(setsockopt)(descriptor, level, option, value, size);
}

static int pending_errno(struct channel *channel) {
    int error = !channel->is_connected ? 0
                                       : ONE_OF("SO_ERROR", 0, ECONNREFUSED, ECONNRESET,
                                                EHOSTUNREACH, ENETUNREACH, EPIPE, ETIMEDOUT);
    if (error && channel->type == SOCK_STREAM)
        merger_end(channel), channel->cannot_send = 1;
    return error;
}

int standin_getsockopt(int descriptor, int level, int option, void *value, socklen_t *size) {
    struct channel *channel = merger_channel(descriptor);
    if (!channel)
        return -1;
    int answer = 0;
    switch (level == SOL_SOCKET ? option : 0) {
    case 0: break;
    case SO_TYPE: answer = channel->type; break;
    case SO_DOMAIN: answer = channel->family; break;
    case SO_ACCEPTCONN: answer = channel->is_listening; break;
    case SO_ERROR: answer = pending_errno(channel); break;
    default: merger_touch(value, *size > 0); return REAL(getsockopt)(descriptor, level, option, value, size);
    }
    *size = *size < sizeof answer ? *size : sizeof answer;
    return REAL(memcpy)(value, &answer, *size), 0;
}

/* Other commands could lock a file, or direct signals at a process. */
int standin_fcntl(int descriptor, int command, long flags) {
    if (command < F_GETFD || command > F_SETFL)
        merger_blocked();
    return REAL(fcntl)(descriptor, command, flags);
}
