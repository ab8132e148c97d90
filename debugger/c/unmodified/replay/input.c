/* Input from streams. Where the witness has an error in place of the end, the stream takes the last
   bytes into its buffer, and then gets a descriptor that the kernel refuses. */
#include "staged.h"

#include <stdarg.h>
#include <wchar.h>

struct attempt { FILE *stream; int descriptor, error; };

static int is_drained(int descriptor) {
    struct stat status;
    fstatat(descriptor, "", &status, AT_EMPTY_PATH);
    return REAL(lseek)(descriptor, 0, SEEK_CUR) >= status.st_size;
}

static void fill_buffer(FILE *stream, int is_wide) {
    enum { SEEN = _IO_EOF_SEEN | _IO_ERR_SEEN };
    int seen = stream->_flags & SEEN, error = errno;
    if (is_wide)
        REAL(ungetwc)(REAL(fgetwc)(stream), stream);
    else
        REAL(ungetc)(REAL(fgetc)(stream), stream);
    stream->_flags = (stream->_flags & ~SEEN) | seen, errno = error;
}

/* `count` is how many bytes a call on a random device takes. */
static struct attempt begin(FILE *stream, int is_wide, size_t count) {
    struct attempt attempt = {stream};
    if (!stream)
        return attempt;
    touch_buffer(stream);
    struct staged *file = merger_file_at(attempt.descriptor = stream->_fileno);
    merger_supply(attempt.descriptor, count);
    int error = stream == stdin ? ANSWER("stdin # errno", 1) : file ? file->error : 0;
    if (error && (fill_buffer(stream, is_wide), is_drained(attempt.descriptor)))
        attempt.error = error, stream->_fileno = NO_DESCRIPTOR;
    return attempt;
}

static void end(struct attempt attempt) {
    if (!attempt.error)
        return;
    attempt.stream->_fileno = attempt.descriptor;
    if (errno == EBADF && attempt.stream->_flags & _IO_ERR_SEEN)
        errno = attempt.error;
}

#define ATTEMPT(stream, is_wide, count, call)                   \
    ({                                                          \
        struct attempt attempt = begin(stream, is_wide, count); \
        __auto_type got = call;                                 \
        end(attempt), got;                                      \
    })
#define READ(stream, call) ATTEMPT(stream, 0, 0, call)

char *gets(char *line);

int standin_fgetc(FILE *from) { return ATTEMPT(from, 0, 1, REAL(fgetc)(from)); }
int standin_getchar(void) { return standin_fgetc(stdin); }
wint_t standin_fgetwc(FILE *from) { return ATTEMPT(from, 1, 0, REAL(fgetwc)(from)); }
wint_t standin_getwchar(void) { return standin_fgetwc(stdin); }
char *standin_gets(char *line) { return READ(stdin, REAL(gets)(line)); }
char *standin_fgets(char *line, int size, FILE *from) { return READ(from, REAL(fgets)(line, size, from)); }

wchar_t *standin_fgetws(wchar_t *line, int size, FILE *from) {
    return ATTEMPT(from, 1, 0, REAL(fgetws)(line, size, from));
}

size_t standin_fread(void *items, size_t size, size_t count, FILE *from) {
    return ATTEMPT(from, 0, size * count, REAL(fread)(items, size, count, from));
}

ssize_t standin_getdelim(char **line, size_t *size, int last, FILE *from) {
    static long count;
    if (ANSWER("getline # errno", ++count))
        return FAIL(ENOMEM, -1);
    return READ(from, REAL(getdelim)(line, size, last, from));
}

ssize_t standin_getline(char **line, size_t *size, FILE *from) {
    return standin_getdelim(line, size, '\n', from);
}

/* Formats. Each standard reads them in a way of its own. */

static int scan(const char *name, FILE *from, const char *format, va_list rest) {
    int (*real)(FILE *, const char *, va_list) = __real_dlsym(RTLD_NEXT, name);
    return READ(from, real(from, format, rest));
}

