"""Outcomes of the calls on sockets, clocks, signals, the process and the heap."""

from frontend.c.library.outcomes.row import Row

ROWS = (
    Row(
        "isatty",
        exact=["fails for a closed descriptor"],
        explored=["says no"],
        impossible=["changes its answer"],
    ),
    Row(
        """malloc calloc realloc alloca free exit _exit _Exit __assert_fail abort rand random
        lrand48 clock arc4random time srand srandom srand48 htons ntohs htonl ntohl inet_addr
        inet_aton inet_pton inet_ntop inet_ntoa aligned_alloc memalign posix_memalign
        reallocarray getenv secure_getenv setenv unsetenv putenv clearenv __errno_location
        longjmp _longjmp siglongjmp __longjmp_chk pthread_mutexattr_init
        pthread_mutexattr_destroy pthread_mutexattr_settype pthread_mutex_init
        pthread_mutex_destroy pthread_mutex_trylock pthread_mutex_lock pthread_mutex_unlock
        pthread_once call_once pthread_cond_init pthread_cond_destroy pthread_cond_signal
        pthread_cond_broadcast getaddrinfo freeaddrinfo gai_strerror gethostbyname poll select
        gettimeofday clock_gettime timespec_get nanosleep sleep usleep alarm getpid getppid
        getuid geteuid rand_r mrand48 drand48 arc4random_uniform getrandom getentropy
        arc4random_buf signal __sysv_signal sigaction sigemptyset raise socket connect bind
        listen accept accept4 getsockname getpeername setsockopt getsockopt shutdown fcntl recv
        recvfrom send sendto atexit""",
    ),
)
