/* The string functions that are made of others. */
#include "library.h"

void *malloc(size_t size);
void *memcpy(void *target, const void *source, size_t size);
size_t strlen(const char *text);

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
