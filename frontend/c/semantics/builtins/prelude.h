/* What gcc knows without a header. This text is not preprocessed, beyond losing its comments.

   A prototype of __builtin_NAME stands for the library function NAME, and gives its type to a
   call of NAME that has no declaration. Definitions become synthetic functions: no branches. */

typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;

_Noreturn void __builtin_trap(void) __asm__("abort");
_Noreturn void __builtin_abort(void);
_Noreturn void __builtin_exit(int);
_Noreturn void __builtin__exit(int);
_Noreturn void __builtin__Exit(int);
int __builtin_setjmp(void *);
_Noreturn void __builtin_longjmp(void *, int);
void *__builtin_alloca(unsigned long);
void *__builtin_malloc(unsigned long);
void *__builtin_calloc(unsigned long, unsigned long);
void *__builtin_realloc(void *, unsigned long);
void __builtin_free(void *);
void *__builtin_memcpy(void *, const void *, unsigned long);
void *__builtin_mempcpy(void *, const void *, unsigned long);
void *__builtin_memmove(void *, const void *, unsigned long);
void *__builtin_memset(void *, int, unsigned long);
void *__builtin_memchr(const void *, int, unsigned long);
int __builtin_memcmp(const void *, const void *, unsigned long);
void __builtin_bzero(void *, unsigned long);
unsigned long __builtin_strlen(const char *);
unsigned long __builtin_strnlen(const char *, unsigned long);
unsigned long __builtin_strspn(const char *, const char *);
unsigned long __builtin_strcspn(const char *, const char *);
int __builtin_strcmp(const char *, const char *);
int __builtin_strncmp(const char *, const char *, unsigned long);
char *__builtin_strcpy(char *, const char *);
char *__builtin_stpcpy(char *, const char *);
char *__builtin_strncpy(char *, const char *, unsigned long);
char *__builtin_strcat(char *, const char *);
char *__builtin_strncat(char *, const char *, unsigned long);
char *__builtin_strchr(const char *, int);
char *__builtin_strrchr(const char *, int);
char *__builtin_strstr(const char *, const char *);
char *__builtin_strpbrk(const char *, const char *);
char *__builtin_strdup(const char *);
char *__builtin_strndup(const char *, unsigned long);
int __builtin_printf(const char *, ...);
int __builtin_fprintf(void *, const char *, ...);
int __builtin_sprintf(char *, const char *, ...);
int __builtin_snprintf(char *, unsigned long, const char *, ...);
int __builtin_vsprintf(char *, const char *, __builtin_va_list);
int __builtin_vsnprintf(char *, unsigned long, const char *, __builtin_va_list);
int __builtin_scanf(const char *, ...);
int __builtin_sscanf(const char *, const char *, ...);
int __builtin_puts(const char *);
int __builtin_putchar(int);
int __builtin_abs(int);
long __builtin_labs(long);
long long __builtin_llabs(long long);
int __builtin_ffs(int);
int __builtin_ffsl(long);
int __builtin_ffsll(long long);
double __builtin_fabs(double);
float __builtin_fabsf(float);
long double __builtin_fabsl(long double);
double __builtin_copysign(double, double);
float __builtin_copysignf(float, float);
double __builtin_sqrt(double);
float __builtin_sqrtf(float);
double __builtin_floor(double);
double __builtin_ceil(double);
double __builtin_round(double);
double __builtin_fmod(double, double);
double __builtin_pow(double, double);
double __builtin_exp(double);
double __builtin_log(double);
double __builtin_sin(double);
double __builtin_cos(double);
double __builtin_tan(double);

static inline unsigned short __builtin_bswap16(unsigned short x) {
    return (x & 255u) << 8 | x >> 8;
}

static inline unsigned __builtin_bswap32(unsigned x) {
    return (x & 255) << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

static inline unsigned long __builtin_bswap64(unsigned long x) {
    return (unsigned long)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32);
}

static inline int __builtin_popcountl(unsigned long x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
    x += x >> 8;
    x += x >> 16;
    return (x + (x >> 32)) & 127;
}

static inline int __builtin_leading(unsigned long x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    x |= x >> 16;
    return __builtin_popcountl(~(x | x >> 32));
}

static inline int __builtin_trailing(unsigned long x) { return __builtin_popcountl(~x & (x - 1)); }
static inline int __builtin_parityl(unsigned long x) { return __builtin_popcountl(x) & 1; }
static inline int __builtin_popcount(unsigned x) { return __builtin_popcountl(x); }
static inline int __builtin_parity(unsigned x) { return __builtin_parityl(x); }
static inline int __builtin_popcountll(unsigned long long x) { return __builtin_popcountl(x); }
static inline int __builtin_parityll(unsigned long long x) { return __builtin_parityl(x); }
static inline int __builtin_clrsbl(long x) { return __builtin_leading(x ^ x >> 63) - 1; }
static inline int __builtin_clrsbll(long long x) { return __builtin_clrsbl(x); }
static inline int __builtin_clrsb(int x) { return __builtin_clrsbl(x) - 32; }

