#include "probe.h"

#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <threads.h>
#include <time.h>

#define STARVE setrlimit(RLIMIT_AS, &(struct rlimit){0})

static volatile sig_atomic_t heard;
static void hear(int number) { heard += number; }
static void leave(int number) { SHOW(number), fflush(stdout), _Exit(0); }
static void echo(int number) { signal(SIGWINCH, SIG_DFL), raise(SIGWINCH), heard = 1; }
static void first(void) { puts("first"); }
static void second(void) { puts("second"); }

static struct timespec at(int clock) {
    struct timespec now;
    return clock_gettime(clock, &now), now;
}

static int is_before(struct timespec a, struct timespec b) {
    return (a.tv_sec < b.tv_sec) | ((a.tv_sec == b.tv_sec) & (a.tv_nsec < b.tv_nsec));
}

PROBE(time, "is any time") { return time(NULL) > 1000000000; }
PROBE(time, "goes back") {
    UNSTAGED("clock_gettime(2): CLOCK_REALTIME is affected by discontinuous jumps");
    struct timespec before = at(CLOCK_REALTIME);
    return is_before(at(CLOCK_REALTIME), before);
}
PROBE(gettimeofday, "has a whole second in its fraction") {
    struct timeval coarse;
    struct timespec fine;
    gettimeofday(&coarse, NULL), timespec_get(&fine, TIME_UTC);
    return coarse.tv_usec > 999999 || fine.tv_nsec > 999999999;
}

PROBE(difftime, "subtracts without overflow") {
    return SHOW(difftime(3, 5)), SHOW(difftime(LONG_MAX, -9) / 4), SHOW(difftime(LONG_MIN, 9) / 4);
}

PROBE(clock_gettime, "rejects an unknown clock") { return SHOW_CALL(clock_gettime(99, &(struct timespec){0})); }
PROBE(clock_gettime, "goes on") {
    struct timespec before = at(CLOCK_MONOTONIC);
    STAGE(usleep(1));
    return is_before(before, at(CLOCK_MONOTONIC));
}
PROBE(clock_gettime, "goes back on a steady clock") {
    struct timespec before = at(CLOCK_BOOTTIME), used = at(CLOCK_PROCESS_CPUTIME_ID);
    clock_t ticks = clock();
    return is_before(at(CLOCK_BOOTTIME), before) || is_before(at(CLOCK_PROCESS_CPUTIME_ID), used) || clock() < ticks;
}

PROBE(nanosleep, "rejects a wrong time") {
    SHOW_CALL(nanosleep(&(struct timespec){-1}, NULL)), SHOW_CALL(nanosleep(&(struct timespec){0, 1000000000}, NULL));
    return SHOW_CALL(sleep(0));
}
PROBE(usleep, "takes less time than was asked") {
    struct timespec due = at(CLOCK_MONOTONIC);
    due.tv_nsec += 2000000, usleep(2000);
    return is_before(at(CLOCK_MONOTONIC), due);
}

PROBE(rand, "strays from the sequence of a fixed seed") {
    unsigned state = 1;
    srandom(1), srand48(1);
    int follows = rand() == 1804289383 && random() == 846930886 && rand_r(&state) == 476707713;
    follows &= lrand48() == 89400484 && mrand48() == 1952030186 && drand48() * 1e6 > 834817;
    return !follows;
}
PROBE(rand, "is any number after another seed") {
    srand(time(NULL));
    int one = rand();
    srand(getpid());
    return rand() != one;
}
PROBE(rand, "starts again with the seed 1") {
    int first = rand();
    return srand(1), rand() == first;
}
PROBE(rand, "gives two sequences for a fixed seed") {
    unsigned one = 3, other = 3;
    int before = (srand(7), rand());
    return (srand(7), rand()) != before || rand_r(&one) != rand_r(&other);
}

PROBE(getrandom, "rejects wrong arguments") {
    char bytes[300];
    return SHOW_CALL(getrandom(bytes, 1, 64)), SHOW_CALL(getentropy(bytes, 257));
}
PROBE(getrandom, "gives any bytes") {
    long words[2];
    getrandom(words, 8, 0), arc4random_buf(words + 1, 8);
    return words[0] != words[1] && arc4random();
}
PROBE(getrandom, "has no entropy yet") {
    UNSTAGED("getrandom(2): the pool may not have been initialised");
    return getrandom(&(char){0}, 1, GRND_NONBLOCK) < 0 && errno == EAGAIN;
}
PROBE(arc4random_uniform, "reaches its bound") { return arc4random_uniform(3) >= 3; }

