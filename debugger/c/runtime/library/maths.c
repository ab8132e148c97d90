/* math.h, and floating-point numbers in text. */
#include "wrappers.h"

#include <math.h>

#define WITH_PARTS(type, suffix)                                                                   \
    type m_lib_frexp##suffix(type x, ptr exponent) {                                               \
        return frexp##suffix(x, (int *)m_writable(exponent, sizeof(int)));                         \
    }                                                                                              \
    type m_lib_modf##suffix(type x, ptr whole) {                                                   \
        type part, rest = modf##suffix(x, &part);                                                  \
        M_AT(type, m_writable(whole, sizeof x)) = part;                                            \
        return rest;                                                                               \
    }
WITH_PARTS(float, f)
WITH_PARTS(double, )
WITH_PARTS(long double, l)

void m_lib___merger_forget_error(void) { errno = 0; }
int m_lib___merger_maths_error(void) { return errno; }

struct cursor { ptr text; int width; u64 index; };

/* Passes the next element if it is among `allowed`. */
static int take(struct cursor *at, const char *allowed) {
    u32 next = m_element(at->text, at->index, at->width);
    int found = next && next < 128 && strchr(allowed, next);
    at->index += found;
    return found;
}

static u64 take_all(struct cursor *at, const char *allowed) {
    u64 start = at->index;
    while (take(at, allowed)) {}
    return at->index - start;
}

static int take_word(struct cursor *at, const char *word) {
    while (*word && take(at, (char[]){*word, *word ^ 32, 0}))
        word++;
    return !*word;
}

/* Checks each element up to the first with which no numeral can go on. */
static void check_numeral(struct cursor *at) {
    take_all(at, " \t\n\v\f\r");
    take(at, "+-");
    if (take(at, "iI")) {
        if (!take_word(at, "nfinity"))
            return;
    } else if (take(at, "nN")) {
        if (take_word(at, "an") && take(at, "(")) {
            take_all(at, DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
            take(at, ")");
        }
    } else {
        int zero = take(at, "0"), hex = zero && take(at, "xX");
        const char *digits = hex ? DIGITS "abcdefABCDEF" : DIGITS;
        u64 count = (zero && !hex) + take_all(at, digits);
        if (take(at, "."))
            count += take_all(at, digits);
        if (count && take(at, hex ? "pP" : "eE"))
            take(at, "+-"), take_all(at, DIGITS);
    }
    m_element(at->text, at->index, at->width);
}

/* A NaN has no payload here, whatever the text gives it in parentheses. */
#define READER(name, type, narrow, wide)                                                           \
    type m_lib___merger_##name(ptr text, int width, u64 *length, int *error) {                     \
        check_numeral(&(struct cursor){text, width, 0});                                           \
        char *end;                                                                                 \
        wchar_t *wide_end;                                                                         \
        errno = 0;                                                                                 \
        type value = width == 1 ? narrow(text, &end) : wide((wchar_t *)text, &wide_end);           \
        if (length)                                                                                \
            *(u64 *)m_writable((ptr)length, sizeof *length) =                                      \
                width == 1 ? end - text : wide_end - (wchar_t *)text;                              \
        if (isnan(value))                                                                          \
            return signbit(value) ? -NAN : NAN;                                                    \
        if (error && errno)                                                                        \
            *error = errno;                                                                        \
        return value;                                                                              \
    }
READER(float, float, strtof, wcstof)
READER(double, double, strtod, wcstod)
READER(long_double, long double, strtold, wcstold)

double m_lib_atof(ptr text) { return m_lib___merger_double(text, 1, NULL, NULL); }
