/* With glibc, every peer is a socket of the probe's own, on the loopback interface. */
#include "probe.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>

#define NEED(condition) ((condition) ? (void)0 : _exit(1))
#define PLACE (void *)&place, sizeof place
#define RESET(end) setsockopt(end, SOL_SOCKET, SO_LINGER, &(struct linger){1}, 8), close(end), usleep(20000)

static struct sockaddr_in place;
static socklen_t size = sizeof place;
static int server, peer;
static char bytes[8];

static int made(int type) {
    int end = socket(AF_INET, type, 0);
    place.sin_family = AF_INET, place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return NEED(end >= 0), end;
}

static int bound(int type) {
    int end = made(type);
    NEED(!bind(end, PLACE));
    STAGE(getsockname(end, (void *)&place, &size));
    return end;
}

static int listening(int flags) {
    int end = bound(SOCK_STREAM | flags);
    return NEED(!listen(end, 1)), end;
}

static int joined(void) {
    STAGE(server = listening(0));
    int end = made(SOCK_STREAM);
    NEED(!connect(end, PLACE));
    STAGE(peer = accept(server, NULL, NULL));
    return end;
}

static int option(int end, int name) {
    int value = -1;
    getsockopt(end, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

PROBE(socket, "fails for want of descriptors") {
    STAGE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
    return socket(AF_INET, SOCK_STREAM, 0) < 0 && errno == EMFILE;
}
PROBE(socket, "is of another kind") { return socket(AF_UNIX, SOCK_SEQPACKET, 0) >= 0; }

PROBE(bind, "fails in the wrong state") {
    int stream = bound(SOCK_STREAM), datagram = made(SOCK_DGRAM);
    SHOW_CALL(bind(stream, PLACE)), SHOW_CALL(bind(datagram, (void *)&place, 8));
    SHOW_CALL(accept(stream, NULL, NULL)), SHOW_CALL(accept(datagram, NULL, NULL));
    SHOW_CALL(listen(datagram, 1)), SHOW_CALL(listen(40, 1)), SHOW_CALL(listen(stream, 1));
    return SHOW_CALL(accept4(stream, NULL, NULL, 1));
}
PROBE(bind, "finds the address in use") {
    STAGE(listening(0));
    return bind(made(SOCK_STREAM), PLACE) && errno == EADDRINUSE;
}
PROBE(accept, "has no client yet") { return accept(listening(SOCK_NONBLOCK), NULL, NULL) < 0 && errno == EAGAIN; }
PROBE(accept, "meets any client") {
    struct sockaddr_in client = {AF_INET, 0, {htonl(0x7f000009)}};
    int end = listening(0);
    STAGE(peer = made(SOCK_STREAM), bind(peer, (void *)&client, size), connect(peer, PLACE));
    return accept(end, (void *)&client, &size) >= 0 && client.sin_addr.s_addr == htonl(0x7f000009);
}
PROBE(accept, "gives EAGAIN while it may wait") {
    int end = listening(0);
    STAGE(connect(made(SOCK_STREAM), PLACE));
    return accept(end, NULL, NULL) < 0 && errno == EAGAIN;
}

PROBE(connect, "fails for a wrong address or state") {
    int end = joined(), other = made(SOCK_STREAM);
    SHOW_CALL(connect(end, PLACE)), SHOW_CALL(listen(end, 1)), SHOW_CALL(connect(other, (void *)&place, 4));
    place.sin_family = AF_UNIX;
    return SHOW_CALL(connect(other, PLACE));
}
PROBE(connect, "is refused") {
    STAGE(bound(SOCK_STREAM));
    return connect(made(SOCK_STREAM), PLACE) && errno == ECONNREFUSED;
}
PROBE(connect, "is in progress, and fails later") {
    STAGE(bound(SOCK_STREAM));
    int end = made(SOCK_STREAM | SOCK_NONBLOCK);
    NEED(connect(end, PLACE) && errno == EINPROGRESS);
    return poll(&(struct pollfd){end, POLLOUT}, 1, -1) == 1 && option(end, SO_ERROR) == ECONNREFUSED;
}
PROBE(connect, "is in progress while it may wait") {
    STAGE(bound(SOCK_STREAM));
    return connect(made(SOCK_STREAM), PLACE) && errno == EINPROGRESS;
}

PROBE(getsockname, "gives back the address that was used") {
    struct sockaddr_in seen;
    int idle = made(SOCK_STREAM);
    SHOW_CALL(getsockname(idle, (void *)&seen, &size)), SHOW(seen.sin_port), SHOW(seen.sin_addr.s_addr);
    SHOW_CALL(getpeername(idle, (void *)&seen, &size));
    SHOW_CALL(getpeername(joined(), (void *)&seen, &size)), SHOW(seen.sin_addr.s_addr);
    return SHOW(size), SHOW(seen.sin_family);
}
PROBE(getsockname, "gives a port that the kernel chose") {
    return !getsockname(bound(SOCK_DGRAM), (void *)&place, &size) && ntohs(place.sin_port) > 1023;
}
PROBE(getsockname, "gives an address outside AF_INET") {
    return !getsockname(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&place, &size);
}

PROBE(setsockopt, "gives back what was set") {
    int end = made(SOCK_DGRAM | SOCK_CLOEXEC), on = 7;
    SHOW(option(end, SO_TYPE)), SHOW(option(end, SO_DOMAIN)), SHOW(option(end, SO_ERROR));
    SHOW(option(listening(0), SO_ACCEPTCONN)), SHOW(option(end, SO_REUSEADDR));
    SHOW_CALL(setsockopt(end, SOL_SOCKET, SO_REUSEADDR, &on, 1));
    SHOW_CALL(setsockopt(end, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
    SHOW(option(end, SO_REUSEADDR)), SHOW(option(end, SO_KEEPALIVE));
    SHOW_CALL(setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000000}, 16));
    SHOW(fcntl(end, F_GETFD)), SHOW(fcntl(end, F_SETFL, O_NONBLOCK)), SHOW(fcntl(end, F_GETFL));
    return SHOW_CALL(fcntl(40, F_GETFL));
}
PROBE(getsockopt, "concerns another option") {
    return !getsockopt(made(SOCK_STREAM), SOL_SOCKET, SO_RCVBUF, bytes, &(socklen_t){4});
}

PROBE(recv, "fails without a connection") {
    SHOW_CALL(recv(made(SOCK_STREAM), bytes, 1, 0)), SHOW_CALL(recv(listening(0), bytes, 1, 0));
    SHOW_CALL(recv(made(SOCK_DGRAM), bytes, 1, MSG_DONTWAIT));
    return SHOW_CALL(recvfrom(40, bytes, 1, 0, NULL, NULL));
}
PROBE(recv, "gives fewer bytes") {
    int end = joined();
    STAGE(send(peer, "a", 1, 0));
    return recv(end, bytes, 3, 0) == 1 && *bytes == 'a';
}
PROBE(recv, "finds the connection reset") {
    int end = joined();
    STAGE(RESET(peer));
    return recv(end, bytes, 3, 0) < 0 && errno == ECONNRESET && !recv(end, bytes, 3, 0);
}
PROBE(recv, "times out") {
    int end = joined();
    setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000}, sizeof(struct timeval));
    return recv(end, bytes, 3, 0) < 0 && errno == EAGAIN;
}
PROBE(recv, "gives an empty datagram, and then more") {
    int end = bound(SOCK_DGRAM);
    STAGE(peer = made(SOCK_DGRAM), sendto(peer, "", 0, 0, PLACE), sendto(peer, "a", 1, 0, PLACE));
    return !recv(end, bytes, 3, 0) && recvfrom(end, bytes, 3, 0, (void *)&place, &size) == 1;
}
PROBE(recv, "peeks") {
    int end = joined();
    STAGE(send(peer, "a", 1, 0));
    return recv(end, bytes, 1, MSG_PEEK) == 1;
}
PROBE(recv, "gives bytes after the end") {
    int end = joined();
    STAGE(close(peer));
    return recv(end, bytes, 1, 0) <= 0 && recv(end, bytes, 1, 0);
}
PROBE(recv, "gives EAGAIN while it may wait") {
    int end = joined();
    STAGE(RESET(peer));
    return recv(end, bytes, 1, 0) < 0 && errno == EAGAIN;
}