PROBE(signal, "runs the handler that was set") {
    struct sigaction action = {.sa_handler = hear, .sa_flags = SA_RESETHAND}, old;
    sigfillset(&action.sa_mask), sigemptyset(&action.sa_mask), SHOW_CALL(sigaddset(&action.sa_mask, 32));
    sigaddset(&action.sa_mask, SIGTERM), SHOW(signal(SIGURG, hear)), SHOW(raise(SIGURG)), SHOW(heard);
    sigaction(SIGURG, &action, &old), SHOW(old.sa_handler == hear), SHOW(old.sa_flags);
    raise(SIGURG), raise(SIGURG), SHOW(heard), signal(SIGTERM, SIG_IGN), SHOW(raise(SIGTERM));
    SHOW(sigismember(&action.sa_mask, SIGTERM)), sigdelset(&action.sa_mask, SIGTERM);
    SHOW(sigismember(&action.sa_mask, SIGTERM)), SHOW_CALL(sigismember(&action.sa_mask, 0));
    SHOW_CALL(signal(SIGKILL, hear)), SHOW_CALL(sigaction(SIGKILL, NULL, &old));
    return SHOW_CALL(signal(33, hear)), SHOW_CALL(raise(0)), SHOW_CALL(raise(99));
}
PROBE(signal, "finds the signal ignored") {
    STAGE(signal(SIGHUP, SIG_IGN));
    return signal(SIGHUP, SIG_DFL) == SIG_IGN;
}
PROBE(signal, "has a handler that runs at any time") {
    signal(SIGUSR1, hear);
    STAGE(kill(getpid(), SIGUSR1));
    return heard;
}
PROBE(signal, "has a handler that raises it again") {
    signal(SIGWINCH, echo);
    STAGE(kill(getpid(), SIGWINCH));
    return heard;
}
PROBE(sigaction, "has a handler that takes a siginfo_t") {
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = hear, .sa_flags = SA_SIGINFO}, NULL);
    return raise(SIGUSR2), heard;
}

PROBE(alarm, "cuts a longer sleep short") {
    signal(SIGALRM, hear), SHOW(alarm(9)), SHOW(alarm(1) > 0);
    return SHOW_CALL(sleep(5) > 0), SHOW(heard), SHOW(alarm(0));
}
PROBE(alarm, "interrupts a wait") {
    signal(SIGALRM, hear), alarm(1);
    return SHOW_CALL(poll(NULL, 0, 5000)), SHOW(heard);
}
PROBE(alarm, "rings between two steps") {
    signal(SIGALRM, hear), alarm(1);
    STAGE(ualarm(1000, 0); while (!heard) continue;)
    return heard || pause();
}

PROBE(abort, "runs a handler first") { signal(SIGABRT, leave), abort(); }
PROBE(atexit, "runs the handlers in reverse") { atexit(first), atexit(second), exit(0); }
PROBE(_exit, "skips the handlers") { atexit(first), second(), fflush(stdout), _exit(0); }

PROBE(longjmp, "never makes setjmp return zero") {
    jmp_buf back;
    sigjmp_buf also;
    int value = setjmp(back);
    if (SHOW(value), !value)
        longjmp(back, 0);
    if (value == 1)
        _longjmp(back, 5);
    if (!sigsetjmp(also, 0))
        siglongjmp(also, 0);
    return 0;
}

PROBE(getpid, "is any number") { return getpid() > 1 && getuid() == geteuid(); }
PROBE(getpid, "changes, or is the process's own parent") {
    return getpid() != getpid() || getuid() != getuid() || getpid() == getppid();
}

PROBE(isatty, "fails for a closed descriptor") { return SHOW_CALL(isatty(40)); }
PROBE(isatty, "says no") { return !isatty(0) && errno == ENOTTY; }
PROBE(isatty, "finds that a file is a terminal") {
    STAGE(symlink("/dev/ptmx", "line"));
    return isatty(open("line", O_RDWR | O_NOCTTY));
}
PROBE(poll, "waits for a pipe") {
    STAGE(mkfifo("pipe", 0600));
    int end = open("pipe", O_RDWR);
    return end >= 0 && !poll(&(struct pollfd){end, POLLIN}, 1, 1);
}
PROBE(isatty, "changes its answer") { return isatty(0) != isatty(0); }

