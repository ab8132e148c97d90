/* A socket's options and flags. */
#include "sockets.h"

/* functions: setsockopt getsockopt fcntl
   exact: gives back what was set
   gaps: concerns another option */

enum { IP, SOL_SOCKET, TCP = 6, IPV6 = 41 };
enum { SO_REUSEADDR = 2, SO_TYPE, SO_ERROR, SO_BROADCAST = 6, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE };
enum { SO_LINGER = 13, SO_REUSEPORT = 15, SO_RCVTIMEO = 20, SO_SNDTIMEO, SO_ACCEPTCONN = 30 };
enum { SO_DOMAIN = 39, TCP_NODELAY = 1, IPV6_V6ONLY = 26 };

/* Its bit in `switches`, for an option that is on or off. */
static int switch_of(int option) {
    return (option == SO_REUSEADDR) | (option == SO_BROADCAST) << 1 | (option == SO_KEEPALIVE) << 2;
}

static int set_timeout(unsigned char *times_out, const struct moment *time, unsigned size) {
    if (size < sizeof *time || (size_t)time->part > 999999)
        return FAIL(size < sizeof *time ? EINVAL : EDOM, -1);
    *times_out = (time->seconds | time->part) != 0;
    return 0;
}

/* Whether the option only makes one of the explored outcomes likelier than another. */
static int is_tuning(struct socket *socket, int level, int option) {
    if (level == TCP)
        return option == TCP_NODELAY & socket->type == SOCK_STREAM & socket->family != AF_UNIX;
    if (level == IPV6)
        return option == IPV6_V6ONLY & socket->family == AF_INET6 & !socket->is_bound;
    int is_size = option == SO_SNDBUF | option == SO_RCVBUF;
    int shares_port = option == SO_REUSEPORT & socket->family != AF_UNIX;
    return level == SOL_SOCKET & (is_size | shares_port | option == SO_LINGER);
}

int setsockopt(int descriptor, int level, int option, const void *value, unsigned size) {
    __merger_check_read(value, size);
    NEED_SOCKET(socket);
    int own = level == SOL_SOCKET ? option : 0, bit = switch_of(own);
    if (own == SO_RCVTIMEO)
        return set_timeout(&socket->receives_time_out, value, size);
    if (own == SO_SNDTIMEO)
        return set_timeout(&socket->sends_time_out, value, size);
    if (!bit && !is_tuning(socket, level, option))
        return __merger_gap("setsockopt is given an option that its model does not cover"), 0;
    if (size < (own == SO_LINGER ? 2 : 1) * sizeof(int))
        return FAIL(EINVAL, -1);
    if (bit) {
        int is_on;
        memcpy(&is_on, value, sizeof is_on);
        socket->switches = WHEN(is_on != 0, socket->switches | bit, socket->switches & ~bit);
    }
    return 0;
}

static int pending_error(struct socket *socket) {
    if (!socket->is_connected)
        return 0;
    int error = ONE_OF("SO_ERROR", 0, UNREACHED | BIT(ECONNRESET) | BIT(EPIPE));
    socket->has_ended |= error != 0 & socket->type == SOCK_STREAM;
    socket->cannot_send |= error != 0 & socket->type == SOCK_STREAM;
    return error;
}

int getsockopt(int descriptor, int level, int option, void *value, unsigned *size) {
    NEED_SOCKET(socket);
    int own = level == SOL_SOCKET ? option : 0, answer;
    if (own == SO_TYPE)
        answer = socket->type;
    else if (own == SO_DOMAIN)
        answer = socket->family;
    else if (own == SO_ACCEPTCONN)
        answer = socket->is_listening;
    else if (own == SO_ERROR)
        answer = pending_error(socket);
    else if (switch_of(own))
        answer = (socket->switches & switch_of(own)) != 0;
    else {
        __merger_gap("getsockopt is asked for an option that its model does not cover");
        return memset(value, 0, *size), 0;
    }
    memcpy(value, &answer, *size = LESSER(*size, sizeof answer));
    return 0;
}

int fcntl(int descriptor, int command, ...) {
    enum { F_GETFD = 1, F_SETFD, F_GETFL, F_SETFL };
    if (!__merger_is_open(descriptor))
        return FAIL(EBADF, -1);
    if (!__merger_is_socket(descriptor) || command < F_GETFD || command > F_SETFL)
        __merger_beyond("fcntl is used for something other than a socket's flags");
    struct socket *socket = __merger_socket(descriptor);
    if (command == F_GETFD || command == F_GETFL)
        return command == F_GETFD ? socket->closes_on_exec : O_RDWR | socket->never_waits * O_NONBLOCK;
    __builtin_va_list rest;
    __builtin_va_start(rest, command);
    int flags = __builtin_va_arg(rest, int);
    __builtin_va_end(rest);
    if (command == F_SETFD)
        socket->closes_on_exec = flags & 1;
    else if (flags & ~(O_RDWR | O_NONBLOCK))
        __merger_beyond("fcntl sets a flag other than O_NONBLOCK");
    else
        socket->never_waits = (flags & O_NONBLOCK) != 0;
    return 0;
}
