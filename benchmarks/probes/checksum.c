// Paths that meet in every round, each with a sum of its own that the assertion depends on.
#include <assert.h>

extern _Bool __VERIFIER_nondet_bool(void);

#ifndef ROUNDS
#define ROUNDS 9
#endif

int main(void) {
    unsigned long sum = 1;
    for (int i = 0; i < ROUNDS; i++) {
        if (__VERIFIER_nondet_bool())
            sum = (sum ^ sum >> 7) * 2654435761u + 1;
        else
            sum = (sum ^ sum >> 11) * 40503u + 2;
    }
    assert(sum != 0x0123456789abcdef);
    return 0;
}
