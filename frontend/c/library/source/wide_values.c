/* A value of 128 bits is two in the witness, the low half first. */
#include "system.h"

typedef unsigned __int128 wide;

static wide drawn(const char *low_name, const char *high_name) {
    wide low = (unsigned long)__merger_draw(low_name, -__LONG_MAX__ - 1, __LONG_MAX__);
    wide high = (unsigned long)__merger_draw(high_name, -__LONG_MAX__ - 1, __LONG_MAX__);
    return high << 64 | low;
}

wide __VERIFIER_nondet_uint128(void) {
    return drawn("__VERIFIER_nondet_uint128 low", "__VERIFIER_nondet_uint128 high");
}

__int128 __VERIFIER_nondet_int128(void) {
    return (__int128)drawn("__VERIFIER_nondet_int128 low", "__VERIFIER_nondet_int128 high");
}
