/* when: __errno_location */
/* glibc's atoi sets errno as strtol does, which matters only to a program that looks at it. */
#include "library.h"

long strtol(const char *text, void *end, int base);

int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long atoll(const char *text) { return strtol(text, NULL, 10); }
