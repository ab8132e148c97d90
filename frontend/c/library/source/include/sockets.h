/* A socket is connected to nothing: what it receives is input, and what it sends is dropped. */
#include "library.h"

enum { AF_UNIX = 1, AF_INET, AF_INET6 = 10, SOCK_STREAM = 1, SOCK_DGRAM };
enum { O_CLOEXEC = 02000000 };

/* Why a peer cannot be reached. */
#define UNREACHED (BIT(ECONNREFUSED) | BIT(ETIMEDOUT) | BIT(ENETUNREACH) | BIT(EHOSTUNREACH))

struct endpoint { unsigned short family, port; unsigned host; };

struct socket {
    size_t left; /* of the bytes that it may deliver */
    struct endpoint own, peer;
    unsigned char family, type, switches;
    unsigned char is_raw, is_bound, is_listening, is_connected, is_connecting;
    unsigned char never_waits, closes_on_exec, receives_time_out, sends_time_out;
    unsigned char has_sent, has_sent_part, has_ended, cannot_send;
};

/* Sets errno if there is none. */
struct socket *__merger_socket(int descriptor);
/* Declares `name` as the socket of `descriptor`. The call fails if there is none. */
#define NEED_SOCKET(name)                              \
    struct socket *name = __merger_socket(descriptor); \
    if (!name)                                         \
        return -1
/* Stores an address as accept does. The parts of `known` that are zero are input. */
void __merger_tell_address(struct socket *, struct endpoint *known, void *to, unsigned *size);
