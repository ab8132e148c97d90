/* err.h. Output is discarded, so only the format's arguments and the exit matter. */
#include "library.h"

extern void *stderr;
int vfprintf(void *stream, const char *format, __builtin_va_list rest);
_Noreturn void exit(int status);

#define COMPLAIN(format)                                       \
    __builtin_va_list rest;                                    \
    __builtin_va_start(rest, format);                          \
    if (format)                                                \
        vfprintf(stderr, format, rest);                        \
    __builtin_va_end(rest)

void warn(const char *format, ...) { COMPLAIN(format); }
void warnx(const char *format, ...) { COMPLAIN(format); }
void err(int status, const char *format, ...) { COMPLAIN(format); exit(status); }
void errx(int status, const char *format, ...) { COMPLAIN(format); exit(status); }
