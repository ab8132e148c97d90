/* when: __errno_location */
/* The scanf functions set errno, which matters only to a program that looks at it. */
#include "arguments.h"

int vscanf(const char *format, va_list rest);
int vfscanf(void *stream, const char *format, va_list rest);
int vsscanf(const char *text, const char *format, va_list rest);
int vswscanf(const wchar_t *text, const wchar_t *format, va_list rest);

int scanf(const char *format, ...) { FORWARD(vscanf(format, rest)); }
int fscanf(void *stream, const char *format, ...) { FORWARD(vfscanf(stream, format, rest)); }
int sscanf(const char *text, const char *format, ...) { FORWARD(vsscanf(text, format, rest)); }
int swscanf(const wchar_t *text, const wchar_t *format, ...) { FORWARD(vswscanf(text, format, rest)); }
