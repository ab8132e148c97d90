/* Input from streams. Where the witness has an error in place of the end, the stream takes the last
   bytes into its buffer, and then gets a descriptor that the kernel refuses. */
#include "staged.h"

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

#define READ(stream, call) ATTEMPT(call, stream, 0, 0)

char *gets(char *line);

int standin_fgetc(FILE *from) { return ATTEMPT(REAL(fgetc)(from), from, 0, 1); }
int standin_getchar(void) { return standin_fgetc(stdin); }
wint_t standin_fgetwc(FILE *from) { return ATTEMPT(REAL(fgetwc)(from), from, 1, 0); }
wint_t standin_getwchar(void) { return standin_fgetwc(stdin); }
char *standin_gets(char *line) { return READ(stdin, REAL(gets)(line)); }
char *standin_fgets(char *line, int size, FILE *from) { return READ(from, REAL(fgets)(line, size, from)); }

wchar_t *standin_fgetws(wchar_t *line, int size, FILE *from) {
    return ATTEMPT(REAL(fgetws)(line, size, from), from, 1, 0);
}

size_t standin_fread(void *items, size_t size, size_t count, FILE *from) {
    return ATTEMPT(REAL(fread)(items, size, count, from), from, 0, size * count);
}

ssize_t standin_getdelim(char **line, size_t *size, int last, FILE *from) {
    static long count;
    if (ANSWER("getline # errno", ++count))
        return FAIL(ENOMEM);
    return READ(from, REAL(getdelim)(line, size, last, from));
}

ssize_t standin_getline(char **line, size_t *size, FILE *from) {
    return standin_getdelim(line, size, '\n', from);
}

/* Formats. Each standard reads them in a way of its own. */

#define SCANNERS(prefix)                                                                                    \
    int standin_##prefix##vfscanf(FILE *from, const char *format, va_list rest) {                           \
        int (*real)(FILE *, const char *, va_list) = __real_dlsym(RTLD_NEXT, #prefix "vfscanf");            \
        return READ(from, real(from, format, rest));                                                        \
    }                                                                                                       \
    int standin_##prefix##vscanf(const char *format, va_list rest) {                                        \
        return standin_##prefix##vfscanf(stdin, format, rest);                                              \
    }                                                                                                       \
    VARIADIC(prefix##fscanf, standin_##prefix##vfscanf(from, format, rest), FILE *from, const char *format) \
    VARIADIC(prefix##scanf, standin_##prefix##vscanf(format, rest), const char *format)
SCANNERS()
SCANNERS(__isoc99_)
SCANNERS(__isoc23_)

/* Seeking */

static int refuses_seeking(FILE *stream) {
    struct staged *file = stream ? merger_file_at(stream->_fileno) : NULL;
    return file && !merger_can_seek(file) ? FAIL_WITH(ESPIPE, 1) : 0;
}

int standin_fseek(FILE *stream, long offset, int origin) {
    return (unsigned)origin <= 2 && refuses_seeking(stream) ? -1 : REAL(fseek)(stream, offset, origin);
}

long standin_ftell(FILE *stream) { return refuses_seeking(stream) ? -1 : REAL(ftell)(stream); }
int standin_fgetpos(FILE *stream, fpos_t *to) { return refuses_seeking(stream) ? -1 : REAL(fgetpos)(stream, to); }
int standin_fsetpos(FILE *stream, const fpos_t *to) { return refuses_seeking(stream) ? -1 : REAL(fsetpos)(stream, to); }
void standin_rewind(FILE *stream) { refuses_seeking(stream) ? REAL(clearerr)(stream) : REAL(rewind)(stream); }

char *standin___fgets_chk(char *line, size_t room, int size, FILE *from) {
    return standin_fgets(line, size, from);
}

size_t standin___fread_chk(void *items, size_t room, size_t size, size_t count, FILE *from) {
    return standin_fread(items, size, count, from);
}
