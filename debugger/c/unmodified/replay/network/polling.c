/* The witness says whether a descriptor is ready. The kernel does for a regular file's. */
#include "channel.h"

#include <sys/select.h>

enum { GIVEN_RDHUP = 32, BOTH = POLLIN | POLLOUT };

static int given_events(int usual, int required, int allowed) {
    int events = merger_answer("poll events", usual);
    if (~events & required || events & ~allowed)
        merger_refuse("poll");
    int more = (events & POLLIN ? POLLRDNORM : 0) | (events & POLLOUT ? POLLWRNORM : 0);
    return (events & ~GIVEN_RDHUP) | more | (events & GIVEN_RDHUP ? POLLRDHUP : 0);
}

static int socket_events(struct channel *channel) {
    int is_stream = channel->type == SOCK_STREAM;
    if (channel->is_listening)
        return given_events(POLLIN, 0, POLLIN);
    if (is_stream ? !channel->is_connected : !channel->is_bound)
        return POLLOUT | POLLWRNORM | is_stream * POLLHUP;
    int ended = channel->has_ended * (POLLIN | GIVEN_RDHUP);
    int has_room = !channel->has_sent && !channel->is_connecting;
    int allowed = BOTH | POLLERR | is_stream * (POLLPRI | POLLHUP | GIVEN_RDHUP);
    return given_events(BOTH | ended, ended | has_room * POLLOUT, allowed);
}

static int events_of(int descriptor) {
    struct pollfd real = {descriptor, -1};
    REAL(poll)(&real, 1, 0);
    if (descriptor < 0 || real.revents & POLLNVAL)
        return real.revents;
    if (__merger_is_socket(descriptor))
        return socket_events(merger_channel(descriptor));
    if (descriptor > 2 && !merger_may_wait(descriptor))
        return real.revents;
    return given_events(BOTH, 0, BOTH | POLLERR | POLLHUP);
}

static int wait_for(int ready, struct timespec *limit, const char *call) {
    if (!ready && !limit)
        merger_refuse(call);
    return !ready && (limit->tv_sec || limit->tv_nsec) && merger_sleep(limit) ? FAIL(EINTR) : ready;
}

int standin_poll(struct pollfd *items, nfds_t count, int milliseconds) {
    int is_cut = milliseconds < 0 && merger_is_interrupted(0), ready = 0;
    for (struct pollfd *item = items; item < items + count; item++) {
        int events = is_cut ? 0 : events_of(item->fd);
        item->revents = events ? events & (item->events | POLLERR | POLLHUP | POLLNVAL) : 0;
        ready += item->revents != 0;
    }
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000l};
    return is_cut ? FAIL(EINTR) : wait_for(ready, milliseconds < 0 ? NULL : &limit, "poll");
}

int standin_select(int count, fd_set *reading, fd_set *writing, fd_set *urgent, struct timeval *timeout) {
    if (count < 0 || (timeout && (timeout->tv_sec < 0 || timeout->tv_usec < 0)))
        return REAL(select)(count, reading, writing, urgent, timeout);
    if (count > FD_SETSIZE)
        count = FD_SETSIZE;
    static const int meanings[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    fd_set *sets[] = {reading, writing, urgent}, all = {0}, met[3] = {0};
    for (int descriptor = 0; descriptor < count; descriptor++)
        for (int i = 0; i < 3; i++)
            if (sets[i] && FD_ISSET(descriptor, sets[i]))
                FD_SET(descriptor, &all);
    fd_set copy = all;
    if (REAL(select)(count, &copy, NULL, NULL, &(struct timeval){0}) < 0)
        return -1;
    if (!timeout && merger_is_interrupted(0))
        return FAIL(EINTR);

    int ready = 0;
    for (int descriptor = 0; descriptor < count; descriptor++) {
        int events = FD_ISSET(descriptor, &all) ? events_of(descriptor) : 0;
        for (int i = 0; i < 3; i++)
            if (events & meanings[i] && sets[i] && FD_ISSET(descriptor, sets[i]))
                FD_SET(descriptor, &met[i]), ready++;
    }
    struct timespec limit = {0};
    if (timeout)
        limit = (struct timespec){timeout->tv_sec + timeout->tv_usec / 1000000,
                                  timeout->tv_usec % 1000000 * 1000};
    if (wait_for(ready, timeout ? &limit : NULL, "select") < 0)
        return -1;
    if (timeout) {
        long whole = ready ? limit.tv_sec : 0, part = ready ? limit.tv_nsec / 1000 : 0;
        timeout->tv_sec = merger_between("select seconds left", 0, whole, whole);
        long most = timeout->tv_sec < whole ? 999999 : part;
        timeout->tv_usec = merger_between("select microseconds left", 0, most, part);
    }
    for (int i = 0; i < 3; i++)
        if (sets[i])
            REAL(memcpy)(sets[i], &met[i], (count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask));
    return ready;
}
