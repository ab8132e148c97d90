/* strtod and its family. */
#include "library.h"

/* functions: atof strtof strtod strtold wcstof wcstod wcstold
   exact: reads a number, or fails with ERANGE */

/* Each sets `length` to the number of elements that it used, and `error` if the value is out of
   range. `width` is an element's size. */
float __merger_float(const void *text, int width, size_t *length, int *error);
double __merger_double(const void *text, int width, size_t *length, int *error);
long double __merger_long_double(const void *text, int width, size_t *length, int *error);

#define PARSE(type, read)                                                                          \
    size_t length;                                                                                 \
    type value = read(text, sizeof *text, &length, &errno);                                        \
    if (end)                                                                                       \
        *end = text + length;                                                                      \
    return value

float strtof(const char *text, const char **end) { PARSE(float, __merger_float); }
double strtod(const char *text, const char **end) { PARSE(double, __merger_double); }
long double strtold(const char *text, const char **end) { PARSE(long double, __merger_long_double); }

float wcstof(const wchar_t *text, const wchar_t **end) { PARSE(float, __merger_float); }
double wcstod(const wchar_t *text, const wchar_t **end) { PARSE(double, __merger_double); }
long double wcstold(const wchar_t *text, const wchar_t **end) { PARSE(long double, __merger_long_double); }
