/* The texts for values of errno. */
#include "library.h"

/* functions: strerror strerror_r
   internal: __xpg_strerror_r
   exact: words an error */

enum { KNOWN = 134, LONGEST = 64 };

const char (**__merger_error_texts(void))[LONGEST]; /* see ctype.py */

/* Linux has two numbers without a meaning. */
static int is_known(unsigned number) { return (number < KNOWN) & (number != 41) & (number != 58); }

char *strerror(int number) {
    static char unknown[32];
    if ((unsigned)number < KNOWN)
        return (char *)(*__merger_error_texts())[(int)__merger_each_value(number)];
    snprintf(unknown, sizeof unknown, "Unknown error %d", number);
    return unknown;
}

/* GNU's */
char *strerror_r(int number, char *target, size_t size) {
    if (is_known(number))
        return strerror(number);
    strlcpy(target, strerror(number), size);
    return target;
}

/* POSIX's */
int __xpg_strerror_r(int number, char *target, size_t size) {
    int is_cut = strlcpy(target, strerror(number), size) >= size;
    return __merger_choose(is_known(number), is_cut * ERANGE, EINVAL);
}
