/* The printf functions that take a va_list, or are made of one that does. */
#include "arguments.h"

/* functions: printf fprintf dprintf vprintf vfprintf vdprintf wprintf fwprintf vwprintf
     vfwprintf puts fputs fputws putchar putc fputc putwchar putwc fputwc fwrite fflush fclose
     perror warn warnx err errx
   exact: counts bytes; counts wide characters; complains
   explored: fails on stdout; fails when the buffer is emptied; fails for a block that the buffer
     cannot hold; sets the error flag
   gaps: is not yet seen by a second stream
   impossible: fails while the buffer has room */
/* functions: sprintf snprintf swprintf asprintf vsprintf vsnprintf vswprintf vasprintf
   exact: cuts a text that does not fit */

ssize_t __merger_put(int descriptor, const void *bytes, size_t size);
int __merger_is_standard_output(int descriptor);
int __merger_print(void *stream, int width, va_list rest, const void *format, ...);
int __merger_format(void *target, size_t size, int width, va_list rest, const void *format, ...);

static int print(void *stream, int width, const void *format, va_list rest) {
    UNPACK(TAKE, width, 0)
    return __merger_print(stream, width, rest, format, UNPACKED);
}

static int fill(void *target, size_t size, int width, const void *format, va_list rest) {
    UNPACK(TAKE, width, 0)
    return __merger_format(target, size, width, rest, format, UNPACKED);
}

SHARE(fill);

static int allocate(char **text, const char *format, va_list rest) {
    int length = shared_fill(NULL, 0, 1, format, rest);
    char *room = __real_malloc(length + 1ul);
    return room ? shared_fill(*text = room, length + 1ul, 1, format, rest) : -1;
}

int __merger_vfprintf(void *stream, const char *format, va_list rest) { return print(stream, 1, format, rest); }
int vfprintf(void *stream, const char *format, va_list rest) { return print(stream, 1, format, rest); }
int vprintf(const char *format, va_list rest) { return print(stdout, 1, format, rest); }
int vsprintf(char *text, const char *format, va_list rest) { return fill(text, -1, 1, format, rest); }
int vsnprintf(char *text, size_t size, const char *format, va_list rest) { return fill(text, size, 1, format, rest); }

int vasprintf(char **text, const char *format, va_list rest) {
    return FAILS("asprintf") ? FAIL(ENOMEM, -1) : allocate(text, format, rest);
}

int asprintf(char **text, const char *format, ...) { FORWARD(vasprintf(text, format, rest)); }

int vfwprintf(void *stream, const wchar_t *format, va_list rest) { return print(stream, 4, format, rest); }
int vwprintf(const wchar_t *format, va_list rest) { return print(stdout, 4, format, rest); }

int vswprintf(wchar_t *text, size_t size, const wchar_t *format, va_list rest) {
    return fill(text, size, sizeof(wchar_t), format, rest);
}

static int print_to(int descriptor, const char *format, va_list rest) {
    if (__merger_is_standard_output(descriptor))
        return print(descriptor == 1 ? stdout : stderr, 1, format, rest);
    char *text;
    int length = allocate(&text, format, rest);
    if (length >= 0)
        length = __merger_put(descriptor, text, length), free(text);
    return length;
}

int vdprintf(int descriptor, const char *format, va_list rest) { return print_to(descriptor, format, rest); }
int dprintf(int descriptor, const char *format, ...) { FORWARD(print_to(descriptor, format, rest)); }

/* err.h. Output is discarded, so only the format's arguments and the exit matter. */

#define COMPLAIN(format)              \
    va_list rest;                     \
    __builtin_va_start(rest, format); \
    if (format)                       \
        vfprintf(stderr, format, rest)

void warn(const char *format, ...) { COMPLAIN(format); }
void err(int status, const char *format, ...) { COMPLAIN(format); exit(status); }

/* What _FORTIFY_SOURCE calls. The ordinary checks are stricter than its own. */

int __vprintf_chk(int flag, const char *format, va_list rest) { return print(stdout, 1, format, rest); }
int __vfprintf_chk(void *stream, int flag, const char *format, va_list rest) { return vfprintf(stream, format, rest); }
int __vasprintf_chk(char **text, int flag, const char *format, va_list rest) { return allocate(text, format, rest); }
int __asprintf_chk(char **text, int flag, const char *format, ...) { FORWARD(allocate(text, format, rest)); }
int __dprintf_chk(int descriptor, int flag, const char *format, ...) { FORWARD(print_to(descriptor, format, rest)); }

int __vsprintf_chk(char *text, int flag, size_t room, const char *format, va_list rest) {
    return fill(text, -1, 1, format, rest);
}

int __vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, va_list rest) {
    return fill(text, size, 1, format, rest);
}