PROBE(send, "fails without a peer") {
    static char vast[70000];
    int end = joined(), idle = made(SOCK_STREAM), datagram = made(SOCK_DGRAM);
    SHOW_CALL(send(idle, "a", 1, MSG_NOSIGNAL)), SHOW_CALL(shutdown(idle, SHUT_WR));
    SHOW_CALL(send(datagram, "a", 1, 0)), SHOW_CALL(sendto(datagram, vast, sizeof vast, 0, PLACE));
    SHOW_CALL(shutdown(end, 3)), SHOW_CALL(shutdown(end, SHUT_WR));
    return SHOW_CALL(send(end, "a", 1, MSG_NOSIGNAL));
}
PROBE(send, "takes fewer bytes") {
    static char vast[1 << 20];
    int end = joined();
    setsockopt(end, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
    ssize_t count = send(end, vast, sizeof vast, MSG_DONTWAIT | MSG_NOSIGNAL);
    return count > 0 && count < sizeof vast;
}
PROBE(send, "finds the connection reset") {
    int end = joined();
    STAGE(RESET(peer));
    return send(end, "a", 1, MSG_NOSIGNAL) < 0 && errno == ECONNRESET;
}
PROBE(send, "ends the program by SIGPIPE") {
    int end = joined();
    STAGE(RESET(peer), send(end, "a", 1, 0), EXPECT_SIGNAL(SIGPIPE));
    return send(end, "a", 1, 0), 0;
}
PROBE(send, "takes a part of a datagram") {
    STAGE(bound(SOCK_DGRAM));
    return sendto(made(SOCK_DGRAM), "ab", 2, 0, PLACE) == 1;
}

PROBE(poll, "rejects a closed descriptor") {
    struct pollfd items[] = {{40, POLLIN}, {-1, POLLIN}, {made(SOCK_STREAM), POLLIN | POLLOUT}};
    fd_set set = {0};
    SHOW_CALL(poll(items, 3, 0)), SHOW(items[0].revents), SHOW(items[1].revents), SHOW(items[2].revents);
    FD_SET(40, &set);
    return SHOW_CALL(select(41, &set, NULL, NULL, NULL)), SHOW_CALL(select(-1, NULL, NULL, NULL, NULL));
}
PROBE(poll, "times out") { return !poll(&(struct pollfd){joined(), POLLIN}, 1, 1); }
PROBE(poll, "reports a hang-up") {
    struct pollfd input = {0, POLLIN};
    return poll(&input, 1, -1) == 1 && input.revents == POLLHUP;
}
PROBE(select, "finds one of two ready") {
    int idle = listening(0);
    fd_set set = {0};
    FD_SET(0, &set), FD_SET(idle, &set);
    return select(idle + 1, &set, NULL, NULL, &(struct timeval){9}) == 1 && FD_ISSET(0, &set);
}
PROBE(poll, "times out without a limit") { return !poll(&(struct pollfd){0, POLLIN}, 1, -1); }
PROBE(poll, "finds a new connection full") { return !poll(&(struct pollfd){joined(), POLLOUT}, 1, 0); }

/* With glibc a host is a number, so that no server is asked. */
#ifdef REAL
#define HOST(number) number
#else
#define HOST(number) "example"
#endif
#define HINTS(...) &(struct addrinfo){__VA_ARGS__}
static struct addrinfo *found;

PROBE(getaddrinfo, "lists the local addresses") {
    for (int flags = 0; flags <= AI_PASSIVE; flags++) {
        SHOW(getaddrinfo(NULL, "80", HINTS(flags, AF_INET), &found));
        for (struct addrinfo *each = found; each; each = each->ai_next) {
            struct sockaddr_in *address = (void *)each->ai_addr;
            SHOW(each->ai_socktype), SHOW(each->ai_protocol), SHOW(each->ai_addrlen);
            SHOW(address->sin_port), SHOW(address->sin_addr.s_addr);
        }
        freeaddrinfo(found);
    }
    SHOW(getaddrinfo(NULL, NULL, NULL, &found)), SHOW(getaddrinfo(NULL, "1", HINTS(0, 77), &found));
    for (int error = -11; error < 0; error++)
        puts(gai_strerror(error));
    return 0;
}
PROBE(getaddrinfo, "fails") { return getaddrinfo("example", "80", HINTS(AI_NUMERICHOST), &found) == EAI_NONAME; }
PROBE(getaddrinfo, "gives an IPv6 address") {
    return !getaddrinfo(HOST("::1"), "80", HINTS(0, 0, SOCK_STREAM), &found) && found->ai_addrlen == 28;
}
PROBE(getaddrinfo, "gives several addresses") {
    UNSTAGED("getaddrinfo(3): the host may be multihomed");
    NEED(!getaddrinfo("example", "80", HINTS(0, AF_INET, SOCK_STREAM), &found));
    return found->ai_next && found->ai_next->ai_next && !found->ai_next->ai_next->ai_next;
}
PROBE(gethostbyname, "gives any address") {
    struct hostent *host = gethostbyname(HOST("127.0.0.9"));
    return host && host->h_addr_list[0][3] == 9;
}
PROBE(getaddrinfo, "gives a canonical name") {
    return !getaddrinfo(HOST("127.0.0.1"), "80", HINTS(AI_CANONNAME, AF_INET, SOCK_STREAM), &found);
}
PROBE(getaddrinfo, "gives a family that was not asked for") {
    NEED(!getaddrinfo(HOST("127.0.0.1"), "80", HINTS(0, AF_INET, SOCK_STREAM), &found));
    return found->ai_family != AF_INET;
}

PROBE(inet_addr, "converts") {
    struct in_addr address;
    SHOW(htons(258)), SHOW(ntohs(3)), SHOW(htonl(258)), SHOW(ntohl(3)), SHOW(inet_addr("1.2.3"));
    SHOW(inet_aton("9.0x1", &address)), puts(inet_ntoa(address));
    SHOW_CALL(inet_pton(AF_INET, "1.2.3", bytes)), SHOW_CALL(inet_pton(77, "1", bytes));
    return SHOW_CALL(!inet_ntop(AF_INET, &address, bytes, 4));
}
PROBE(inet_ntop, "spells an IPv6 address") { return !!inet_ntop(AF_INET6, &place, bytes, sizeof bytes); }
