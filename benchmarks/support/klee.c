/* A small environment for KLEE, which is much faster than its C library with symbolic stdin.
   Output constrains nothing. fgets and atoi give any result, so a test holds no text for them. */
#include <stddef.h>

void klee_make_symbolic(void *, size_t, const char *);

/* The comparison keeps a _Bool to 0 and 1. */
#define SOURCE(type, suffix)                                    \
    type __VERIFIER_nondet_##suffix(void) {                     \
        union { type value; unsigned char byte; } any;          \
        klee_make_symbolic(&any, sizeof any, #suffix);          \
        return (type)2 == 1 ? any.byte != 0 : any.value;        \
    }
#include "nondet.h"

void *stdin;
static unsigned char input[STDIN_BYTES];
static size_t used;

size_t fread(void *to, size_t size, size_t count, void *stream) {
    size_t got = 0;
    if (!used)
        klee_make_symbolic(input, sizeof input, "stdin");
    while (got < size * count && used < sizeof input)
        ((unsigned char *)to)[got++] = input[used++];
    return size ? got / size : 0;
}

int getchar(void) {
    unsigned char byte;
    return fread(&byte, 1, 1, stdin) ? byte : -1;
}

char *fgets(char *to, int size, void *stream) { return __VERIFIER_nondet_int() ? to : NULL; }
int atoi(const char *text) { return __VERIFIER_nondet_int(); }
int rand(void) { return __VERIFIER_nondet_int() & 0x7fffffff; }
void srand(unsigned seed) {}
long time(long *now) { return 0; }
int printf(const char *format, ...) { return 0; }
int puts(const char *text) { return 0; }
