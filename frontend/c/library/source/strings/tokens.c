/* Cutting a string into tokens, with no branch on its text. */
#include "library.h"

/* functions: strtok strtok_r strsep wcstok
   exact: cuts into tokens */

/* `text + strspn(text, letters)`, or with strcspn, in a form that is easier on the solver. */
char *__merger_skip(const char *text, const char *letters, int among);
wchar_t *__merger_wide_skip(const wchar_t *text, const wchar_t *letters, int among);

enum { OTHERS, AMONG };

char *strtok_r(char *text, const char *stops, char **rest) {
    if (!text)
        text = *rest;
    text = __merger_skip(text, stops, AMONG);
    char *end = __merger_skip(text, stops, OTHERS);
    int more = *end != 0;
    memset(end, 0, more);
    *rest = end + more;
    return __merger_keep(text, end != text);
}

char *strtok(char *text, const char *stops) {
    static char *rest;
    return strtok_r(text, stops, &rest);
}

char *strsep(char **rest, const char *stops) {
    char *text = *rest;
    if (!text)
        return NULL;
    char *end = __merger_skip(text, stops, OTHERS);
    int more = *end != 0;
    memset(end, 0, more);
    *rest = __merger_keep(end + 1, more);
    return text;
}

/* Unlike strtok_r, glibc's leaves a null pointer in `rest` at the end of the text. */
wchar_t *wcstok(wchar_t *text, const wchar_t *stops, wchar_t **rest) {
    if (!text)
        text = *rest;
    if (!text)
        return FAIL(EINVAL, NULL);
    text = __merger_wide_skip(text, stops, AMONG);
    wchar_t *end = __merger_wide_skip(text, stops, OTHERS);
    int more = *end != 0;
    memset(end, 0, more * sizeof *end);
    *rest = __merger_keep(end + 1, more);
    return __merger_keep(text, end != text);
}
