/* What _FORTIFY_SOURCE calls. The plain function goes first, since it can say which object was
   overrun. */
#include "library.h"

void abort(void);
size_t strlen(const char *text);
size_t wcslen(const wchar_t *text);
void explicit_bzero(void *target, size_t count);
void *memcpy(void *target, const void *source, size_t count);
void *memmove(void *target, const void *source, size_t count);
void *mempcpy(void *target, const void *source, size_t count);
void *memset(void *target, int byte, size_t count);
char *strncpy(char *target, const char *text, size_t count);
char *stpncpy(char *target, const char *text, size_t count);
size_t strlcpy(char *target, const char *text, size_t count);
size_t strlcat(char *target, const char *text, size_t count);
size_t wcstombs(char *target, const wchar_t *text, size_t count);
size_t mbstowcs(wchar_t *target, const char *text, size_t count);
wchar_t *wmemcpy(wchar_t *target, const wchar_t *source, size_t count);
wchar_t *wmemmove(wchar_t *target, const wchar_t *source, size_t count);
wchar_t *wmempcpy(wchar_t *target, const wchar_t *source, size_t count);
wchar_t *wmemset(wchar_t *target, wchar_t c, size_t count);
wchar_t *wcsncpy(wchar_t *target, const wchar_t *text, size_t count);
wchar_t *wcpncpy(wchar_t *target, const wchar_t *text, size_t count);
char *strcpy(char *target, const char *text);
char *stpcpy(char *target, const char *text);
char *strcat(char *target, const char *text);
char *strncat(char *target, const char *text, size_t most);
wchar_t *wcscpy(wchar_t *target, const wchar_t *text);
wchar_t *wcpcpy(wchar_t *target, const wchar_t *text);
wchar_t *wcscat(wchar_t *target, const wchar_t *text);
wchar_t *wcsncat(wchar_t *target, const wchar_t *text, size_t most);

static void fit(size_t needed, size_t room) {
    if (needed > room)
        abort();
}

#define CHECKED(call, needed) ({ __typeof__(call) result = call; fit(needed, room); result; })

void *__memcpy_chk(void *target, const void *source, size_t count, size_t room) {
    return CHECKED(memcpy(target, source, count), count);
}

void *__memmove_chk(void *target, const void *source, size_t count, size_t room) {
    return CHECKED(memmove(target, source, count), count);
}

void *__mempcpy_chk(void *target, const void *source, size_t count, size_t room) {
    return CHECKED(mempcpy(target, source, count), count);
}

void *__memset_chk(void *target, int byte, size_t count, size_t room) {
    return CHECKED(memset(target, byte, count), count);
}

char *__strncpy_chk(char *target, const char *text, size_t count, size_t room) {
    return CHECKED(strncpy(target, text, count), count);
}

char *__stpncpy_chk(char *target, const char *text, size_t count, size_t room) {
    return CHECKED(stpncpy(target, text, count), count);
}

size_t __strlcpy_chk(char *target, const char *text, size_t count, size_t room) {
    return CHECKED(strlcpy(target, text, count), count);
}

size_t __strlcat_chk(char *target, const char *text, size_t count, size_t room) {
    return CHECKED(strlcat(target, text, count), count);
}

size_t __wcstombs_chk(char *target, const wchar_t *text, size_t count, size_t room) {
    return CHECKED(wcstombs(target, text, count), count);
}

size_t __mbstowcs_chk(wchar_t *target, const char *text, size_t count, size_t room) {
    return CHECKED(mbstowcs(target, text, count), count);
}

wchar_t *__wmemcpy_chk(wchar_t *target, const wchar_t *source, size_t count, size_t room) {
    return CHECKED(wmemcpy(target, source, count), count);
}

wchar_t *__wmemmove_chk(wchar_t *target, const wchar_t *source, size_t count, size_t room) {
    return CHECKED(wmemmove(target, source, count), count);
}

wchar_t *__wmempcpy_chk(wchar_t *target, const wchar_t *source, size_t count, size_t room) {
    return CHECKED(wmempcpy(target, source, count), count);
}

wchar_t *__wmemset_chk(wchar_t *target, wchar_t c, size_t count, size_t room) {
    return CHECKED(wmemset(target, c, count), count);
}

wchar_t *__wcsncpy_chk(wchar_t *target, const wchar_t *text, size_t count, size_t room) {
    return CHECKED(wcsncpy(target, text, count), count);
}

wchar_t *__wcpncpy_chk(wchar_t *target, const wchar_t *text, size_t count, size_t room) {
    return CHECKED(wcpncpy(target, text, count), count);
}

char *__strcpy_chk(char *target, const char *text, size_t room) {
    return CHECKED(strcpy(target, text), strlen(target) + 1);
}

char *__stpcpy_chk(char *target, const char *text, size_t room) {
    return CHECKED(stpcpy(target, text), strlen(target) + 1);
}

char *__strcat_chk(char *target, const char *text, size_t room) {
    return CHECKED(strcat(target, text), strlen(target) + 1);
}

char *__strncat_chk(char *target, const char *text, size_t most, size_t room) {
    return CHECKED(strncat(target, text, most), strlen(target) + 1);
}

wchar_t *__wcscpy_chk(wchar_t *target, const wchar_t *text, size_t room) {
    return CHECKED(wcscpy(target, text), wcslen(target) + 1);
}

wchar_t *__wcpcpy_chk(wchar_t *target, const wchar_t *text, size_t room) {
    return CHECKED(wcpcpy(target, text), wcslen(target) + 1);
}

wchar_t *__wcscat_chk(wchar_t *target, const wchar_t *text, size_t room) {
    return CHECKED(wcscat(target, text), wcslen(target) + 1);
}

wchar_t *__wcsncat_chk(wchar_t *target, const wchar_t *text, size_t most, size_t room) {
    return CHECKED(wcsncat(target, text, most), wcslen(target) + 1);
}

void __explicit_bzero_chk(void *target, size_t count, size_t room) {
    explicit_bzero(target, count), fit(count, room);
}
