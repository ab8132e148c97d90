/* What _FORTIFY_SOURCE calls. The plain function goes first, since it can say which object was
   overrun. */
#include "library.h"

void explicit_bzero(void *target, size_t count);
void *mempcpy(void *target, const void *source, size_t count);
char *stpncpy(char *target, const char *text, size_t count);
size_t strlcat(char *target, const char *text, size_t count);
size_t wcstombs(char *target, const wchar_t *text, size_t count);
size_t mbstowcs(wchar_t *target, const char *text, size_t count);
wchar_t *wmemmove(wchar_t *target, const wchar_t *source, size_t count);
wchar_t *wmempcpy(wchar_t *target, const wchar_t *source, size_t count);
wchar_t *wmemset(wchar_t *target, wchar_t c, size_t count);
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
#define COUNTED void *target, const void *source, size_t count, size_t room
#define UNCOUNTED void *target, const void *source, size_t room
#define FILLING void *target, int source, size_t count, size_t room

void *__memcpy_chk(COUNTED) { return CHECKED(memcpy(target, source, count), count); }
void *__memmove_chk(COUNTED) { return CHECKED(memmove(target, source, count), count); }
void *__mempcpy_chk(COUNTED) { return CHECKED(mempcpy(target, source, count), count); }
void *__memset_chk(FILLING) { return CHECKED(memset(target, source, count), count); }
void *__strncpy_chk(COUNTED) { return CHECKED(strncpy(target, source, count), count); }
void *__stpncpy_chk(COUNTED) { return CHECKED(stpncpy(target, source, count), count); }
size_t __strlcpy_chk(COUNTED) { return CHECKED(strlcpy(target, source, count), count); }
size_t __strlcat_chk(COUNTED) { return CHECKED(strlcat(target, source, count), count); }
size_t __wcstombs_chk(COUNTED) { return CHECKED(wcstombs(target, source, count), count); }
size_t __mbstowcs_chk(COUNTED) { return CHECKED(mbstowcs(target, source, count), count); }
void *__wmemcpy_chk(COUNTED) { return CHECKED(wmemcpy(target, source, count), count); }
void *__wmemmove_chk(COUNTED) { return CHECKED(wmemmove(target, source, count), count); }
void *__wmempcpy_chk(COUNTED) { return CHECKED(wmempcpy(target, source, count), count); }
void *__wmemset_chk(FILLING) { return CHECKED(wmemset(target, source, count), count); }
void *__wcsncpy_chk(COUNTED) { return CHECKED(wcsncpy(target, source, count), count); }
void *__wcpncpy_chk(COUNTED) { return CHECKED(wcpncpy(target, source, count), count); }
void *__strcpy_chk(UNCOUNTED) { return CHECKED(strcpy(target, source), strlen(target) + 1); }
void *__stpcpy_chk(UNCOUNTED) { return CHECKED(stpcpy(target, source), strlen(target) + 1); }
void *__strcat_chk(UNCOUNTED) { return CHECKED(strcat(target, source), strlen(target) + 1); }
void *__strncat_chk(COUNTED) { return CHECKED(strncat(target, source, count), strlen(target) + 1); }
void *__wcscpy_chk(UNCOUNTED) { return CHECKED(wcscpy(target, source), wcslen(target) + 1); }
void *__wcpcpy_chk(UNCOUNTED) { return CHECKED(wcpcpy(target, source), wcslen(target) + 1); }
void *__wcscat_chk(UNCOUNTED) { return CHECKED(wcscat(target, source), wcslen(target) + 1); }
void *__wcsncat_chk(COUNTED) { return CHECKED(wcsncat(target, source, count), wcslen(target) + 1); }

void __explicit_bzero_chk(void *target, size_t count, size_t room) {
    explicit_bzero(target, count), fit(count, room);
}
