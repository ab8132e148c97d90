#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>
#include "show.h"

#define OPERATORS(a, b) printf("%lld %lld %lld %lld %lld %lld %lld %lld %d %d %d %d\n", \
    (long long)(a + b), (long long)(a - b), (long long)(a * b), (long long)(a / b), \
    (long long)(a % b), (long long)(a & b), (long long)(a | b), (long long)(a ^ b), \
    a < b, a >= b, a == b, (int)sizeof(a + b))
#define BOTH(A, a, B, b) { A x = a; B y = b; OPERATORS(x, y); OPERATORS((A)a, (B)b); }

enum small { NONE, ONE, TEN = 10, ELEVEN };
enum negative { BELOW = -1 };
enum wide { WIDE = 1L << 40, TOP = 1u << 31 };
enum __attribute__((packed)) tiny { TINY = 200 };
typedef int byte_sized __attribute__((mode(QI)));

static void integers(void) {
    BOTH(int, -7, int, 2) BOTH(int, -7, unsigned, 2) BOTH(long, -7, unsigned, 2)
    BOTH(char, -100, unsigned char, 200) BOTH(short, 7, long long, -2)
    BOTH(unsigned long, 9, long long, -4) BOTH(bool, 5, unsigned short, 3)
    int n = -9; unsigned u = 1; unsigned char c = 250; signed char s = 127; bool b = 0;
    SHOW(n >> 1); SHOW(u << 31); SHOW(u << 5L); SHOW(-u); SHOW(~c); SHOW(!n); SHOW(!!n); SHOW(+c);
    SHOW(c += 10); SHOW(c -= 5); SHOW(c++); SHOW(c); SHOW(++s); SHOW(s--); SHOW(c >>= 1);
    SHOW(n /= 2u); SHOW(n %= 5); SHOW(n <<= 2); SHOW(n |= 3); SHOW(n ^= 9); SHOW(n *= 1.5);
    SHOW(b--); SHOW(b); SHOW(++b); SHOW(b += 2); SHOW(b = 256); SHOW(b = &n); SHOW(b = 0.1);
    SHOW((bool)(u << 8)); SHOW((char)(u << 8) ? 1 : 2); SHOW(n ? -1 : u); SHOW(n && u); SHOW(0 || !u);
    SHOW(-1 < 0u); SHOW(-1L < 0u); SHOW(INT_MIN); SHOW(ULLONG_MAX); SHOW(0b101 + 017 + 0x1F);
    SHOW(ELEVEN); SHOW((enum small)-1 > 0); SHOW((enum negative)-1 > 0); SHOW(WIDE); SHOW(TOP);
    SHOW(sizeof(enum wide)); SHOW(sizeof(enum tiny)); SHOW((byte_sized)200); SHOW(sizeof NONE);
    TYPE(2147483648); TYPE(0x80000000); TYPE(1ul); TYPE(1ll + 1ul); TYPE(c + c); TYPE(c << 1L);
    TYPE('a'); TYPE(L'a'); TYPE(u'a'); TYPE("a"); TYPE(sizeof c); TYPE(&n - &n); TYPE(n ? c : c);
    TYPE(n ? &n : (void *)0); TYPE(n ? &n : (void *)&n); TYPE(1.f + 1L); TYPE((c, s)); TYPE(__func__);
}

static void characters(void) {
    SHOW('\377'); SHOW('ab'); SHOW('\e'); SHOW('\''); SHOW(L'é'); SHOW(U'\U0001F600'); SHOW(L'\xffff');
    BYTES("a\0\1" "23\x41" "b\u00e9é\n"); BYTES(L"a" "é\x100"); BYTES(u"😀"); BYTES(u8"é");
    SHOW(wcslen(L"four")); SHOW("text"[2]); SHOW(1["text"]);
}

static double folded[] = {1.0 / 3, 1e308 * 10, -0.0, 0x1.8p-1074, 1e-400, 5 > 2.5, (float)0.1, -1 / 0.0};
static long double precise[] = {0.1L, 1.0L / 3, LDBL_MAX, LDBL_MIN / 8, UINT64_MAX};

static void reals(void) {
    float f = 0.1f; double d = -2.75, zero = 0; long double l = 1e-4000L; uint64_t big = UINT64_MAX;
    REAL(f + d); REAL(f * f); REAL(l / 3); REAL(-zero); REAL(big); REAL((float)big); REAL(f++);
    REAL(d -= 1); REAL(16777217.f); REAL(.5e1); REAL(FLT_MAX); REAL(DBL_EPSILON); REAL(0.1f + 0.2);
    SHOW(d); SHOW((unsigned char)-d); SHOW((int)-2.9); SHOW(d < f); SHOW(!zero); SHOW(-zero ? 1 : 2);
    for (int i = 0; i < 8; i++) REAL(folded[i]);
    for (int i = 0; i < 5; i++) REAL(precise[i]);
    double kinds[] = {NAN, INFINITY, -HUGE_VAL, 0, -DBL_MIN / 2, 1};
    for (int i = 0; i < 6; i++) {
        double x = kinds[i];
        printf("%d %d %d %d %d %d %d %d\n", isnan(x), isinf(x), isfinite(x), isnormal(x),
               fpclassify(x), !!signbit(x), isless(x, 1.0), isunordered(x, 1.0));
    }
}

#define OVERFLOWS(A, B, R) for (int i = 0; i < 9; i++) for (int j = 0; j < 9; j++) { \
    A a = edges[i]; B b = edges[j]; R sum, difference, product; \
    int flags = __builtin_add_overflow(a, b, &sum) + 2 * __builtin_sub_overflow(a, b, &difference) \
        + 4 * __builtin_mul_overflow(a, b, &product); \
    printf("%d %ld %ld %ld\n", flags, (long)sum, (long)difference, (long)product); }

static void builtins(void) {
    long edges[] = {0, 1, -1, 2, -128, INT_MAX, INT_MIN, LONG_MAX, LONG_MIN};
    OVERFLOWS(int, int, int) OVERFLOWS(long, long, long) OVERFLOWS(unsigned long, long, unsigned long)
    OVERFLOWS(long, unsigned long, signed char)
    for (unsigned long x = 1; x < 1ul << 62; x = x * 1234 + 6) {
        unsigned low = x;
        printf("%d %d %d %d %d %d %x %x %lx\n", __builtin_popcount(low), __builtin_clz(low),
               __builtin_ctz(low), __builtin_clzll(x), __builtin_ctzl(x), __builtin_parityl(x),
               __builtin_bswap16(x), __builtin_bswap32(x), __builtin_bswap64(x));
    }
    SHOW(__builtin_constant_p(1 + 2)); SHOW(__builtin_constant_p(edges[0]));
    SHOW(__builtin_types_compatible_p(const int, int)); SHOW(__builtin_types_compatible_p(long, long long));
    SHOW(__builtin_types_compatible_p(int[], int[3])); SHOW(__builtin_expect(edges[3], 0));
    SHOW(sizeof __builtin_choose_expr(0, 'a', 1.0)); SHOW(__builtin_strlen("abc"));
}

int main(void) {
    integers();
    characters();
    reals();
    builtins();
    return 3;
}
