/* when: fopen fdopen tmpfile fmemopen open_memstream */
/* Streams on the files in memory. The standard streams go to their summaries. */
#include "arguments.h"
#include "streams.h"

enum { BUFFER_SIZE = 4096 };

#define IS(stream, standard) ((void *)stream == standard)
#define IS_STANDARD(stream) (IS(stream, stdin) || IS(stream, stdout) || IS(stream, stderr))
#define IS_ON_MEMORY(stream) (WITH_MEMORY_STREAMS && stream->descriptor < 0)

/* Up to the first newline, with it. */
size_t __merger_line_length(const char *text, size_t most);
/* How many bytes come before the first that is not ASCII. */
size_t __merger_ascii_prefix(const char *bytes, size_t most);
/* How many bytes come before the first that is not initialised. */
size_t __merger_set_prefix(const char *bytes, size_t most);
int __merger_scan(const char *text, size_t length, const char *format, va_list rest, size_t *used,
                  int *met_end);
int __merger_vfprintf(FILE *stream, const char *format, va_list rest);
int __merger_vfscanf(FILE *stream, const char *format, va_list rest);
ssize_t __merger_getdelim(char **line, size_t *size, int delimiter, FILE *stream);
char *__real_fgets(char *line, int size, FILE *stream);
wchar_t *__real_fgetws(wchar_t *line, int size, FILE *stream);
size_t __real_fread(void *items, size_t size, size_t count, FILE *stream);
int __real_fgetc(FILE *), __real_ungetc(int, FILE *), __real_fputc(int, FILE *);
int __real_fputs(const char *, FILE *);
int __real_fileno(FILE *), __merger_close_standard(FILE *), __real_fflush(FILE *);
int __merger_getline_fails(long number);
void __real_clearerr(FILE *);

/* Opening and closing */

/* As in glibc, a stream that is never closed is no leak. */
static FILE *streams[MOST_DESCRIPTORS];

static int flags_of(const char *mode) {
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    if (!flags && *mode != 'r')
        return FAIL(EINVAL, -1);
    flags |= strchr(mode, '+') ? O_RDWR : flags ? O_WRONLY : O_RDONLY;
    return flags | (strchr(mode, 'x') ? O_EXCL : 0);
}

static FILE *attach(FILE *stream, int descriptor, int flags) {
    struct opening *opening = stream->opening = __merger_opening(descriptor);
    stream->descriptor = descriptor, stream->flags = flags, stream->ended = stream->failed = 0;
    stream->bit = opening->bit, stream->pending = 0, stream->is_eager = stream->emptied = 0;
    if (flags & O_APPEND && !CAN_READ(flags))
        opening->position = opening->file->size;
    return streams[descriptor] = stream;
}

static void flush(FILE *stream) {
    stream->opening->file->writers &= ~stream->bit, stream->pending = 0;
}

static void empty(FILE *stream) {
    struct file *file = stream->opening->file;
    flush(stream), file->readers &= ~stream->bit, file->stale &= ~stream->bit;
}

static int detach(FILE *stream) {
    int descriptor = stream->descriptor;
    if (__merger_kind_of(descriptor) == REGULAR)
        empty(stream);
    streams[descriptor] = NULL;
    return __merger_release(descriptor);
}

static FILE *open_stream(const char *name, int flags) {
    int descriptor = flags < 0 ? -1 : __merger_open(name, flags, name ? 0666 : 0600);
    return descriptor < 0 ? NULL : attach(__real_malloc(sizeof(FILE)), descriptor, flags);
}

/* glibc leaves it to the kernel to refuse a null name. */
FILE *fopen(const char *name, const char *mode) {
    if (FAILS("fopen"))
        return FAIL(ENOMEM, NULL);
    return name ? open_stream(name, flags_of(mode)) : FAIL(EFAULT, NULL);
}

FILE *tmpfile(void) { return FAILS("tmpfile") ? FAIL(ENOMEM, NULL) : open_stream(NULL, O_RDWR | O_CREAT); }

FILE *fdopen(int descriptor, const char *mode) {
    int flags = flags_of(mode);
    enum kind kind = __merger_kind_of(descriptor);
    if (flags < 0 || kind == UNUSED)
        return flags < 0 ? NULL : FAIL(EBADF, NULL);
    if (kind != REGULAR)
        __merger_beyond("fdopen is called on a socket or a standard descriptor");
    struct opening *opening = __merger_opening(descriptor);
    if (CAN_READ(flags) > CAN_READ(opening->flags) || CAN_WRITE(flags) > CAN_WRITE(opening->flags))
        return FAIL(EINVAL, NULL);
    if (FAILS("fdopen"))
        return FAIL(ENOMEM, NULL);
    opening->flags |= flags & O_APPEND;
    return attach(__real_malloc(sizeof(FILE)), descriptor, flags);
}

