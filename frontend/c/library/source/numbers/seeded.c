/* when: srand srandom srand48 */
/* A fixed seed gives glibc's own sequence. After any other, such as the time, the numbers are input.
   That is wider than the truth if a seed comes twice, so the replay checks that they agree. */
#include "library.h"

long __merger_nth_random(unsigned seed, size_t index);
int __real_rand(void);
long __real_random(void);
long __real_lrand48(void);
void __real_srandom(unsigned seed);
void __real_srand48(long seed);

struct generator { size_t seed, state; int is_seeded, is_fixed, is_used; };
static struct generator usual, wide;

static void sow(struct generator *generator, unsigned seed, size_t state) {
    int is_fixed = __merger_is_fixed("seed is fixed", seed);
    if (is_fixed && seed == 1 && generator->is_used && !generator->is_seeded)
        __merger_beyond("the seed 1 repeats numbers that were taken as input");
    /* A new seed gets a path of its own, on which any numbers replay. */
    if (!is_fixed && generator->is_seeded && seed != generator->seed)
        generator->is_seeded = 2;
    generator->seed = seed, generator->state = state;
    generator->is_seeded |= 1, generator->is_fixed = is_fixed;
}

void srandom(unsigned seed) { __real_srandom(seed), sow(&usual, seed, 0); }
void srand(unsigned seed) { srandom(seed); }

int rand(void) {
    usual.is_used = 1;
    return usual.is_fixed ? (int)__merger_nth_random(usual.seed, usual.state++) : __real_rand();
}

long random(void) {
    usual.is_used = 1;
    return usual.is_fixed ? __merger_nth_random(usual.seed, usual.state++) : __real_random();
}

void srand48(long seed) {
    __real_srand48(seed), sow(&wide, (unsigned)seed, (size_t)(unsigned)seed << 16 | 0x330e);
}

static long next48(void) { return (long)(wide.state = (wide.state * 0x5deece66d + 11) << 16 >> 16); }

long lrand48(void) { return wide.is_fixed ? next48() >> 17 : __real_lrand48(); }

long mrand48(void) {
    return wide.is_fixed ? (int)(next48() >> 16) : __merger_draw("mrand48", -0x80000000l, 0x7fffffff);
}

double drand48(void) {
    return (wide.is_fixed ? next48() : __merger_draw("drand48 * 2^48", 0, (1l << 48) - 1)) * 0x1p-48;
}
