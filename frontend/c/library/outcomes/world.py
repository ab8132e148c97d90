"""Outcomes of the calls on sockets, clocks, signals, the process and the heap."""

from merger.frontend.c.library.outcomes.row import Row

_SOCKETS = (
    Row(
        "socket",
        explored=["fails for want of descriptors"],
        gaps=["is of another kind"],
    ),
    Row(
        "bind listen accept accept4",
        exact=["fails in the wrong state"],
        explored=["finds the address in use", "has no client yet", "meets any client"],
        impossible=["gives EAGAIN while it may wait"],
    ),
    Row(
        "connect",
        exact=["fails for a wrong address or state"],
        explored=["is refused", "is in progress, and fails later"],
        impossible=["is in progress while it may wait"],
    ),
    Row(
        "getsockname getpeername",
        exact=["gives back the address that was used"],
        explored=["gives a port that the kernel chose"],
        gaps=["gives an address outside AF_INET"],
    ),
    Row(
        "setsockopt getsockopt fcntl",
        exact=["gives back what was set"],
        gaps=["concerns another option"],
    ),
    Row(
        "recv recvfrom",
        exact=["fails without a connection"],
        explored=[
            "gives fewer bytes",
            "finds the connection reset",
            "times out",
            "gives an empty datagram, and then more",
        ],
        gaps=["peeks"],
        impossible=["gives bytes after the end", "gives EAGAIN while it may wait"],
    ),
    Row(
        "send sendto shutdown",
        exact=["fails without a peer"],
        explored=["takes fewer bytes", "finds the connection reset"],
        gaps=["ends the program by SIGPIPE"],
        impossible=["takes a part of a datagram"],
    ),
    Row(
        "poll select",
        exact=["rejects a closed descriptor"],
        explored=["times out", "reports a hang-up", "finds one of two ready", "waits for a pipe"],
        impossible=["times out without a limit", "finds a new connection full"],
    ),
    Row(
        "getaddrinfo freeaddrinfo gai_strerror gethostbyname",
        exact=["lists the local addresses"],
        explored=["fails", "gives an IPv6 address", "gives several addresses", "gives any address"],
        gaps=["gives a canonical name"],
        impossible=["gives a family that was not asked for"],
    ),
    Row(
        "htons ntohs htonl ntohl inet_addr inet_aton inet_pton inet_ntop inet_ntoa",
        exact=["converts"],
        gaps=["spells an IPv6 address"],
    ),
)

_TIME = (
    Row(
        "time gettimeofday timespec_get",
        explored=["is any time", "goes back"],
        impossible=["has a whole second in its fraction"],
    ),
    Row("difftime", exact=["subtracts without overflow"]),
    Row(
        "clock_gettime clock",
        exact=["rejects an unknown clock"],
        explored=["goes on"],
        impossible=["goes back on a steady clock"],
    ),
    Row(
        "sleep usleep nanosleep",
        exact=["rejects a wrong time"],
        impossible=["takes less time than was asked"],
    ),
    Row(
        "rand random lrand48 mrand48 drand48 rand_r srand srandom srand48",
        explored=["is any number after another seed"],
        gaps=["starts again with the seed 1"],
        impossible=[
            "strays from the sequence of a fixed seed",
            "gives two sequences for a fixed seed",
        ],
    ),
    Row(
        "arc4random arc4random_uniform arc4random_buf getrandom getentropy",
        exact=["rejects wrong arguments"],
        explored=["gives any bytes", "has no entropy yet"],
        impossible=["reaches its bound"],
    ),
)

_SIGNALS = (
    Row(
        "signal sigaction sigemptyset sigfillset sigaddset sigdelset sigismember raise",
        aliases="__sysv_signal",
        exact=["runs the handler that was set"],
        explored=["finds the signal ignored"],
        gaps=[
            "has a handler that runs at any time",
            "has a handler that raises it again",
            "has a handler that takes a siginfo_t",
        ],
    ),
    Row(
        "alarm pause",
        exact=["cuts a longer sleep short", "interrupts a wait"],
        gaps=["rings between two steps"],
    ),
    Row("abort", aliases="__assert_fail", exact=["runs a handler first"]),
    Row("exit _exit _Exit atexit", exact=["runs the handlers in reverse", "skips the handlers"]),
    Row(
        "longjmp _longjmp siglongjmp",
        aliases="__longjmp_chk",
        exact=["never makes setjmp return zero"],
    ),
)

_PROCESS = (
    Row(
        "getpid getppid getuid geteuid",
        explored=["is any number"],
        impossible=["changes, or is the process's own parent"],
    ),
    Row(
        "isatty",
        exact=["fails for a closed descriptor"],
        explored=["says no", "finds that a file is a terminal"],
        impossible=["changes its answer"],
    ),
    Row(
        "getenv secure_getenv setenv unsetenv putenv clearenv",
        exact=["gives what was set"],
        explored=["gives any value", "hides a value from a privileged program"],
        on_request=["runs out of memory"],
        impossible=["changes by itself"],
    ),
    Row(
        """pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock
        pthread_mutex_unlock pthread_mutexattr_init pthread_mutexattr_destroy
        pthread_mutexattr_settype pthread_cond_init pthread_cond_destroy pthread_cond_signal
        pthread_cond_broadcast pthread_once call_once""",
        exact=["works as with one thread"],
        gaps=["waits for ever"],
    ),
    Row(
        "malloc calloc realloc reallocarray free alloca",
        aliases="__errno_location",
        exact=["refuses a vast size, and frees for a size of zero"],
        on_request=["runs out of memory"],
    ),
    Row(
        "aligned_alloc memalign posix_memalign",
        exact=["refuses a vast size or a wrong alignment"],
        on_request=["runs out of memory"],
        gaps=["is given an alignment that is no power of two"],
    ),
)

ROWS = *_SOCKETS, *_TIME, *_SIGNALS, *_PROCESS
