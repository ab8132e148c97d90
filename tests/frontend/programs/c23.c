#include <stdarg.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdio.h>

#define SHOW(e) printf("%s = %lld\n", #e, (long long)(e))
#define TYPE(e) _Generic(e, bool: 1, unsigned char: 2, int: 3, long: 4, void *: 5, nullptr_t: 6, \
    unsigned char *: 7, char *: 8, short: 9, default: 0)
#define BITS(x) printf("%u %u %u %u %u %u %u %u %u %u %u %d %lu %lu\n", \
    __builtin_stdc_leading_zeros(x), __builtin_stdc_leading_ones(x), \
    __builtin_stdc_trailing_zeros(x), __builtin_stdc_trailing_ones(x), \
    __builtin_stdc_first_leading_zero(x), __builtin_stdc_first_leading_one(x), \
    __builtin_stdc_first_trailing_zero(x), __builtin_stdc_first_trailing_one(x), \
    __builtin_stdc_count_zeros(x), __builtin_stdc_count_ones(x), __builtin_stdc_bit_width(x), \
    __builtin_stdc_has_single_bit(x), (unsigned long)__builtin_stdc_bit_floor(x), \
    (unsigned long)__builtin_stdc_bit_ceil((typeof(x))(x >> 1)))

constexpr int rows = 1'0 * 0b11;
struct range { int low, high; double scale; };
constexpr struct range range = {.high = 4, .scale = 1'0.2'5};
static_assert(rows == 30);
static_assert(range.high == 4 && range.low == 0, "members are constants too");
enum small : unsigned char;
enum small : unsigned char { FIRST = 200, SECOND };
enum : short { NEGATIVE = -1 };
enum mixed { NARROW = 1, WIDE = 1L << 40 };
struct point { int x, y; };
struct point { int x, y; };
struct [[gnu::packed]] tight { char c; int n; };
struct [[packed, clang::packed]] loose { char c; int n; };
static alignas(32) thread_local int aligned;
static const unsigned char own_text[] = {
#embed __FILE__
    , 0};
static auto inferred = 3L;

[[nodiscard("why")]] static int sum(...) {
    va_list rest;
    va_start(rest);
    int total = va_arg(rest, int);
    total += va_arg(rest, int);
    va_end(rest);
    return total;
}

static int second(int, [[maybe_unused]] int b, char *) { return b; }
static int none() { return 7; }
static int first(struct pair { int a, b; } pair) { return pair.a; }
static int *counter() { return &(static int){40}; }

int main() {
    bool yes = true, many = 256;
    SHOW(yes + many + false);
    SHOW(TYPE(true)), SHOW(TYPE(nullptr)), SHOW(TYPE(NULL)), SHOW(TYPE(u8'a')), SHOW(TYPE(u8"a"));
    SHOW(TYPE(FIRST)), SHOW(TYPE(NEGATIVE)), SHOW(sizeof NARROW), SHOW(TYPE(inferred));
    nullptr_t nothing = nullptr;
    char *text = nothing;
    SHOW(text == nullptr), SHOW(!nothing), SHOW(TYPE(yes ? text : nullptr)), SHOW((bool)nullptr);
    constexpr unsigned columns = rows / 10;
    static char grid[rows][columns];
    SHOW(sizeof grid), SHOW(range.scale * 4), SHOW(*&columns), SHOW((constexpr int){5});
    const int fixed = 1;
    typeof_unqual(fixed) loose = fixed;
    auto copy = ++loose;
    const auto pointer = &copy;
    SHOW(++*pointer);
    enum small wrapped = SECOND + 100;
    SHOW(wrapped), SHOW(sizeof(enum small));
    SHOW(sizeof(struct tight)), SHOW(sizeof(struct loose)), SHOW(alignof(long)), SHOW(aligned);
    struct point origin = {};
    int zero = {}, variable[copy] = {};
    SHOW(origin.y + zero + variable[2]);
    struct pair { int a, b; } pair = {8, 9};
    SHOW(first(pair)), SHOW(sum(3, 4)), SHOW(second(1, 2, nullptr));
    SHOW(_Generic(none, int (*)(int): 1, int (*)(void): 2));
    ++*counter(), SHOW(*counter());
    switch (copy) {
    case columns: int inner = 5; SHOW(inner); [[fallthrough]];
    default: int other = 6; SHOW(other); break;
    case 0: unreachable();
    }
    { goto end; end: }
    SHOW(ckd_add(&zero, 2'147'483'647, 1)), SHOW(ckd_mul(&zero, 6, 7)), SHOW(zero);
    SHOW(sizeof(_BitInt(7))), SHOW(sizeof(unsigned _BitInt(24))), SHOW(sizeof(_BitInt(129)));
    unsigned hash = 0;
    for (size_t i = 0; i < sizeof own_text; i++) hash = hash * 33 + own_text[i];
    SHOW(hash), SHOW(__builtin_LINE());
    const unsigned long samples[] = {0, 1, 2, 4, 6, 0x80, 0xf0, 0xffff, 1ul << 63, -2ul, -1ul};
    for (int i = 0; i < 11; i++) {
        BITS((unsigned char)samples[i]), BITS((unsigned)samples[i]), BITS(samples[i]);
    }
}
