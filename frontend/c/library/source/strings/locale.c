/* The C locale. The empty name asks for the user's, which may be any. */
#include "library.h"

/* functions: setlocale localeconv
   exact: gives the C locale, or fails with EINVAL
   gaps: takes another locale from the environment */

char *__real_setlocale(int category, const char *name);

enum { CATEGORIES = 13, UNKNOWN = 127 };

char *setlocale(int category, const char *name) {
    if ((unsigned)category >= CATEGORIES)
        return FAIL(EINVAL, NULL);
    if (name && (strcmp(name, "C") != 0) & (strcmp(name, "POSIX") != 0))
        return __real_setlocale(category, name); /* which has no model, and says so */
    return "C";
}

void *localeconv(void) {
    static struct { const char *texts[10]; char numbers[14]; } conventions = {
        {".", "", "", "", "", "", "", "", "", ""},
        {[0 ... 13] = UNKNOWN},
    };
    return &conventions;
}