/* For a zero, gcc leaves these counts undefined, and the processor gives what a register held. */
static inline int __builtin_unless_zero(unsigned long x, int count) {
    int undefined;
    return count | (undefined & 63 & -(x == 0));
}

static inline int __builtin_clzl(unsigned long x) { return __builtin_unless_zero(x, __builtin_leading(x)); }
static inline int __builtin_ctzl(unsigned long x) { return __builtin_unless_zero(x, __builtin_trailing(x)); }
static inline int __builtin_clz(unsigned x) { return __builtin_unless_zero(x, __builtin_leading(x) - 32); }
static inline int __builtin_ctz(unsigned x) { return __builtin_ctzl(x); }
static inline int __builtin_clzll(unsigned long long x) { return __builtin_clzl(x); }
static inline int __builtin_ctzll(unsigned long long x) { return __builtin_ctzl(x); }

static inline unsigned __int128 __builtin_bswap128(unsigned __int128 x) {
    return (unsigned __int128)__builtin_bswap64(x) << 64 | __builtin_bswap64(x >> 64);
}

/* These serve stdbit.h, through numbers.py. A zero has 64 leading and 64 trailing zeros. */

static inline unsigned long __builtin_of_width_bit_width(unsigned long x, int n) {
    return 64 - __builtin_leading(x);
}

static inline unsigned long __builtin_of_width_count_ones(unsigned long x, int n) {
    return __builtin_popcountl(x);
}

static inline unsigned long __builtin_of_width_count_zeros(unsigned long x, int n) {
    return n - __builtin_popcountl(x);
}

static inline unsigned long __builtin_of_width_leading_zeros(unsigned long x, int n) {
    return __builtin_leading(x) - 64 + n;
}

static inline unsigned long __builtin_of_width_leading_ones(unsigned long x, int n) {
    return __builtin_leading(~(x << (64 - n)));
}

static inline unsigned long __builtin_of_width_trailing_ones(unsigned long x, int n) {
    return __builtin_trailing(~x);
}

static inline unsigned long __builtin_of_width_trailing_zeros(unsigned long x, int n) {
    return __builtin_trailing(x | ~(-1ul >> (64 - n)));
}

static inline unsigned long __builtin_of_width_first_leading_one(unsigned long x, int n) {
    return (__builtin_of_width_leading_zeros(x, n) + 1) * (x != 0);
}

static inline unsigned long __builtin_of_width_first_trailing_one(unsigned long x, int n) {
    return (__builtin_trailing(x) + 1) * (x != 0);
}

static inline unsigned long __builtin_of_width_first_leading_zero(unsigned long x, int n) {
    return __builtin_of_width_first_leading_one(x ^ -1ul >> (64 - n), n);
}

static inline unsigned long __builtin_of_width_first_trailing_zero(unsigned long x, int n) {
    return __builtin_of_width_first_trailing_one(x ^ -1ul >> (64 - n), n);
}

static inline unsigned long __builtin_of_width_has_single_bit(unsigned long x, int n) {
    return (x ^ (x - 1)) > x - 1;
}

static inline unsigned long __builtin_of_width_bit_floor(unsigned long x, int n) {
    return (unsigned long)(x != 0) << ((63 - __builtin_leading(x)) & 63);
}

static inline unsigned long __builtin_of_width_bit_ceil(unsigned long x, int n) {
    return 2 * __builtin_of_width_bit_floor(x - (x != 0), n) | (x <= 1);
}

/* The rest serves numbers.py too. */

static inline int __builtin_sign_of(double x) {
    union { double real; unsigned long bits; } both = {x};
    return both.bits >> 63;
}

/* Whether a + b, or a - b, lies outside -below .. above. The sum has 128 bits, in two halves. */
static inline _Bool __builtin_sum_exceeds(unsigned long a, unsigned long b, int a_negative,
        int b_negative, int subtract, unsigned long above, unsigned long below) {
    unsigned long low = a + (b ^ -(unsigned long)subtract) + subtract;
    int carry = (low < a) | ((low == a) & subtract & (b == 0));
    int high = carry - a_negative - (b_negative ^ subtract);
    return !(((high == 0) & (low <= above)) | ((high == -1) & (low != 0) & (-low <= below)));
}

/* Whether a * b lies outside -below .. above. */
static inline _Bool __builtin_product_exceeds(unsigned long a, unsigned long b, int a_negative,
        int b_negative, unsigned long above, unsigned long below) {
    unsigned long negative = -(unsigned long)(a_negative ^ b_negative);
    a = (a ^ -(unsigned long)a_negative) + a_negative;
    b = (b ^ -(unsigned long)b_negative) + b_negative;
    return (a != 0) & (b > ((below & negative) | (above & ~negative)) / (a | (a == 0)));
}