FILE *freopen(const char *name, const char *mode, FILE *stream) {
    if (IS_STANDARD(stream) || !name)
        __merger_beyond("freopen is called on a standard stream or without a name");
    if (IS_ON_MEMORY(stream))
        __merger_beyond("freopen is called on a stream on memory");
    int old = stream->descriptor, flags = flags_of(mode);
    detach(stream), streams[old] = stream;
    int descriptor = flags < 0 ? -1 : __merger_open(name, flags, 0666);
    if (descriptor >= 0 && descriptor != old)
        __merger_beyond("freopen is called while a lower descriptor is free");
    return descriptor < 0 ? NULL : attach(stream, descriptor, flags);
}

int fclose(FILE *stream) {
    if (IS_STANDARD(stream))
        return __merger_close_standard(stream);
    int result = IS_ON_MEMORY(stream) ? __merger_memory_close(stream) : detach(stream);
    return free(stream), result;
}

/* State */

int feof(FILE *stream) { return IS_STANDARD(stream) ? __real_feof(stream) : stream->ended; }
int ferror(FILE *stream) { return IS_STANDARD(stream) ? __real_ferror(stream) : stream->failed; }

int fileno(FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fileno(stream);
    return IS_ON_MEMORY(stream) ? FAIL(EBADF, -1) : stream->descriptor;
}

void flockfile(FILE *stream) {
    if (IS_STANDARD(stream) || !IS_ON_MEMORY(stream))
        fileno(stream);
}

void clearerr(FILE *stream) {
    if (IS_STANDARD(stream))
        __real_clearerr(stream);
    else if (IS_ON_MEMORY(stream))
        __merger_memory_forget_end(stream), stream->failed = 0;
    else
        stream->ended = stream->failed = 0;
}

int fflush(FILE *stream) {
    if (stream && !IS_STANDARD(stream))
        return IS_ON_MEMORY(stream) ? __merger_memory_flush(stream) : (empty(stream), 0);
    for (int descriptor = 0; !stream && descriptor < MOST_DESCRIPTORS; descriptor++)
        if (streams[descriptor])
            flush(streams[descriptor]);
    return __real_fflush(stream) | (WITH_MEMORY_STREAMS && !stream ? __merger_memory_flush_all() : 0);
}

void __merger_set_buffering(FILE *stream, int mode, int has_own_buffer) {
    if (IS_STANDARD(stream)) {
        __real_setvbuf(stream, NULL, mode, 0);
        return;
    }
    if (IS_ON_MEMORY(stream)) {
        __merger_memory_set_buffering(stream, mode, has_own_buffer);
        return;
    }
    if (mode == NOT_BUFFERED)
        empty(stream);
    stream->bit = mode == NOT_BUFFERED ? 0 : stream->opening->bit;
    stream->is_eager = mode || has_own_buffer;
}

int __merger_reaches_file(FILE *stream, enum output call) {
    if (IS_ON_MEMORY(stream))
        return 0;
    int has_bytes = call == WRITING ? stream->emptied : (call == CLOSING) | (stream->pending != 0);
    return has_bytes & CAN_WRITE(stream->flags) & !stream->opening->file->device;
}

void __merger_fail_stream(FILE *stream, int error) {
    stream->failed |= !!error, stream->opening->file->is_uncertain |= !!error;
}

static long seek(FILE *stream, long offset, int origin) {
    struct opening *opening = __merger_file_opening(fileno(stream));
    return opening ? __merger_seek(opening, offset, origin) : -1;
}

/* glibc may keep what it has read ahead. */
int fseek(FILE *stream, long offset, int origin) {
    if ((unsigned)origin > 2)
        return FAIL(EINVAL, -1);
    if (!IS_STANDARD(stream) && IS_ON_MEMORY(stream))
        return __merger_memory_seek(stream, offset, origin);
    return seek(stream, offset, origin) < 0 ? -1 : (flush(stream), stream->ended = 0);
}

long ftell(FILE *stream) {
    return !IS_STANDARD(stream) && IS_ON_MEMORY(stream) ? __merger_memory_tell(stream) : seek(stream, 0, 1);
}

void rewind(FILE *stream) { fseek(stream, 0, 0), clearerr(stream); }
int fsetpos(FILE *stream, const long *position) { return fseek(stream, *position, 0); }

int fgetpos(FILE *stream, long *position) {
    long found = ftell(stream);
    return found < 0 ? -1 : (*position = found, 0);
}

