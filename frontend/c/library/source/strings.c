/* The string functions that are made of others. None branches on its text. */
#include "library.h"

void *malloc(size_t size);
void *memchr(const void *memory, int wanted, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *target, const void *source, size_t size);
void *memmove(void *target, const void *source, size_t size);
void *memset(void *target, int byte, size_t size);
char *strchr(const char *text, int wanted);
int strcmp(const char *left, const char *right);
size_t strlen(const char *text);
char *strncpy(char *target, const char *text, size_t size);
size_t strnlen(const char *text, size_t most);
char *strrchr(const char *text, int wanted);
int wcscmp(const wchar_t *left, const wchar_t *right);
size_t wcslen(const wchar_t *text);
wchar_t *wcsncpy(wchar_t *target, const wchar_t *text, size_t count);
size_t wcsnlen(const wchar_t *text, size_t most);
wchar_t *wmemcpy(wchar_t *target, const wchar_t *source, size_t count);
size_t __merger_length_before(const void *memory, int wanted, size_t size); /* or `size` */

static size_t least(size_t a, size_t b) { return __merger_choose(a < b, a, b); }

/* Older names */

void bzero(void *target, size_t size) { memset(target, 0, size); }
void explicit_bzero(void *target, size_t size) { memset(target, 0, size); }
void bcopy(const void *source, void *target, size_t size) { memmove(target, source, size); }
int bcmp(const void *left, const void *right, size_t size) { return memcmp(left, right, size); }
char *index(const char *text, int wanted) { return strchr(text, wanted); }
char *rindex(const char *text, int wanted) { return strrchr(text, wanted); }
void *rawmemchr(const void *memory, int wanted) { return memchr(memory, wanted, -1); }

/* Copies that return their end */

void *mempcpy(void *target, const void *source, size_t size) {
    return (char *)memcpy(target, source, size) + size;
}

wchar_t *wmempcpy(wchar_t *target, const wchar_t *source, size_t count) {
    return wmemcpy(target, source, count) + count;
}

void *memccpy(void *target, const void *source, int last, size_t size) {
    size_t length = __merger_length_before(source, last, size);
    int found = length < size;
    return __merger_keep(mempcpy(target, source, length + found), found);
}

char *stpcpy(char *target, const char *text) {
    size_t length = strlen(text);
    return (char *)memcpy(target, text, length + 1) + length;
}

wchar_t *wcpcpy(wchar_t *target, const wchar_t *text) {
    size_t length = wcslen(text);
    return wmemcpy(target, text, length + 1) + length;
}

char *stpncpy(char *target, const char *text, size_t size) {
    size_t length = strnlen(text, size);
    return strncpy(target, text, size) + length;
}

wchar_t *wcpncpy(wchar_t *target, const wchar_t *text, size_t count) {
    size_t length = wcsnlen(text, count);
    return wcsncpy(target, text, count) + length;
}

/* Copies that return the length that they needed */

size_t strlcpy(char *target, const char *text, size_t size) {
    size_t length = strlen(text), ends = size != 0;
    memset(mempcpy(target, text, least(length, size - ends)), 0, ends);
    return length;
}

size_t strlcat(char *target, const char *text, size_t size) {
    size_t kept = strnlen(target, size);
    return kept + strlcpy(target + kept, text, size - kept);
}

/* Copies on the heap */

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

wchar_t *wcsdup(const wchar_t *text) {
    size_t count = wcslen(text) + 1;
    wchar_t *copy = malloc(count * sizeof *copy);
    return copy ? wmemcpy(copy, text, count) : NULL;
}

/* Collation, which in the C locale is the order of the codes */

int strcoll(const char *left, const char *right) { return strcmp(left, right); }
int wcscoll(const wchar_t *left, const wchar_t *right) { return wcscmp(left, right); }

size_t strxfrm(char *target, const char *text, size_t size) {
    size_t length = strlen(text);
    memcpy(target, text, least(length + 1, size));
    return length;
}

size_t wcsxfrm(wchar_t *target, const wchar_t *text, size_t count) {
    size_t length = wcslen(text);
    wmemcpy(target, text, least(length + 1, count));
    return length;
}
