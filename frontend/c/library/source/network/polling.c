/* poll and select. Whether a descriptor is ready is input, unless it is a regular file's. */
#include "sockets.h"

/* functions: poll select
   exact: rejects a closed descriptor
   explored: times out; reports a hang-up; finds one of two ready; waits for a pipe
   impossible: times out without a limit; finds a new connection full */

/* poll's own bits, but for CLOSED, which stands for POLLRDHUP. */
enum { IN = 1, URGENT = 2, OUT = 4, ERROR = 8, HUNG_UP = 16, CLOSED = 32, POLLNVAL = 32 };
enum { ENDED = IN | OUT | CLOSED };

static int socket_events(struct socket *socket) {
    if (socket->is_listening)
        return ONE_OF("poll events", IN, BIT(0));
    if (socket->type == SOCK_STREAM ? !socket->is_connected : !socket->is_bound)
        return socket->type == SOCK_STREAM ? OUT | HUNG_UP : OUT;
    size_t is_full = WHEN(socket->has_sent | socket->is_connecting, -1, 0);
    size_t waiting = BIT(IN | OUT) | BIT(OUT) | (is_full & (BIT(0) | BIT(IN)));
    if (socket->type == SOCK_DGRAM)
        return ONE_OF("poll events", IN | OUT, waiting | (is_full & BIT(OUT | ERROR)));
    size_t ended = BIT(ENDED) | BIT(ENDED | HUNG_UP) | BIT(ENDED | HUNG_UP | ERROR);
    ended |= is_full & BIT(IN | CLOSED);
    waiting |= BIT(OUT | URGENT) | BIT(IN | OUT | URGENT);
    int usual = WHEN(socket->has_ended, ENDED, IN | OUT);
    return ONE_OF("poll events", usual, ended | WHEN(socket->has_ended, 0, waiting));
}

/* A standard descriptor may be a file, a terminal or either end of a pipe. */
static int events_of(int descriptor) {
    if (__merger_is_socket(descriptor))
        return socket_events(__merger_socket(descriptor));
    if (descriptor > 2 && !__merger_may_wait(descriptor))
        return IN | OUT;
    set gone = BIT(HUNG_UP) | BIT(IN | HUNG_UP) | BIT(OUT | ERROR) | BIT(IN | OUT | ERROR | HUNG_UP);
    return ONE_OF("poll events", IN | OUT, BIT(0) | BIT(IN) | BIT(OUT) | gone);
}

/* Returns what the call does. Without a time limit, a run in which nothing comes has no end. */
static int wait_for(int ready, struct moment *limit) {
    if (!limit)
        __VERIFIER_assume(ready != 0);
    else if (!ready && (limit->seconds | limit->part) && __merger_sleep(limit))
        return FAIL(EINTR, -1);
    return ready;
}

struct pollfd { int descriptor; short wanted, met; };

int poll(struct pollfd *items, size_t count, int milliseconds) {
    int ready = 0;
    if (milliseconds < 0 && __merger_is_interrupted(0)) {
        for (size_t i = 0; i < count; i++)
            items[i].met = 0;
        return FAIL(EINTR, -1);
    }
    for (size_t i = 0; i < count; i++) {
        int descriptor = items[i].descriptor, met = descriptor < 0 ? 0 : POLLNVAL;
        if (descriptor >= 0 && __merger_is_open(descriptor)) {
            int events = events_of(descriptor);
            /* With POLLRDNORM, POLLWRNORM and POLLRDHUP. */
            met = (events & ~CLOSED) | (events & (IN | OUT)) << 6 | (events & CLOSED) << 8;
            met &= items[i].wanted | ERROR | HUNG_UP;
        }
        items[i].met = (short)met, ready += met != 0;
    }
    struct moment limit = {milliseconds / 1000, milliseconds % 1000 * 1000000l};
    return wait_for(ready, milliseconds < 0 ? NULL : &limit);
}

/* The members below `count`. No descriptor is beyond the first word. */
static size_t members(const size_t *set, int count) {
    if (!set || !count)
        return 0;
    for (int word = 1; word <= (count - 1) / 64; word++)
        if (set[word])
            __merger_beyond("select is asked about a descriptor above 63");
    return count < 64 ? *set & ((1ul << count) - 1) : *set;
}

int select(int count, size_t *reading, size_t *writing, size_t *urgent, struct moment *timeout) {
    if (count < 0 || (timeout && (timeout->seconds | timeout->part) < 0))
        return FAIL(EINVAL, -1);
    size_t to_read = members(reading, count), to_write = members(writing, count);
    size_t to_heed = members(urgent, count), all = to_read | to_write | to_heed;
    for (int i = 0; i < 64 && all >> i; i++)
        if (all >> i & 1 && !__merger_is_open(i))
            return FAIL(EBADF, -1);
    if (!timeout && __merger_is_interrupted(0))
        return FAIL(EINTR, -1);

    size_t can_read = 0, can_write = 0, must_heed = 0;
    int ready = 0;
    for (int i = 0; i < 64 && all >> i; i++) {
        if (!(all >> i & 1))
            continue;
        int events = events_of(i);
        size_t reads = to_read >> i & (events & (IN | HUNG_UP | ERROR)) != 0;
        size_t writes = to_write >> i & (events & (OUT | ERROR)) != 0;
        size_t heeds = to_heed >> i & (events & URGENT) != 0;
        can_read |= reads << i, can_write |= writes << i, must_heed |= heeds << i;
        ready += (int)(reads + writes + heeds);
    }
    struct moment limit = {0};
    if (timeout) {
        limit.seconds = (long)((size_t)timeout->seconds + (size_t)timeout->part / 1000000);
        limit.part = timeout->part % 1000000 * 1000;
    }
    if (wait_for(ready, timeout ? &limit : NULL) < 0)
        return -1;
    if (timeout) { /* Linux leaves what remains of it */
        long whole = WHEN(ready, limit.seconds, 0), part = WHEN(ready, limit.part / 1000, 0);
        timeout->seconds = __merger_answer("select seconds left", 0, whole, whole);
        long most = WHEN(timeout->seconds < whole, 999999, part);
        timeout->part = __merger_answer("select microseconds left", 0, most, part);
    }
    if (reading && count)
        *reading = can_read;
    if (writing && count)
        *writing = can_write;
    if (urgent && count)
        *urgent = must_heed;
    return ready;
}
