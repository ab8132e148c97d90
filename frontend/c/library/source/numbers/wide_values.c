/* A value of 128 bits is two in the witness, the low half first. */
#include "library.h"

typedef unsigned __int128 wide;

static wide drawn(const char *low_name, const char *high_name) {
    wide low = (unsigned long)ANY_WORD(low_name);
    wide high = (unsigned long)ANY_WORD(high_name);
    return high << 64 | low;
}

wide __VERIFIER_nondet_uint128(void) {
    return drawn("__VERIFIER_nondet_uint128 low", "__VERIFIER_nondet_uint128 high");
}

__int128 __VERIFIER_nondet_int128(void) {
    return (__int128)drawn("__VERIFIER_nondet_int128 low", "__VERIFIER_nondet_int128 high");
}
