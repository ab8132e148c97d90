/* Inputs for a plain build: zeros, as on merger's first run. */
#define SOURCE(type, suffix) \
    __attribute__((weak)) type __VERIFIER_nondet_##suffix(void) { return 0; }
#include "nondet.h"