/* Reading */

static int refuses(FILE *stream, int able) {
    if (!IS_ON_MEMORY(stream) && __merger_kind_of(stream->descriptor) != REGULAR)
        __merger_beyond("a stream is used after its descriptor was closed");
    return able ? 0 : FAIL(EBADF, stream->failed = 1);
}

static int refuses_reading(FILE *stream) {
    if (IS_ON_MEMORY(stream) && !CAN_READ(stream->flags) && stream->pending)
        __merger_beyond("a stream on memory that is only for writing is read");
    if (refuses(stream, CAN_READ(stream->flags)))
        return 1;
    if (IS_ON_MEMORY(stream))
        return __merger_memory_fill(stream), 0;
    __merger_before_looking(stream->opening->file, stream->bit);
    flush(stream), stream->opening->file->readers |= stream->bit;
    return 0;
}

/* Returns the error that a read has met in place of the end, if any. */
static int meet_end(FILE *stream, int meets) {
    int error = (int)ONLY_IF(meets, stream->opening->file->error);
    stream->ended |= meets & !error, stream->failed |= !!error;
    return SET_ERRNO(error), error;
}

/* Moves on by the `wanted` bytes, or by those that are `left`, and returns how many that is. */
static size_t advance(FILE *stream, size_t wanted, size_t left) {
    size_t count = LESSER(wanted, left);
    meet_end(stream, left < wanted), stream->opening->position += count;
    return count;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fread(items, size, count, stream);
    size_t wanted = size * count;
    if (!wanted || refuses_reading(stream))
        return 0;
    size_t got = __merger_read_file(stream->opening, items, wanted);
    meet_end(stream, got < wanted);
    return got / size;
}

int fgetc(FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fgetc(stream);
    if (refuses_reading(stream))
        return EOF;
    unsigned char byte;
    if (IS_ENDLESS(stream->opening->file))
        return __merger_read_file(stream->opening, &byte, 1), byte;
    size_t left;
    byte = (unsigned char)*__merger_unread(stream->opening, &left);
    if (IS_ON_MEMORY(stream)) /* the byte may be uninitialised, and need never be used */
        return byte | -!advance(stream, 1, left);
    return (int)__merger_choose(advance(stream, 1, left) != 0, byte, EOF);
}

int ungetc(int byte, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_ungetc(byte, stream);
    struct opening *opening = stream->opening;
    if (byte == EOF)
        return EOF;
    if (IS_ON_MEMORY(stream))
        return __merger_memory_push_back(stream, byte), (unsigned char)byte;
    size_t before = __merger_each_value(LESSER(opening->position - 1, opening->file->room));
    if (before >= opening->file->size || opening->file->bytes[before] != (char)byte)
        __merger_beyond("ungetc puts back a byte other than the one that was read from the file");
    opening->position = before, stream->ended = 0;
    return (unsigned char)byte;
}

/* After an error, fgets leaves what it has read without a terminator. */
#define IS_CUT_SHORT(stream, count, wanted) ((count < wanted) & !!stream->opening->file->error)

char *fgets(char *line, int size, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fgets(line, size, stream);
    if (size <= 1)
        return size == 1 ? (*line = 0, line) : NULL;
    if (refuses_reading(stream))
        return NULL;
    size_t left;
    const char *text = __merger_unread(stream->opening, &left);
    size_t wanted = __merger_line_length(text, LESSER(size - 1, left + 1));
    size_t count = advance(stream, wanted, left);
    int succeeds = (count != 0) & !IS_CUT_SHORT(stream, count, wanted);
    memcpy(line, text, count), memset(line + count, 0, (size_t)succeeds);
    return __merger_keep(line, succeeds);
}

wchar_t *fgetws(wchar_t *line, int size, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fgetws(line, size, stream);
    if (IS_ON_MEMORY(stream))
        __merger_beyond("wide characters are read from a stream on memory");
    if (size <= 1)
        return size == 1 ? (*line = 0, line) : NULL;
    if (refuses_reading(stream))
        return NULL;
    size_t left;
    const char *text = __merger_unread(stream->opening, &left);
    size_t wanted = __merger_line_length(text, LESSER(size - 1, left + 1));
    size_t whole = LESSER(wanted, left), count = __merger_ascii_prefix(text, whole);
    __merger_widen(line, text, count);
    int invalid = count < whole, succeeds = !invalid & (count != 0) & !IS_CUT_SHORT(stream, whole, wanted);
    advance(stream, (size_t)__merger_choose(invalid, (long)count, (long)wanted), left);
    stream->failed |= invalid, errno = (int)__merger_choose(invalid, EILSEQ, errno);
    memset(line + count, 0, sizeof *line * (size_t)succeeds);
    return __merger_keep(line, succeeds);
}

