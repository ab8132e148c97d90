/* What the wrappers of library calls share. `m_lib_NAME` checks a call of NAME, and makes it. */
#include "../internal.h"
#include "../file_names.h"

#include <errno.h>
#include <stdarg.h>
#include <wchar.h>

/* Each checks `size` bytes, and blames the call. */
ptr m_readable(ptr pointer, u64 size); /* they exist */
ptr m_examined(ptr pointer, u64 size); /* and are initialised */
ptr m_writable(ptr pointer, u64 size); /* they exist, and count as initialised from now on */
ptr m_move(ptr target, ptr source, u64 size); /* memmove: each is as initialised as its source */
u64 m_room(ptr pointer); /* bytes to the object's end, or -1 in memory that libc owns */
void m_lib___merger_check_set(ptr bytes, u64 count);
const struct named *m_named(void);

/* strnlen or wcsnlen, with every check. An element has `width` bytes: 1, or 4 if it is wide. */
u64 m_length_of(ptr text, u64 most, int width);
u64 m_length(ptr text, u64 most); /* of bytes */

/* The next element of a text that is being read from its start, checked. */
u32 m_element(ptr text, u64 index, int width);

#define DIGITS "0123456789"
#define REALS "eEfFgGaA"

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
        m_fault("overlapping-copy", M_CALL_SITE, target, 0, 0);
}

/* The body of a variadic wrapper whose last named parameter is `format`. */
#define FORWARD(call)       \
    va_list rest;           \
    va_start(rest, format); \
    int result = call;      \
    va_end(rest);           \
    return result
