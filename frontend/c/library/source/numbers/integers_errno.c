/* when: __errno_location */
/* glibc's atoi sets errno as strtol does, which matters only to a program that looks at it. */
#include "library.h"

int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