PROBE(getenv, "gives what was set") {
    setenv("A", "1", 0), setenv("A", "2", 0), putenv("B=3"), puts(getenv("A")), puts(secure_getenv("B"));
    SHOW_CALL(setenv("A=", "", 1)), SHOW_CALL(unsetenv("")), unsetenv("A"), SHOW(!getenv("A"));
    return clearenv(), SHOW(!getenv("B"));
}
PROBE(getenv, "gives any value") {
    STAGE(setenv("A", "xy", 1));
    return getenv("A") && !strcmp(getenv("A"), "xy");
}
PROBE(secure_getenv, "hides a value from a privileged program") {
    UNSTAGED("getenv(3): it takes a set-user-ID program");
    return getenv("A") && !secure_getenv("A");
}
PROBE(setenv, "runs out of memory") {
    STAGE(STARVE);
    return setenv("A", "1", 1) && errno == ENOMEM;
}
PROBE(getenv, "changes by itself") { return getenv("A") != getenv("A"); }

PROBE(pthread_mutex_lock, "works as with one thread") {
    for (int kind = 0; kind <= PTHREAD_MUTEX_ERRORCHECK; kind++) {
        pthread_mutex_t lock;
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes), pthread_mutexattr_settype(&attributes, kind);
        pthread_mutex_init(&lock, &attributes), pthread_mutexattr_destroy(&attributes);
        SHOW(pthread_mutex_lock(&lock)), SHOW(pthread_mutex_trylock(&lock));
        SHOW(kind ? pthread_mutex_lock(&lock) : 0), SHOW(pthread_mutex_destroy(&lock));
        for (int round = 0; round < (kind ? 4 : 1); round++)
            SHOW(pthread_mutex_unlock(&lock));
        SHOW(pthread_mutex_destroy(&lock)), SHOW(pthread_mutex_lock(&lock));
    }
    pthread_cond_t condition;
    static pthread_once_t once;
    static once_flag flag;
    pthread_once(&once, first), pthread_once(&once, first), call_once(&flag, second);
    SHOW(pthread_cond_init(&condition, NULL)), SHOW(pthread_cond_signal(&condition));
    return SHOW(pthread_cond_broadcast(&condition)), SHOW(pthread_cond_destroy(&condition));
}
PROBE(pthread_mutex_lock, "waits for ever") {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    STAGE(EXPECT_SIGNAL(SIGALRM), ualarm(20000, 0));
    return pthread_mutex_lock(&lock), pthread_mutex_lock(&lock), 0;
}

PROBE(malloc, "refuses a vast size, and frees for a size of zero") {
    char *block = malloc(0);
    SHOW(!block), SHOW(!alloca(1)), SHOW_CALL(!malloc(-1)), SHOW_CALL(!calloc(1l << 40, 1l << 40));
    SHOW_CALL(!realloc(block, -1)), SHOW_CALL(!reallocarray(block, -1, 2));
    return SHOW_CALL(!realloc(block, 0)), free(NULL), SHOW_CALL(!realloc(NULL, 0));
}
PROBE(malloc, "runs out of memory") {
    STAGE(STARVE);
    return !malloc(1) && !calloc(1, 1) && !realloc(NULL, 0) && !reallocarray(NULL, 1, 1) && errno == ENOMEM;
}

PROBE(memalign, "refuses a vast size or a wrong alignment") {
    void *block;
    SHOW_CALL(!memalign(64, -1)), SHOW_CALL(!aligned_alloc(64, -64)), SHOW_CALL(!aligned_alloc(64, 64));
    return SHOW(posix_memalign(&block, 24, 8)), SHOW(posix_memalign(&block, 64, -1));
}
PROBE(memalign, "runs out of memory") {
    STAGE(STARVE);
    return !aligned_alloc(64, 64) && !memalign(64, 1) && posix_memalign(&(void *){0}, 64, 1) == ENOMEM;
}
PROBE(aligned_alloc, "is given an alignment that is no power of two") { return free(aligned_alloc(24, 48)), 1; }
