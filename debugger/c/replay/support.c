/* Start-up, the arguments, the environment, and the values in call order. */
#include "support.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

const struct named *merger_named;
char merger_scratch[PATH_MAX];
static const unsigned long *first_value, *values, *values_end;

static void *mapped(const char *name, size_t *size) {
    int file = REAL(open)(name, O_RDONLY);
    *size = file < 0 ? 0 : REAL(lseek)(file, 0, SEEK_END);
    void *bytes = *size ? REAL(mmap)(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    REAL(close)(file);
    return bytes;
}

/* A block of zeros that is no leak, whatever the program does with it. */
static char *lasting(size_t size) {
    static struct kept { struct kept *older; char *block; } *volatile newest;
    struct kept *kept = REAL(malloc)(sizeof *kept);
    *kept = (struct kept){newest, REAL(calloc)(size, 1)};
    return (newest = kept)->block;
}

/* The loader and the sanitizers have read their variables by now, so a witness cannot steer them.
   As in the model, zeros follow each value. */
static void set_environment(void) {
    enum { ZEROS = 4096 + 8 };
    static char *none[1];
    environ = none;
    for (const struct named *item = merger_named; item->kind; item = after(item)) {
        if (item->kind != 'v')
            continue;
        char *setting = lasting(item->name_length + 1ul + item->length + ZEROS);
        REAL(sprintf)(setting, "%s=%s", item->name, bytes_of(item));
        REAL(putenv)(setting);
    }
}

/* A sanitizer sees where a block ends. The byte in front keeps `free` from accepting it. */
static void move_arguments(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        arguments[i] = REAL(strcpy)(lasting(REAL(strlen)(arguments[i]) + 2) + 1, arguments[i]);
}

__attribute__((constructor(101))) static void start(int count, char **arguments) {
    REAL(prctl)(PR_SET_PDEATHSIG, SIGKILL);
    if (REAL(poll)(&(struct pollfd){.fd = 2}, 1, 0) > 0) /* the driver has gone already */
        _exit(97);
    REAL(realpath)("..", merger_scratch);
    size_t size;
    values = first_value = mapped("../witness.values", &size);
    values_end = values + size / sizeof *values;
    merger_named = mapped("../witness.stdin.named", &size);
    set_environment(), move_arguments(count, arguments);
}

unsigned long merger_value(void) { return values < values_end ? *values++ : 0; }

double merger_double(void) {
    return (union { unsigned long bits; double real; }){merger_value()}.real;
}

float merger_float(void) { return merger_double(); }

long merger_answer(const char *source, long usual) {
    int is_given = values < values_end && is_from(merger_named, values - first_value, source);
    return is_given ? (long)*values++ : usual;
}

long __merger_draw(const char *source, long least, long most) {
    long value = merger_answer(source, 0);
    return value < least ? least : value > most ? most : value;
}

static void deliver(void *to, size_t count, size_t given) {
    size_t left = (values_end - values) * sizeof *values;
    given = given < left ? given : left;
    if (count)
        memset(to, 0, count), memcpy(to, values, given < count ? given : count);
    values += (given + 7) / 8;
}

void __merger_input_bytes(void *to, size_t count, const char *name) {
    deliver(to, count, merger_value());
}

long __merger_receive(void *to, size_t most) {
    long given = merger_value();
    if (given < 0)
        return -1;
    size_t count = (size_t)given < most ? (size_t)given : most;
    return deliver(to, count, given), count;
}

void standin___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}

long merger_time(long *out) {
    long now = merger_value();
    if (out)
        *out = now;
    return now;
}

void merger_blocked(void) { _exit(98); }
void __wrap_dlsym(void) { merger_blocked(); }

/* The other primitives of the library's files that are compiled in. */

void __merger_beyond(const char *reason) { merger_blocked(); }
long __merger_choose(int holds, long then, long otherwise) { return holds ? then : otherwise; }
void *__real_malloc(size_t size) { return REAL(malloc)(size); }
void *__real_calloc(size_t count, size_t size) { return REAL(calloc)(count, size); }
void *__real_realloc(void *block, size_t size) { return REAL(realloc)(block, size); }

void __merger_check_read(const volatile char *bytes, size_t count) {
    while (count--)
        (void)*bytes++;
}

/* Stands in for main when the entry is another function. */
__attribute__((weak)) void merger_entry(void);
int merger_main(void) { return merger_entry(), 0; }
