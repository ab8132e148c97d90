/* Start-up, the arguments, the environment, and the values in call order. */
#include "support.h"

#include <sys/resource.h>

const struct named *merger_named;
char merger_scratch[PATH_MAX];
int merger_was_given;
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
   A sanitizer sees where each value ends. */
static void set_environment(void) {
    static char *none[1];
    environ = none;
    for (const struct named *item = merger_named; item->kind; item = after(item)) {
        if (item->kind != 'v')
            continue;
        char *setting = lasting(item->name_length + 1ul + item->length + 1);
        REAL(sprintf)(setting, "%s=%s", item->name, bytes_of(item));
        REAL(putenv)(setting);
    }
}

/* A sanitizer sees where a block ends. The byte in front keeps `free` from accepting it. */
static void move_arguments(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        arguments[i] = REAL(strcpy)(lasting(REAL(strlen)(arguments[i]) + 2) + 1, arguments[i]);
}

/* As on most systems, whatever the user's own limit is. */
static void limit_stack(void) {
    enum { USUAL = 8 << 20 };
    struct rlimit limit;
    REAL(getrlimit)(RLIMIT_STACK, &limit);
    limit.rlim_cur = limit.rlim_max < USUAL ? limit.rlim_max : USUAL;
    REAL(setrlimit)(RLIMIT_STACK, &limit);
}

__attribute__((constructor(101))) static void start(int count, char **arguments) {
    if (REAL(poll)(&(struct pollfd){.fd = 2}, 1, 0) > 0) /* the driver has gone already */
        _exit(97);
    REAL(realpath)("..", merger_scratch);
    size_t size;
    values = first_value = mapped("../witness.values", &size);
    values_end = values + size / sizeof *values;
    merger_named = mapped("../witness.stdin.named", &size);
    unsigned char **stops = mapped("../witness.stops", &size);
    merger_set_breakpoints(stops, size / sizeof *stops);
    set_environment(), move_arguments(count, arguments), limit_stack();
    errno = 0;
}

unsigned long merger_value(void) { return (merger_was_given = values < values_end) ? *values++ : 0; }

double merger_double(void) {
    return (union { unsigned long bits; double real; }){merger_value()}.real;
}

float merger_float(void) { return merger_double(); }

int merger_is_next(const char *source) {
    return values < values_end && is_from(merger_named, values - first_value, source);
}

long merger_answer(const char *source, long usual) {
    return (merger_was_given = merger_is_next(source)) ? (long)*values++ : usual;
}

void merger_refuse(const char *what) {
    merger_say("\nmerger: the real library could not give this answer to "), merger_say(what);
    merger_say("\n"), _exit(96);
}

long merger_between(const char *source, long least, long most, long usual) {
    long value = merger_answer(source, usual);
    if (value < least || value > most)
        merger_refuse(source);
    return value;
}

int merger_one_of(const char *source, const int *numbers, size_t count) {
    long value = merger_answer(source, *numbers);
    for (size_t i = 0; i < count; i++)
        if (value == numbers[i] && (value || !i))
            return value;
    merger_refuse(source);
}

long __merger_draw(const char *source, long least, long most) {
    long value = merger_answer(source, 0);
    return value < least ? least : value > most ? most : value;
}

const void *merger_bytes(long *count) {
    long given = merger_value(), left = (values_end - values) * sizeof *values;
    const void *bytes = values;
    *count = given < left ? given : left;
    values += *count < 0 ? 0 : (*count + 7) / 8;
    return bytes;
}

void __merger_input_bytes(void *to, size_t count, const char *name) {
    long given;
    const void *bytes = merger_bytes(&given);
    if (count)
        memset(to, 0, count), memcpy(to, bytes, (size_t)given < count ? (size_t)given : count);
}

unsigned __int128 standin___VERIFIER_nondet_uint128(void) {
    unsigned long low = merger_value();
    return (unsigned __int128)merger_value() << 64 | low;
}

__int128 standin___VERIFIER_nondet_int128(void) { return standin___VERIFIER_nondet_uint128(); }

void standin___VERIFIER_assume(int holds) {
    if (!holds)
        _exit(0);
}

void merger_blocked(void) { _exit(98); }
void __wrap_dlsym(void) { merger_blocked(); }

void merger_touch(const void *bytes, size_t count) {
    for (const volatile char *at = bytes; count--;)
        (void)*at++;
}

/* Stands in for main when the entry is another function. */
__attribute__((weak)) void merger_entry(void);
int merger_main(void) { return merger_entry(), 0; }
