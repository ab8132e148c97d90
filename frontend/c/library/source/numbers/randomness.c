/* Random numbers are input, unless they come from a fixed seed: see seeded.c. */
#include "library.h"

/* functions: rand random lrand48 mrand48 drand48 rand_r srand srandom srand48
   explored: is any number after another seed
   gaps: starts again with the seed 1
   impossible: strays from the sequence of a fixed seed; gives two sequences for a fixed seed */
/* functions: arc4random arc4random_uniform arc4random_buf getrandom getentropy
   exact: rejects wrong arguments
   explored: gives any bytes; has no entropy yet
   impossible: reaches its bound */

int rand_r(unsigned *state) {
    static size_t last_fixed = -1;
    int is_fixed = *state == last_fixed || __merger_is_fixed("seed is fixed", *state);
    unsigned next = *state, result = 0;
    for (int round = 0; round < 3; round++) {
        next = next * 1103515245 + 12345;
        result = result << 10 ^ (next >> 16 & (round ? 1023 : 2047));
    }
    *state = next;
    if (!is_fixed)
        return (int)__merger_draw("rand_r", 0, 0x7fffffff);
    return last_fixed = next, (int)result;
}

long mrand48(void) { return __merger_draw("mrand48", -0x80000000l, 0x7fffffff); }
double drand48(void) { return __merger_draw("drand48 * 2^48", 0, (1l << 48) - 1) * 0x1p-48; }

unsigned arc4random_uniform(unsigned bound) {
    return (unsigned)__merger_answer("arc4random_uniform", 0, WHEN(bound != 0, bound - 1, 0), 0);
}

ssize_t getrandom(void *to, size_t count, unsigned flags) {
    enum { GRND_NONBLOCK = 1, GRND_RANDOM = 2, GRND_INSECURE = 4 };
    if (flags > 7 || (flags & GRND_RANDOM && flags & GRND_INSECURE))
        return FAIL(EINVAL, -1);
    if (flags & GRND_NONBLOCK && !(flags & GRND_INSECURE) && HAPPENS("getrandom fails"))
        return FAIL(EAGAIN, -1);
    __merger_input_bytes(to, count, "getrandom");
    return (ssize_t)count;
}

int getentropy(void *to, size_t count) {
    return count > 256 ? FAIL(EIO, -1) : (__merger_input_bytes(to, count, "getentropy"), 0);
}

void arc4random_buf(void *to, size_t count) { __merger_input_bytes(to, count, "arc4random_buf"); }
