#include <assert.h>

_Bool __VERIFIER_nondet_bool(void);
unsigned __VERIFIER_nondet_uint(void);
void __VERIFIER_assume(int);

/* Both are 0 until the search changes them. */
#define toss() __VERIFIER_nondet_bool()
#define number() __VERIFIER_nondet_uint()

/* Two paths with the same state, and a place for later paths to merge. */
#define FORK() do { if (toss()) { int unused = 1; } } while (0)
