/* After a fixed seed the real generators run. Otherwise the witness gives the numbers, and one seed
   must give one sequence. */
#include "support.h"

#include <sys/random.h>

enum { UNSTATED = -1, REMEMBERED = 1 << 12 };

struct generator { long is_fixed; unsigned seed; size_t taken; };
static struct generator usual = {UNSTATED}, wide = {UNSTATED};

static void sow(struct generator *generator, unsigned seed) {
    *generator = (struct generator){merger_answer("seed is fixed", UNSTATED), seed};
}

/* `source` tells apart the functions that make different numbers of one sequence. */
static long agreed(struct generator *generator, const char *source, long value) {
    static struct told { const char *source; unsigned seed; size_t index; long value; } all[REMEMBERED];
    static size_t count;
    struct told now = {source, generator->seed, generator->taken++, value};
    if (generator->is_fixed == UNSTATED)
        return value;
    for (struct told *told = all; told < all + count; told++)
        if (told->source == source && told->seed == now.seed && told->index == now.index) {
            if (told->value != value && merger_was_given)
                merger_refuse(source);
            return told->value;
        }
    if (count < REMEMBERED)
        all[count++] = now;
    return value;
}

#define NEXT(generator, name, given) \
    (generator.is_fixed > 0 ? REAL(name)() : agreed(&generator, #name, given))

void standin_srandom(unsigned seed) { REAL(srandom)(seed), sow(&usual, seed); }
void standin_srand(unsigned seed) { REAL(srand)(seed), sow(&usual, seed); }
void standin_srand48(long seed) { REAL(srand48)(seed), sow(&wide, seed); }

long source_random(void) { return NEXT(usual, random, merger_value()); }
int source_rand(void) { return source_random(); }
long source_lrand48(void) { return NEXT(wide, lrand48, merger_value()); }
long standin_mrand48(void) { return NEXT(wide, mrand48, merger_between("mrand48", INT_MIN, INT_MAX, 0)); }

double standin_drand48(void) {
    if (wide.is_fixed > 0)
        return REAL(drand48)();
    return agreed(&wide, "drand48", merger_between("drand48 * 2^48", 0, (1l << 48) - 1, 0)) * 0x1p-48;
}

int standin_rand_r(unsigned *state) {
    static long last_fixed = -1;
    struct generator own = {1, *state};
    if (*state != last_fixed)
        sow(&own, *state);
    int real = REAL(rand_r)(state);
    if (own.is_fixed > 0)
        return last_fixed = *state, real;
    return agreed(&own, "rand_r", merger_between("rand_r", 0, RAND_MAX, 0));
}

unsigned standin_arc4random_uniform(unsigned bound) {
    unsigned value = merger_answer("arc4random_uniform", 0);
    return value < bound ? value : 0;
}

void standin_arc4random_buf(void *to, size_t count) { __merger_input_bytes(to, count, "arc4random_buf"); }

ssize_t standin_getrandom(void *to, size_t count, unsigned flags) {
    enum { INSECURE = 4 };
    if (REAL(getrandom)(to, 0, flags) < 0 && errno == EINVAL)
        return -1;
    if (flags & GRND_NONBLOCK && !(flags & INSECURE) && HAPPENS("getrandom fails"))
        return FAIL(EAGAIN);
    return __merger_input_bytes(to, count, "getrandom"), count;
}

int standin_getentropy(void *to, size_t count) {
    return count > 256 ? REAL(getentropy)(to, count) : (__merger_input_bytes(to, count, "getentropy"), 0);
}
