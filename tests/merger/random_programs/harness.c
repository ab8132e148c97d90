/* Runs the program that it is linked with on every input, by forking at each choice.

   Each run prints one line of four fields with tabs between them: its ending, a hash of its
   control path, its probes, and the return addresses on the stack at its end. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BROKEN = 70, TOO_MANY_RUNS = 71, FRAMES = 16, SECONDS = 120, STATES = 4096 };

static long *runs_left; /* Shared by all the processes, of which one runs at a time. */
static unsigned long *states; /* Shared too: the hashes of those seen, and then zeros. */
static int stdin_left;
static unsigned long path;
static char probes[1 << 16];
static size_t probes_used;

static void end_run(const char *ending, const char *detail, int failed) {
    void *frames[FRAMES];
    int depth = failed ? backtrace(frames, FRAMES) : 0;
    printf("%s%s\t%lx\t%s\t", ending, detail, path, probes);
    for (int i = 0; i < depth; i++)
        printf("%p ", frames[i]);
    puts("");
    fflush(stdout);
    _exit(--*runs_left < 0 ? TOO_MANY_RUNS : 0);
}

unsigned choose(unsigned count) {
    for (unsigned value = 0; value + 1 < count; value++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS);
            return value;
        }
        if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
            _exit(BROKEN);
        if (WEXITSTATUS(status))
            _exit(WEXITSTATUS(status));
    }
    return count - 1;
}

unsigned probe(unsigned site, unsigned first, unsigned second) {
    if (probes_used > sizeof probes - 64)
        _exit(TOO_MANY_RUNS);
    probes_used += sprintf(probes + probes_used, "%u,%u,%u ", site, first, second);
    return first;
}

/* Ends a run whose state another has had, since that one goes everywhere that this could. */
void visit(const long *values, unsigned long count) {
    unsigned long hash = 1, *at = states;
    while (count--)
        hash = (hash ^ hash >> 29 ^ *values++) * 0x9e3779b97f4a7c15 + 1;
    for (; *at; at++)
        if (*at == hash)
            end_run("exit", "", 0);
    if (at == states + STATES - 1)
        _exit(TOO_MANY_RUNS);
    *at = hash;
}

/* Programs compare bytes only with 'a' and '\n', so 'z' stands for all the others. */
static ssize_t read_byte(void *cookie, char *buffer, size_t size) {
    static const char alphabet[] = "a\nz";
    char byte = stdin_left ? alphabet[choose(sizeof alphabet)] : 0;
    stdin_left = byte ? stdin_left - 1 : 0;
    if (byte)
        *buffer = byte;
    return byte != 0;
}

_Bool __VERIFIER_nondet_bool(void) { return choose(2); }

void __VERIFIER_assume(int holds) {
    if (!holds)
        end_run("exit", "", 0);
}

void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
    end_run("assertion", "", 1);
}

void __sanitizer_cov_trace_pc(void) {
    path = (path ^ path >> 29 ^ (unsigned long)__builtin_return_address(0)) * 0x9e3779b97f4a7c15;
}

/* The sanitizers call these hooks before they print a report, which is the slow part. */
__attribute__((weak)) const char *__asan_get_report_description(void);
__attribute__((weak)) int __asan_get_report_access_type(void);
__attribute__((weak)) void __ubsan_get_current_report_data(
    const char **kind, const char **message, const char **file, unsigned *line, unsigned *column,
    char **address);

void __asan_on_error(void) {
    end_run(__asan_get_report_description(), __asan_get_report_access_type() ? " write" : " read", 1);
}

void __ubsan_on_report(void) {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    end_run(kind, "", 1);
}

static void end_normally(void) { end_run("exit", "", 0); }

static void *shared(size_t size) {
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

__attribute__((constructor)) static void start(void) {
    void *frame;
    backtrace(&frame, 1); /* Loads the unwinder once, not in every run. */
    runs_left = shared(sizeof *runs_left);
    states = shared(STATES * sizeof *states);
    *runs_left = atol(getenv("MAX_RUNS"));
    stdin_left = atoi(getenv("STDIN_BYTES"));
    stdin = fopencookie(0, "r", (cookie_io_functions_t){.read = read_byte});
    setvbuf(stdin, 0, _IONBF, 0);
    atexit(end_normally);
    alarm(SECONDS);
}
