/* A summary sees only a call's own arguments, so those in a va_list are taken out and passed too.
   Each becomes a number and a pointer, of which one is set. The runtime uses the list itself. */
#include "library.h"

/* Three bits for each argument that the format takes: `_Listed` in stdio/output.py. */
unsigned long __merger_arguments(const void *format, int width, int scans, void *area);

#define TAKE(k)                                                                  \
    long n##k = 0;                                                               \
    void *p##k = NULL;                                                           \
    switch (kinds >> 3 * k & 7) {                                                \
    case 0: break;                                                               \
    case 1: n##k = __builtin_va_arg(copy, int); break;                           \
    case 2: n##k = __builtin_va_arg(copy, long); break;                          \
    case 3: p##k = __builtin_va_arg(copy, void *); break;                        \
    case 4: p##k = (void *)(long)__builtin_va_arg(copy, int); break;             \
    default: __builtin_va_arg(copy, long double);                                \
    }

#define TAKE_POINTER(k) \
    enum { n##k };      \
    void *p##k = kinds >> 3 * k ? __builtin_va_arg(copy, void *) : NULL;

#define UNPACK(take, width, scans)                                                         \
    unsigned long kinds = __merger_arguments(format, width, scans, rest->overflow_arg_area); \
    va_list copy;                                                                          \
    __builtin_va_copy(copy, rest);                                                         \
    take(0) take(1) take(2) take(3) take(4) take(5) take(6) take(7) take(8) take(9) take(10) take(11)

#define UNPACKED \
    n0, p0, n1, p1, n2, p2, n3, p3, n4, p4, n5, p5, n6, p6, n7, p7, n8, p8, n9, p9, n10, p10, n11, p11

/* The body of a variadic function whose last named parameter is `format`. */
#define FORWARD(call)                 \
    va_list rest;                     \
    __builtin_va_start(rest, format); \
    return call
