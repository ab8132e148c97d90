/* The witness says which allocations fail. Only a check with --fail-allocations links this. */
#include "support.h"

/* gcc turns one allocator into another, so the answer's name may be that of any. */
static int fails(void) { return merger_value() && (errno = ENOMEM); }

void *standin_malloc(size_t size) { return fails() ? NULL : REAL(malloc)(size); }

void *standin_calloc(size_t count, size_t size) {
    return fails() ? NULL : REAL(calloc)(count, size);
}

void *standin_realloc(void *block, size_t size) {
    return (size || !block) && fails() ? NULL : REAL(realloc)(block, size);
}

void *standin_reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    int allocates = !__builtin_mul_overflow(count, size, &total) && (total || !block);
    return allocates && fails() ? NULL : REAL(reallocarray)(block, count, size);
}

char *standin_strdup(const char *text) { return fails() ? NULL : REAL(strdup)(text); }

char *standin_strndup(const char *text, size_t most) {
    return fails() ? NULL : REAL(strndup)(text, most);
}

wchar_t *standin_wcsdup(const wchar_t *text) { return fails() ? NULL : REAL(wcsdup)(text); }

int standin_vasprintf(char **text, const char *format, va_list rest) {
    return RUNS_OUT("asprintf") ? -1 : REAL(vasprintf)(text, format, rest);
}

VARIADIC(asprintf, standin_vasprintf(text, format, rest), char **text, const char *format)

FILE *standin_fmemopen(void *place, size_t size, const char *mode) {
    int allocates = *mode == 'r' || *mode == 'w' || *mode == 'a';
    return allocates && RUNS_OUT("fmemopen") ? NULL : REAL(fmemopen)(place, size, mode);
}

FILE *standin_open_memstream(char **text, size_t *length) {
    return RUNS_OUT("open_memstream") ? NULL : REAL(open_memstream)(text, length);
}

int standin_setenv(const char *name, const char *value, int replaces) {
    int allocates = name && *name && !REAL(strchr)(name, '=') && (replaces || !REAL(getenv)(name));
    return allocates && RUNS_OUT("setenv") ? -1 : REAL(setenv)(name, value, replaces);
}

int standin_putenv(char *setting) {
    return REAL(strchr)(setting, '=') && RUNS_OUT("putenv") ? -1 : REAL(putenv)(setting);
}
