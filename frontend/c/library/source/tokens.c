/* Cutting a string into tokens, with no branch on its text. */
#include "library.h"

void *memset(void *target, int byte, size_t size);
size_t strcspn(const char *text, const char *stops);
size_t strspn(const char *text, const char *letters);
size_t wcscspn(const wchar_t *text, const wchar_t *stops);
size_t wcsspn(const wchar_t *text, const wchar_t *letters);

enum { EINVAL = 22 };

char *strtok_r(char *text, const char *stops, char **rest) {
    if (!text)
        text = *rest;
    text += strspn(text, stops);
    size_t length = strcspn(text, stops), more = text[length] != 0;
    memset(text + length, 0, more);
    *rest = text + length + more;
    return __merger_keep(text, length != 0);
}

char *__strtok_r(char *text, const char *stops, char **rest) { return strtok_r(text, stops, rest); }

char *strtok(char *text, const char *stops) {
    static char *rest;
    return strtok_r(text, stops, &rest);
}

char *strsep(char **rest, const char *stops) {
    char *text = *rest;
    if (!text)
        return NULL;
    char *end = text + strcspn(text, stops);
    int more = *end != 0;
    memset(end, 0, more);
    *rest = __merger_keep(end + 1, more);
    return text;
}

/* Unlike strtok_r, glibc's leaves a null pointer in `rest` at the end of the text. */
wchar_t *wcstok(wchar_t *text, const wchar_t *stops, wchar_t **rest) {
    if (!text)
        text = *rest;
    if (!text) {
        errno = EINVAL;
        return NULL;
    }
    text += wcsspn(text, stops);
    size_t length = wcscspn(text, stops), more = text[length] != 0;
    memset(text + length, 0, more * sizeof *text);
    *rest = __merger_keep(text + length + 1, more);
    return __merger_keep(text, length != 0);
}
