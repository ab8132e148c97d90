/* The string functions that are made of others. None branches on its text. */
#include "library.h"

/* functions: memcpy memmove mempcpy memccpy memset bcopy bzero explicit_bzero wmemcpy wmemmove
     wmempcpy wmemset
   exact: fills its range */
/* functions: strcpy strncpy stpcpy stpncpy strcat strncat strlcpy strlcat strxfrm wcscpy wcsncpy
     wcpcpy wcpncpy wcscat wcsncat wcsxfrm
   exact: copies, cuts and pads */
/* functions: strdup strndup wcsdup
   exact: copies
   on request: fails with ENOMEM */
/* functions: memcmp bcmp strcmp strncmp strcasecmp strncasecmp strcoll wmemcmp wcscmp wcsncmp
     wcscasecmp wcsncasecmp wcscoll
   exact: orders */
/* functions: strlen strnlen strspn strcspn memchr memrchr rawmemchr memmem strchr strrchr
     strchrnul index rindex strpbrk strstr strcasestr wcslen wcsnlen wcsspn wcscspn wmemchr
     wcschr wcsrchr wcschrnul wcspbrk wcsstr
   exact: finds or misses */

size_t __merger_length_before(const void *memory, int wanted, size_t size); /* or `size` */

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
    memset(mempcpy(target, text, LESSER(length, size - ends)), 0, ends);
    return length;
}

size_t strlcat(char *target, const char *text, size_t size) {
    size_t kept = strnlen(target, size);
    return kept + strlcpy(target + kept, text, size - kept);
}

/* Copies on the heap. The replay can make such a call fail, but not the malloc inside it. */

#if MERGER_FAIL_ALLOCATIONS
#define ALLOCATE(call, size) (FAILS(call) ? FAIL(ENOMEM, NULL) : __real_malloc(size))
#else
#define ALLOCATE(call, size) malloc(size)
#endif

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = ALLOCATE("strdup", size);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = ALLOCATE("strndup", length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

wchar_t *wcsdup(const wchar_t *text) {
    size_t count = wcslen(text) + 1;
    wchar_t *copy = ALLOCATE("wcsdup", count * sizeof *copy);
    return copy ? wmemcpy(copy, text, count) : NULL;
}

/* Collation, which in the C locale is the order of the codes */

int strcoll(const char *left, const char *right) { return strcmp(left, right); }
int wcscoll(const wchar_t *left, const wchar_t *right) { return wcscmp(left, right); }

size_t strxfrm(char *target, const char *text, size_t size) {
    size_t length = strlen(text);
    memcpy(target, text, LESSER(length + 1, size));
    return length;
}

size_t wcsxfrm(wchar_t *target, const wchar_t *text, size_t count) {
    size_t length = wcslen(text);
    wmemcpy(target, text, LESSER(length + 1, count));
    return length;
}