ssize_t getdelim(char **line, size_t *size, int delimiter, FILE *stream) {
    if (IS_STANDARD(stream))
        return __merger_getdelim(line, size, delimiter, stream);
    long number = __merger_count("getline");
    if (!line || !size)
        return FAIL(EINVAL, -1);
    if (stream->failed)
        return -1;
    if (!*line || !*size) {
        if (__merger_getline_fails(number))
            return -1;
        *line = __real_malloc(*size = 120);
    }
    if (refuses_reading(stream))
        return -1;
    size_t left;
    const char *text = __merger_unread(stream->opening, &left);
    const char *end = memchr(text, delimiter, left);
    size_t count = advance(stream, end ? (size_t)(end - text) + 1 : left + 1, left);
    if (!count)
        return -1;
    if (count >= *size) {
        if (__merger_getline_fails(number))
            return -1;
        *line = __real_realloc(*line, *size = count < 2 * *size ? 2 * *size : count + 1);
    }
    memcpy(*line, text, count), (*line)[count] = 0;
    return (ssize_t)count;
}

ssize_t getline(char **line, size_t *size, FILE *stream) {
    return getdelim(line, size, '\n', stream);
}

static int scan(FILE *stream, const char *format, va_list rest) {
    if (IS_STANDARD(stream))
        return __merger_vfscanf(stream, format, rest);
    if (!CAN_READ(stream->flags))
        return FAIL(EBADF, EOF);
    refuses_reading(stream);
    size_t left, used;
    const char *text = __merger_unread(stream->opening, &left);
    size_t set = IS_ON_MEMORY(stream) ? __merger_set_prefix(text, left) : left;
    int met_end, stored = __merger_scan(text, set, format, rest, &used, &met_end);
    if (IS_ON_MEMORY(stream))
        __merger_check_set(text, (size_t)ONLY_IF(met_end, left));
    stream->opening->position += used, meet_end(stream, met_end != 0);
    return stored;
}

SHARE(scan);

int vfscanf(FILE *stream, const char *format, va_list rest) {
    return shared_scan(stream, format, rest);
}

int fscanf(FILE *stream, const char *format, ...) { FORWARD(vfscanf(stream, format, rest)); }

/* Writing */

static int put(FILE *stream, const void *bytes, size_t count) {
    stream->emptied = 0;
    if (refuses(stream, CAN_WRITE(stream->flags) || !count))
        return 0;
    if (IS_ON_MEMORY(stream))
        return __merger_memory_put(stream, bytes, count), 1;
    __merger_write_file(stream->opening, bytes, count);
    size_t total = stream->pending + count;
    stream->emptied = stream->is_eager | (total > BUFFER_SIZE) | (count == BUFFER_SIZE);
    stream->pending = (size_t)ONLY_IF(stream->bit != 0, (total - 1 & BUFFER_SIZE - 1) + 1);
    stream->opening->file->writers |= stream->bit;
    return 1;
}

SHARE(put);

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fwrite(items, size, count, stream);
    if (!IS_ON_MEMORY(stream))
        __merger_check_set(items, size * count);
    return size && count && shared_put(stream, items, size * count) ? count : 0;
}

int fputs(const char *text, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fputs(text, stream);
    return shared_put(stream, text, strlen(text)) ? 1 : EOF;
}

int fputc(int value, FILE *stream) {
    if (IS_STANDARD(stream))
        return __real_fputc(value, stream);
    unsigned char byte = (unsigned char)value;
    return shared_put(stream, &byte, 1) ? byte : EOF;
}

static int print(FILE *stream, const char *format, va_list rest) {
    if (IS_STANDARD(stream))
        return __merger_vfprintf(stream, format, rest);
    if (refuses(stream, CAN_WRITE(stream->flags)))
        return EOF;
    va_list again;
    __builtin_va_copy(again, rest);
    char short_text[128];
    int length = vsnprintf(short_text, sizeof short_text, format, rest);
    if (length >= (int)sizeof short_text) {
        char *text = __real_malloc((size_t)length + 1);
        vsnprintf(text, (size_t)length + 1, format, again);
        put(stream, text, (size_t)length), free(text);
    } else if (length > 0) {
        put(stream, short_text, (size_t)length);
    }
    __builtin_va_end(again);
    return length;
}

SHARE(print);

int vfprintf(FILE *stream, const char *format, va_list rest) {
    return shared_print(stream, format, rest);
}

int fprintf(FILE *stream, const char *format, ...) { FORWARD(vfprintf(stream, format, rest)); }
