/* Output to streams. To make a call fail, its stream gets a descriptor that the kernel refuses. The
   C library then decides whether the call gets as far as the kernel, and what comes of it. */
#include "staged.h"

#include <stdarg.h>
#include <stdio_ext.h>
#include <wchar.h>

void _IO_doallocbuf(FILE *stream);

static long calls;

struct attempt { FILE *stream; int descriptor, error; };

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

static void end(struct attempt attempt) {
    if (!attempt.error)
        return;
    attempt.stream->_fileno = attempt.descriptor;
    if (errno == EBADF)
        errno = attempt.error;
}

#define ATTEMPT(stream, writes, call)               \
    ({                                              \
        struct attempt attempt = begin(stream, writes); \
        __auto_type made = call;                    \
        end(attempt), made;                         \
    })
#define WRITE(stream, call) ATTEMPT(stream, 1, call)

int standin_puts(const char *text) { return WRITE(stdout, REAL(puts)(text)); }
int standin_fputs(const char *text, FILE *to) { return WRITE(to, REAL(fputs)(text, to)); }
int standin_fputws(const wchar_t *text, FILE *to) { return WRITE(to, REAL(fputws)(text, to)); }
int standin_fputc(int byte, FILE *to) { return WRITE(to, REAL(fputc)(byte, to)); }
int standin_putchar(int byte) { return standin_fputc(byte, stdout); }
wint_t standin_fputwc(wchar_t letter, FILE *to) { return WRITE(to, REAL(fputwc)(letter, to)); }
wint_t standin_putwchar(wchar_t letter) { return standin_fputwc(letter, stdout); }
int standin_fflush(FILE *stream) { return ATTEMPT(stream, 0, REAL(fflush)(stream)); }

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
        return end(attempt), merger_release(2) | result | (attempt.error ? FAIL(attempt.error, EOF) : 0);
    }
    int result = REAL(fclose)(stream);
    merger_set_file(descriptor, NULL);
    return attempt.error ? (merger_release(descriptor), FAIL(attempt.error, result)) : result;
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
    return error && result < 0 ? FAIL(error, result) : result;
}

int standin_vprintf(const char *format, va_list rest) { return standin_vfprintf(stdout, format, rest); }
int standin_vwprintf(const wchar_t *format, va_list rest) { return standin_vfwprintf(stdout, format, rest); }
int standin_printf(const char *format, ...) { WITH_THE_REST(standin_vprintf(format, rest)); }
int standin_wprintf(const wchar_t *format, ...) { WITH_THE_REST(standin_vwprintf(format, rest)); }
int standin_fprintf(FILE *to, const char *format, ...) { WITH_THE_REST(standin_vfprintf(to, format, rest)); }
int standin_dprintf(int to, const char *format, ...) { WITH_THE_REST(standin_vdprintf(to, format, rest)); }

int standin_fwprintf(FILE *to, const wchar_t *format, ...) {
    WITH_THE_REST(standin_vfwprintf(to, format, rest));
}

/* glibc's other names */

int standin___vprintf_chk(int flag, const char *format, va_list rest) {
    return standin___vfprintf_chk(stdout, flag, format, rest);
}

int standin___printf_chk(int flag, const char *format, ...) {
    WITH_THE_REST(standin___vfprintf_chk(stdout, flag, format, rest));
}

int standin___fprintf_chk(FILE *to, int flag, const char *format, ...) {
    WITH_THE_REST(standin___vfprintf_chk(to, flag, format, rest));
}

int standin___wprintf_chk(int flag, const wchar_t *format, ...) {
    WITH_THE_REST(WRITE(stdout, REAL(__vfwprintf_chk)(stdout, flag, format, rest)));
}

int standin___fwprintf_chk(FILE *to, int flag, const wchar_t *format, ...) {
    WITH_THE_REST(WRITE(to, REAL(__vfwprintf_chk)(to, flag, format, rest)));
}

int standin___dprintf_chk(int to, int flag, const char *format, ...) {
    WITH_THE_REST(standin_vdprintf(to, format, rest));
}

int standin_putc(int, FILE *) SAME_AS(fputc), standin__IO_putc(int, FILE *) SAME_AS(fputc);
int standin_putc_unlocked(int, FILE *) SAME_AS(fputc), standin_fputc_unlocked(int, FILE *) SAME_AS(fputc);
int standin_putchar_unlocked(int) SAME_AS(putchar), standin_fflush_unlocked(FILE *) SAME_AS(fflush);
int standin_fputs_unlocked(const char *, FILE *) SAME_AS(fputs);
int standin_fputws_unlocked(const wchar_t *, FILE *) SAME_AS(fputws);
wint_t standin_putwc(wchar_t, FILE *) SAME_AS(fputwc), standin_putwc_unlocked(wchar_t, FILE *) SAME_AS(fputwc);
wint_t standin_fputwc_unlocked(wchar_t, FILE *) SAME_AS(fputwc);
wint_t standin_putwchar_unlocked(wchar_t) SAME_AS(putwchar);
size_t standin_fwrite_unlocked(const void *, size_t, size_t, FILE *) SAME_AS(fwrite);
