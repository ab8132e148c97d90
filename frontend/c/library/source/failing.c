/* when: MERGER_FAIL_ALLOCATIONS */
/* Allocations that may fail. */
#include "system.h"

void *__real_realloc(void *block, size_t size);
size_t strnlen(const char *text, size_t most);
int vsnprintf(char *to, size_t size, const char *format, __builtin_va_list rest);
size_t wcslen(const wchar_t *text);

/* One that is too large fails too. */
static void *noted(void *made) { return errno = (int)__merger_choose(!made, ENOMEM, errno), made; }

void *malloc(size_t size) { return noted(FAILS("malloc") ? NULL : __real_malloc(size)); }

void *calloc(size_t count, size_t size) {
    return noted(FAILS("calloc") ? NULL : __real_calloc(count, size));
}

/* A size of zero frees the block, which cannot fail. */
void *realloc(void *block, size_t size) {
    if (block && !size)
        return __real_realloc(block, 0);
    return noted(FAILS("realloc") ? NULL : __real_realloc(block, size));
}

char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return FAILS("strdup") ? FAIL(ENOMEM, NULL) : memcpy(__real_malloc(size), text, size);
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    if (FAILS("strndup"))
        return FAIL(ENOMEM, NULL);
    return memcpy(__real_calloc(length + 1, 1), text, length);
}

wchar_t *wcsdup(const wchar_t *text) {
    size_t size = (wcslen(text) + 1) * sizeof *text;
    return FAILS("wcsdup") ? FAIL(ENOMEM, NULL) : memcpy(__real_malloc(size), text, size);
}

void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? FAIL(ENOMEM, NULL) : realloc(block, total);
}

int vasprintf(char **text, const char *format, __builtin_va_list rest) {
    __builtin_va_list again;
    __builtin_va_copy(again, rest);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    __builtin_va_end(again);
    if (FAILS("asprintf"))
        return FAIL(ENOMEM, -1);
    return vsnprintf(*text = __real_malloc(size), size, format, rest);
}

int asprintf(char **text, const char *format, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, format);
    int length = vasprintf(text, format, rest);
    __builtin_va_end(rest);
    return length;
}
