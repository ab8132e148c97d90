/* What the wrappers of stdio share. */
#include <stdarg.h>
#include <wchar.h>

#define ALIAS(name, target) extern __typeof__(m_lib_##target) m_lib_##name __attribute__((alias("m_lib_" #target)))

/* Faults on a null stream, gives up on one that is not glibc's, and makes a note of any other but
   the standard three. */
FILE *m_stream(FILE *stream);

/* `letter` is 0 if the conversion is not known. A `precision` is -1 if there is none. */
struct m_conversion {
    ptr start, size, end;
    long precision;
    char letter;
    u8 star_width, star_precision, takes; /* `takes` counts the stars */
    u8 bytes, is_wide, is_long_double;    /* `bytes` is the size of an integer */
};

/* Finds the next conversion from `*at`, and moves past it. Nothing follows one that is not known. */
int m_conversion(ptr *at, int scans, struct m_conversion *found);

/* A checked format as bytes, to be freed. A character that is not ASCII becomes 128. */
ptr m_narrowed(ptr text, int width);

/* Faults if the format takes more than `given` arguments. Returns whether all of it is known. */
int m_check_format(ptr narrowed, int scans, u64 given);

/* Both ranges have passed their checks. */
static inline void m_check_apart(ptr target, u64 written, ptr source, u64 read) {
    if (written && read && target < source + read && source < target + written)
        m_fault(M_OVERLAPPING_COPY, M_CALL_SITE, target, 0, 0);
}

/* The body of a variadic wrapper whose last named parameter is `format`. */
#define FORWARD(call)       \
    va_list rest;           \
    va_start(rest, format); \
    int result = call;      \
    va_end(rest);           \
    return result
