/* What a socket receives is put into its other end, and the real recv takes it from there. */
#include "channel.h"

static int receive_errno(struct channel *channel, int may_give_up) {
    int is_stream = channel->type == SOCK_STREAM;
    int is_remote = channel->is_connected && channel->family != AF_UNIX;
    int lasting = is_stream ? ECONNRESET : channel->is_connected ? ECONNREFUSED : ENOMEM;
    int error = ONE_OF("recv errno", may_give_up ? EAGAIN : lasting, lasting,
                       is_remote * EHOSTUNREACH, is_remote * ENETUNREACH, is_remote * ETIMEDOUT,
                       channel->is_connecting * ECONNREFUSED);
    if (is_stream && error != EAGAIN)
        merger_end(channel), channel->cannot_send = 1;
    return error;
}

ssize_t standin_recv(int descriptor, void *to, size_t most, int flags) {
    if (flags & ~(MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL))
        merger_blocked();
    struct channel *channel = merger_channel(descriptor);
    if (!channel)
        return -1;
    int is_stream = channel->type == SOCK_STREAM;
    int waits = merger_waits(descriptor) && !(flags & MSG_DONTWAIT);
    int may_give_up = !waits || merger_times_out(descriptor, SO_RCVTIMEO);
    if (is_stream && !channel->is_connected)
        return FAIL(channel->family == AF_UNIX ? EINVAL : ENOTCONN);
    if (!channel->has_ended && waits && merger_is_interrupted(!may_give_up))
        return FAIL(EINTR);

    long given;
    const void *bytes = merger_bytes(&given);
    if (channel->has_ended ? given > 0 : !channel->is_bound && (given > 0 || !may_give_up))
        merger_refuse("recv");
    if (channel->has_ended)
        return REAL(recv)(descriptor, to, most, flags);
    if (given < 0 || !channel->is_bound)
        return FAIL(channel->is_bound ? receive_errno(channel, may_give_up) : EAGAIN);
    size_t count = (size_t)given < most ? (size_t)given : most;
    if (is_stream && !most)
        return 0;
    if (count)
        memset(to, 0, count); /* the kernel would only give EFAULT */
    if (is_stream && !count)
        merger_end(channel);
    else if (REAL(send)(channel->other_end, bytes, count, MSG_DONTWAIT) != (ssize_t)count)
        merger_blocked();
    if (is_stream && count < most && flags & MSG_WAITALL && !may_give_up)
        REAL(shutdown)(channel->other_end, SHUT_WR);
    return REAL(recv)(descriptor, to, most, MSG_DONTWAIT);
}

ssize_t standin_recvfrom(int descriptor, void *to, size_t most, int flags, void *address,
                         socklen_t *size) {
    ssize_t count = standin_recv(descriptor, to, most, flags);
    if (count < 0 || !address)
        return count;
    struct channel *channel = merger_channel(descriptor);
    struct sockaddr_in anyone = {0};
    if (channel->type == SOCK_STREAM)
        *size = 0;
    else
        merger_tell_address(channel, channel->is_connected ? &channel->peer : &anyone, address, size);
    return count;
}

static ssize_t pass_on(int descriptor, struct channel *channel, const void *bytes, size_t count) {
    static char sink[1 << 16];
    int error = errno;
    REAL(send)(descriptor, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
    while (REAL(recv)(channel->other_end, sink, sizeof sink, MSG_DONTWAIT) > 0)
        continue;
    return errno = error, (ssize_t)count;
}

static int datagram_errno(struct channel *channel, size_t count, int has_address, int may_give_up) {
    int is_local = channel->family == AF_UNIX;
    if (!has_address && !channel->is_connected)
        return is_local ? ENOTCONN : EDESTADDRREQ;
    if (count > 65507 || channel->cannot_send)
        return count > 65507 ? EMSGSIZE : EPIPE;
    channel->is_bound = channel->has_sent = 1;
    if (!HAPPENS("send fails"))
        return 0;
    return ONE_OF("send errno", ENOBUFS, EACCES, ECONNREFUSED, EHOSTUNREACH, ENETUNREACH, EPERM,
                  may_give_up * EAGAIN, is_local * ENOENT);
}

ssize_t standin_sendto(int descriptor, const void *bytes, size_t count, int flags, const void *to,
                       socklen_t size) {
    merger_hand_over(bytes, count), merger_touch(to, to ? size : 0);
    struct channel *channel = merger_channel(descriptor);
    if (!channel)
        return -1;
    int waits = merger_waits(descriptor) && !(flags & MSG_DONTWAIT);
    int may_give_up = !waits || merger_times_out(descriptor, SO_SNDTIMEO);
    if (channel->type == SOCK_DGRAM) {
        int error = datagram_errno(channel, count, to != NULL, may_give_up);
        return error ? FAIL(error) : pass_on(descriptor, channel, bytes, count);
    }
    if (channel->family == AF_UNIX && !channel->is_connected)
        return FAIL(ENOTCONN);
    if (channel->is_connected && !channel->cannot_send) {
        if (waits && merger_is_interrupted(!may_give_up))
            return FAIL(EINTR);
        channel->has_sent = 1;
        if (!HAPPENS("send fails")) {
            size_t taken = merger_between("send count", count > 0, count, count);
            channel->cannot_send = !may_give_up && taken < count && channel->short_counts++;
            return pass_on(descriptor, channel, bytes, taken);
        }
        int error = ONE_OF("send errno", ECONNRESET, EHOSTUNREACH, ENETUNREACH, EPIPE, ETIMEDOUT,
                           may_give_up * EAGAIN, channel->is_connecting * ECONNREFUSED);
        channel->cannot_send = error != EAGAIN;
        if (error != EPIPE)
            return FAIL(error);
    }
    /* The kernel raises SIGPIPE. */
    REAL(shutdown)(descriptor, SHUT_WR);
    return REAL(send)(descriptor, bytes, count, flags & MSG_NOSIGNAL);
}

ssize_t standin_send(int descriptor, const void *bytes, size_t count, int flags) {
    return standin_sendto(descriptor, bytes, count, flags, NULL, 0);
}
