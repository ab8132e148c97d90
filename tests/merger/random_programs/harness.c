/* Runs the program that it is linked with on every input, in depth-first order of its choices.

   A run repeats the choices of the one before up to the last that has another value. Runs share a
   process, whose variables are set back between them, until a sanitizer reports a fault.

   Each run prints one line of four fields with tabs between them: its ending, a hash of its
   control path, its probes, and the return addresses on the stack at its end. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BROKEN = 70, TOO_MANY_RUNS = 71, FRAMES = 16, SECONDS = 120, STATES = 4096, CHOICES = 4096 };

/* What outlasts a run and its process. */
static struct {
    long runs_left;
    unsigned depth, is_done;
    struct { unsigned value, count; } choices[CHOICES];
    unsigned long states[STATES]; /* The hashes of those seen, and then zeros. */
    char probes[1 << 16];
    jmp_buf next_run;
} *all;
static unsigned chosen;
static int stdin_left;
static unsigned long path;
static size_t probes_used;

static void record(const char *ending, const char *detail, int failed) {
    void *frames[FRAMES];
    int depth = failed ? backtrace(frames, FRAMES) : 0;
    printf("%s%s\t%lx\t%.*s\t", ending, detail, path, (int)probes_used, all->probes);
    for (int i = 0; i < depth; i++)
        printf("%p ", frames[i]);
    puts("");
    fflush(stdout);
    if (--all->runs_left < 0)
        _exit(TOO_MANY_RUNS);
    while (all->depth && ++all->choices[all->depth - 1].value == all->choices[all->depth - 1].count)
        all->depth--;
    all->is_done = !all->depth;
}

static _Noreturn void end_run(const char *ending, int failed) {
    record(ending, "", failed);
    longjmp(all->next_run, 1);
}

unsigned choose(unsigned count) {
    if (chosen == CHOICES)
        _exit(TOO_MANY_RUNS);
    if (chosen == all->depth)
        all->choices[chosen].value = 0, all->choices[chosen].count = count, all->depth++;
    return all->choices[chosen++].value;
}

unsigned probe(unsigned site, unsigned first, unsigned second) {
    if (probes_used > sizeof all->probes - 64)
        _exit(TOO_MANY_RUNS);
    probes_used += sprintf(all->probes + probes_used, "%u,%u,%u ", site, first, second);
    return first;
}

/* Ends a run whose state another has had, since that one goes everywhere that this could. */
void visit(const long *values, unsigned long count) {
    unsigned long hash = 1, *at = all->states;
    if (chosen < all->depth) /* The run before has come this way. */
        return;
    while (count--)
        hash = (hash ^ hash >> 29 ^ *values++) * 0x9e3779b97f4a7c15 + 1;
    for (; *at; at++)
        if (*at == hash)
            end_run("exit", 0);
    if (at == all->states + STATES - 1)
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
        end_run("exit", 0);
}

void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
    end_run("assertion", 1);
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
    record(__asan_get_report_description(), __asan_get_report_access_type() ? " write" : " read", 1);
    _exit(0);
}

void __ubsan_on_report(void) {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    record(kind, "", 1);
    _exit(0);
}

void exit(int status) { end_run("exit", 0); }

/* All the variables of the program and of this file. A sanitizer would object to memcpy. */
extern char __data_start[], _end[];

static void copy(volatile char *to, const char *from) {
    for (long i = 0; i < _end - __data_start; i++)
        to[i] = from[i];
}

static void *shared(size_t size) {
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int __real_main(void);

static void run_on(const char *at_start) {
    alarm(SECONDS);
    setjmp(all->next_run);
    if (all->is_done)
        _exit(0);
    copy(__data_start, at_start);
    stdin = fopencookie(0, "r", (cookie_io_functions_t){.read = read_byte});
    setvbuf(stdin, 0, _IONBF, 0);
    exit(__real_main());
}

int __wrap_main(void) {
    void *frame;
    backtrace(&frame, 1); /* Loads the unwinder once, not in every process. */
    all = shared(sizeof *all);
    all->runs_left = atol(getenv("MAX_RUNS"));
    stdin_left = atoi(getenv("STDIN_BYTES"));
    char *at_start = shared(_end - __data_start);
    copy(at_start, __data_start);
    for (int status; !all->is_done;) {
        pid_t child = fork();
        if (child == 0)
            run_on(at_start);
        if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
            _exit(BROKEN);
        if (WEXITSTATUS(status))
            _exit(WEXITSTATUS(status));
    }
    _exit(0);
}
