/* Output to streams. To make a call fail, its stream gets a descriptor that the kernel refuses. The
   C library then decides whether the call gets as far as the kernel, and what comes of it. */
#include "staged.h"

#include <stdio_ext.h>

void _IO_doallocbuf(FILE *stream);

static long calls;

/* stdout may be a terminal, to which each line is written at once. */
static struct attempt begin(FILE *stream, int writes) {
    struct attempt attempt = {stream, 0, ANSWER("output # errno", ++calls)};
    if (stream && (writes || REAL(__fpending)(stream)))
        touch_buffer(stream);
    if (!attempt.error)
        return attempt;
    attempt.stream = stream = stream ? stream : stdout;
    REAL(_IO_doallocbuf)(stream); /* its size comes from the real descriptor */
    if (writes && stream == stdout && stream->_IO_buf_end != stream->_IO_buf_base + 1)
        REAL(setvbuf)(stream, NULL, _IOLBF, 0), stream->_IO_write_end = stream->_IO_write_ptr;
    attempt.descriptor = stream->_fileno, stream->_fileno = NO_DESCRIPTOR;
    return attempt;
}

#define WRITE(stream, call) ATTEMPT(call, stream, 1)

int standin_puts(const char *text) { return WRITE(stdout, REAL(puts)(text)); }
int standin_fputs(const char *text, FILE *to) { return WRITE(to, REAL(fputs)(text, to)); }
int standin_fputws(const wchar_t *text, FILE *to) { return WRITE(to, REAL(fputws)(text, to)); }
int standin_fputc(int byte, FILE *to) { return WRITE(to, REAL(fputc)(byte, to)); }
int standin_putchar(int byte) { return standin_fputc(byte, stdout); }
wint_t standin_fputwc(wchar_t letter, FILE *to) { return WRITE(to, REAL(fputwc)(letter, to)); }
wint_t standin_putwchar(wchar_t letter) { return standin_fputwc(letter, stdout); }
int standin_fflush(FILE *stream) { return ATTEMPT(REAL(fflush)(stream), stream, 0); }

size_t standin_fwrite(const void *items, size_t size, size_t count, FILE *to) {
    merger_hand_over(items, size * count);
    size_t done = WRITE(to, REAL(fwrite)(items, size, count, to));
    return done < count && ANSWER("output # errno", calls) ? ANSWER("output # count", calls) : done;
}

/* stderr must stay open for the sanitizers. */
int standin_fclose(FILE *stream) {
    int descriptor = stream->_fileno;
    struct attempt attempt = begin(stream, 0);
    if (stream == stderr) {
        int result = REAL(fflush)(stream);
        return end(attempt), merger_release(2) | result | (attempt.error ? FAIL_WITH(attempt.error, EOF) : 0);
    }
    int result = REAL(fclose)(stream);
    merger_set_file(descriptor, NULL);
    return attempt.error ? (merger_release(descriptor), FAIL_WITH(attempt.error, result)) : result;
}

/* With the size checked now, the report has the line that is to blame. */
int standin_setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    struct staged *file = merger_file_at(stream->_fileno);
    if (buffer && (mode == _IOFBF || mode == _IOLBF))
        merger_touch(buffer, size);
    return file && file->device == NOISE ? 0 : REAL(setvbuf)(stream, buffer, mode, size);
}

void standin_setbuffer(FILE *stream, char *buffer, size_t size) {
    standin_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, size);
}

void standin_setbuf(FILE *stream, char *buffer) { standin_setbuffer(stream, buffer, BUFSIZ); }

/* Formats */

int __vfprintf_chk(FILE *to, int flag, const char *format, va_list rest);
int __vfwprintf_chk(FILE *to, int flag, const wchar_t *format, va_list rest);

int standin_vfprintf(FILE *to, const char *format, va_list rest) {
    return WRITE(to, REAL(vfprintf)(to, format, rest));
}

int standin_vfwprintf(FILE *to, const wchar_t *format, va_list rest) {
    return WRITE(to, REAL(vfwprintf)(to, format, rest));
}

int standin___vfprintf_chk(FILE *to, int flag, const char *format, va_list rest) {
    return WRITE(to, REAL(__vfprintf_chk)(to, flag, format, rest));
}

int standin_vdprintf(int descriptor, const char *format, va_list rest) {
    int error = ANSWER("output # errno", ++calls);
    int result = REAL(vdprintf)(error ? NO_DESCRIPTOR : descriptor, format, rest);
    return error && result < 0 ? FAIL_WITH(error, result) : result;
}

int standin_vprintf(const char *format, va_list rest) { return standin_vfprintf(stdout, format, rest); }
int standin_vwprintf(const wchar_t *format, va_list rest) { return standin_vfwprintf(stdout, format, rest); }

int standin___vprintf_chk(int flag, const char *format, va_list rest) {
    return standin___vfprintf_chk(stdout, flag, format, rest);
}

static int wide_checked(FILE *to, int flag, const wchar_t *format, va_list rest) {
    return WRITE(to, REAL(__vfwprintf_chk)(to, flag, format, rest));
}

VARIADIC(printf, standin_vprintf(format, rest), const char *format)
VARIADIC(wprintf, standin_vwprintf(format, rest), const wchar_t *format)
VARIADIC(fprintf, standin_vfprintf(to, format, rest), FILE *to, const char *format)
VARIADIC(dprintf, standin_vdprintf(to, format, rest), int to, const char *format)
VARIADIC(fwprintf, standin_vfwprintf(to, format, rest), FILE *to, const wchar_t *format)
VARIADIC(__printf_chk, standin___vprintf_chk(flag, format, rest), int flag, const char *format)
VARIADIC(__wprintf_chk, wide_checked(stdout, flag, format, rest), int flag, const wchar_t *format)
VARIADIC(__fprintf_chk, standin___vfprintf_chk(to, flag, format, rest), FILE *to, int flag, const char *format)
VARIADIC(__dprintf_chk, standin_vdprintf(to, format, rest), int to, int flag, const char *format)
VARIADIC(__fwprintf_chk, wide_checked(to, flag, format, rest), FILE *to, int flag, const wchar_t *format)