#define SCAN(from) scan("vfscanf", from, format, rest)
int standin_vfscanf(FILE *from, const char *format, va_list rest) { return SCAN(from); }
int standin_vscanf(const char *format, va_list rest) { return SCAN(stdin); }
int standin_fscanf(FILE *from, const char *format, ...) { WITH_THE_REST(SCAN(from)); }
int standin_scanf(const char *format, ...) { WITH_THE_REST(SCAN(stdin)); }
#undef SCAN

#define SCAN(from) scan("__isoc99_vfscanf", from, format, rest)
int standin___isoc99_vfscanf(FILE *from, const char *format, va_list rest) { return SCAN(from); }
int standin___isoc99_vscanf(const char *format, va_list rest) { return SCAN(stdin); }
int standin___isoc99_fscanf(FILE *from, const char *format, ...) { WITH_THE_REST(SCAN(from)); }
int standin___isoc99_scanf(const char *format, ...) { WITH_THE_REST(SCAN(stdin)); }
#undef SCAN

#define SCAN(from) scan("__isoc23_vfscanf", from, format, rest)
int standin___isoc23_vfscanf(FILE *from, const char *format, va_list rest) { return SCAN(from); }
int standin___isoc23_vscanf(const char *format, va_list rest) { return SCAN(stdin); }
int standin___isoc23_fscanf(FILE *from, const char *format, ...) { WITH_THE_REST(SCAN(from)); }
int standin___isoc23_scanf(const char *format, ...) { WITH_THE_REST(SCAN(stdin)); }
#undef SCAN

/* Seeking */

static int refuses_seeking(FILE *stream) {
    struct staged *file = stream ? merger_file_at(stream->_fileno) : NULL;
    return file && !merger_can_seek(file) ? FAIL(ESPIPE, 1) : 0;
}

int standin_fseek(FILE *stream, long offset, int origin) {
    return (unsigned)origin <= 2 && refuses_seeking(stream) ? -1 : REAL(fseek)(stream, offset, origin);
}

long standin_ftell(FILE *stream) { return refuses_seeking(stream) ? -1 : REAL(ftell)(stream); }
int standin_fgetpos(FILE *stream, fpos_t *to) { return refuses_seeking(stream) ? -1 : REAL(fgetpos)(stream, to); }
int standin_fsetpos(FILE *stream, const fpos_t *to) { return refuses_seeking(stream) ? -1 : REAL(fsetpos)(stream, to); }
void standin_rewind(FILE *stream) { refuses_seeking(stream) ? REAL(clearerr)(stream) : REAL(rewind)(stream); }

/* glibc's other names */

int standin_getc(FILE *) SAME_AS(fgetc), standin__IO_getc(FILE *) SAME_AS(fgetc);
int standin_getc_unlocked(FILE *) SAME_AS(fgetc), standin_fgetc_unlocked(FILE *) SAME_AS(fgetc);
int standin_getchar_unlocked(void) SAME_AS(getchar);
wint_t standin_getwc(FILE *) SAME_AS(fgetwc), standin_getwc_unlocked(FILE *) SAME_AS(fgetwc);
wint_t standin_fgetwc_unlocked(FILE *) SAME_AS(fgetwc), standin_getwchar_unlocked(void) SAME_AS(getwchar);
char *standin_fgets_unlocked(char *, int, FILE *) SAME_AS(fgets);
wchar_t *standin_fgetws_unlocked(wchar_t *, int, FILE *) SAME_AS(fgetws);
size_t standin_fread_unlocked(void *, size_t, size_t, FILE *) SAME_AS(fread);
ssize_t standin___getdelim(char **, size_t *, int, FILE *) SAME_AS(getdelim);
int standin_fseeko(FILE *, long, int) SAME_AS(fseek), standin_fseeko64(FILE *, long, int) SAME_AS(fseek);
long standin_ftello(FILE *) SAME_AS(ftell), standin_ftello64(FILE *) SAME_AS(ftell);

char *standin___fgets_chk(char *line, size_t room, int size, FILE *from) {
    return standin_fgets(line, size, from);
}

size_t standin___fread_chk(void *items, size_t room, size_t size, size_t count, FILE *from) {
    return standin_fread(items, size, count, from);
}
