/* The scanf functions that take a va_list. */
#include "arguments.h"

/* functions: scanf fscanf sscanf swscanf vscanf vfscanf vsscanf vswscanf
   exact: sets ERANGE for a number that is out of range */

/* Each sets `error` if a number is out of range. */
int __merger_scan_stream(void *stream, int *error, va_list rest, const char *format, ...);
int __merger_scan_string(const void *text, int width, int *error, va_list rest, const void *format, ...);
int __merger_scan_memory(const char *text, size_t length, size_t *used, int *met_end, int *error,
                         va_list rest, const char *format, ...);

int __merger_vfscanf(void *stream, const char *format, va_list rest) {
    UNPACK(TAKE_POINTER, 1, 1)
    return __merger_scan_stream(stream, &errno, rest, format, UNPACKED);
}

static int scan_string(const void *text, int width, const void *format, va_list rest) {
    UNPACK(TAKE_POINTER, width, 1)
    return __merger_scan_string(text, width, &errno, rest, format, UNPACKED);
}

/* Scans `length` bytes as if they were a file. */
int __merger_scan(const char *text, size_t length, const char *format, va_list rest, size_t *used, int *met_end) {
    UNPACK(TAKE_POINTER, 1, 1)
    size_t count;
    int ended, result = __merger_scan_memory(text, length, &count, &ended, &errno, rest, format, UNPACKED);
    *used = count, *met_end = ended;
    return result;
}

int vscanf(const char *format, va_list rest) { return __merger_vfscanf(stdin, format, rest); }
int vfscanf(void *stream, const char *format, va_list rest) { return __merger_vfscanf(stream, format, rest); }
int vsscanf(const char *text, const char *format, va_list rest) { return scan_string(text, 1, format, rest); }
int vswscanf(const wchar_t *text, const wchar_t *format, va_list rest) { return scan_string(text, 4, format, rest); }
