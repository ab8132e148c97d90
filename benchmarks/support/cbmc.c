/* What CBMC needs beside its own library. To it, a variable that is not set holds any value. */
#include <stdio.h>

#define SOURCE(type, suffix) \
    type __VERIFIER_nondet_##suffix(void) { type any; return any; }
#include "nondet.h"

void srand(unsigned seed) {}

/* Its own model is a loop, which would need an unwinding. */
size_t fread(void *to, size_t size, size_t count, FILE *stream) {
    size_t got;
    __CPROVER_assume(got <= count);
    __CPROVER_havoc_slice(to, size * count);
    return got;
}
