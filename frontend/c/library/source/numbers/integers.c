/* strtol and its family. */
#include "library.h"

/* functions: atoi atol atoll strtol strtoll strtoimax strtoul strtoull strtoumax wcstol wcstoll
     wcstoimax wcstoul wcstoull wcstoumax
   exact: reads an integer, or fails with ERANGE or EINVAL */

enum { UNSIGNED, SIGNED };
enum { C99, C23 }; /* C23 reads the prefix 0b */

/* Sets `length` to the number of bytes up to the last digit, and `error` if the value is out of
   range. `width` is an element's size. */
long __merger_integer(const void *text, int width, int base, int is_signed, int binary_prefix,
                      size_t *length, int *error);

static long parse(const void *text, int width, void *end, int base, int is_signed, int standard) {
    if ((base == 1) | ((unsigned)base > 36))
        return FAIL(EINVAL, 0);
    size_t length;
    long value = __merger_integer(text, width, base, is_signed, standard, &length, &errno);
    if (end)
        *(const char **)end = (const char *)text + length;
    return value;
}

#define PARSE(is_signed, standard) parse(text, sizeof *text, end, base, is_signed, standard)

long strtol(const char *text, void *end, int base) { return PARSE(SIGNED, C99); }
size_t strtoul(const char *text, void *end, int base) { return PARSE(UNSIGNED, C99); }
long wcstol(const wchar_t *text, void *end, int base) { return PARSE(SIGNED, C99); }
size_t wcstoul(const wchar_t *text, void *end, int base) { return PARSE(UNSIGNED, C99); }

long __isoc23_strtol(const char *text, void *end, int base) { return PARSE(SIGNED, C23); }
size_t __isoc23_strtoul(const char *text, void *end, int base) { return PARSE(UNSIGNED, C23); }
long __isoc23_wcstol(const wchar_t *text, void *end, int base) { return PARSE(SIGNED, C23); }
size_t __isoc23_wcstoul(const wchar_t *text, void *end, int base) { return PARSE(UNSIGNED, C23); }
