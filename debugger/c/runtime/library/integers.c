/* Integers in text. */
#include "wrappers.h"

#include <limits.h>

static u32 digit_of(u32 element) {
    return element - '0' < 10 ? element - '0' : (element | 32) - 'a' < 26 ? (element | 32) - 'a' + 10 : 36;
}

/* strtol and its family: see the library's integers.c. It reads one element beyond the numeral. */
u64 m_lib___merger_integer(ptr text, int width, u32 base, int is_signed, int binary_prefix, u64 *length, int *error) {
    u64 i = 0, end = 0, total = 0;
    u32 next = m_element(text, 0, width);
    while (next == ' ' || next - '\t' < 5)
        next = m_element(text, ++i, width);
    int negative = next == '-', too_large = 0;
    if (negative || next == '+')
        next = m_element(text, ++i, width);
    if (next == '0') {
        next = m_element(text, end = ++i, width);
        u32 named = (next | 32) == 'x' ? 16 : (next | 32) == 'b' && binary_prefix ? 2 : 0;
        if (named && (!base || base == named))
            base = named, next = m_element(text, ++i, width);
        base = base ? base : 8;
    }
    for (base = base ? base : 10; digit_of(next) < base; next = m_element(text, end = ++i, width)) {
        too_large |= __builtin_mul_overflow(total, base, &total);
        too_large |= __builtin_add_overflow(total, digit_of(next), &total);
    }
    u64 limit = is_signed ? (u64)LONG_MAX + negative : ULONG_MAX;
    too_large |= total > limit;
    if (length)
        *(u64 *)m_writable((ptr)length, sizeof *length) = end * width;
    if (error && too_large)
        *error = ERANGE;
    return too_large ? limit : negative ? -total : total;
}

long m_lib_atol(ptr text) { return m_lib___merger_integer(text, 1, 10, 1, 0, NULL, NULL); }
int m_lib_atoi(ptr text) { return m_lib_atol(text); }
