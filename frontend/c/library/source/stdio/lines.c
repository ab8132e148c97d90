/* getline, whose block grows as glibc's does, and other reads that are made of summaries. */
#include "files.h"

/* functions: getchar getc fgetc ungetc fgets gets fread getline getdelim getwchar getwc fgetwc
     fgetws feof ferror clearerr
   exact: meets the end of bytes; meets the end of wide characters
   explored: fails on stdin after some text; fails on a folder; meets a foreign byte
   on request: finds no room for a line
   impossible: stops with neither an error nor the end */

/* Reads through the next `last`. Ends the text and returns its length, unless it is empty. */
size_t __merger_read_until(char *text, int last, void *stream);

int __merger_getline_fails(long number) {
#if MERGER_FAIL_ALLOCATIONS
    if (__merger_error("getline # errno", number, ONE(ENOMEM)))
        return FAIL(ENOMEM, 1);
#endif
    return 0;
}

ssize_t __merger_getdelim(char **line, size_t *size, int last, void *stream) {
    long number = __merger_count("getline");
    if (!line || !size)
        return FAIL(EINVAL, -1);
    if (!*line || !*size) {
        if (__merger_getline_fails(number) || !(*line = __real_malloc(*size = 120)))
            return -1;
    }
    char text[MERGER_STDIN_BYTES + 2];
    size_t length = __merger_read_until(text, last, stream);
    if (length >= *size) {
        size_t grown = __merger_choose(length >= 2 * *size, length + 1, 2 * *size);
        char *moved = __merger_getline_fails(number) ? NULL : __real_realloc(*line, grown);
        if (!moved)
            return -1;
        *line = moved, *size = grown;
    }
    memcpy(*line, text, __merger_choose(length != 0, length + 1, 0));
    return __merger_choose(length != 0, length, -1);
}

ssize_t getline(char **line, size_t *size, void *stream) { return __merger_getdelim(line, size, '\n', stream); }
ssize_t getdelim(char **line, size_t *size, int last, void *stream) { return __merger_getdelim(line, size, last, stream); }

/* What _FORTIFY_SOURCE calls. The ordinary checks are stricter than its own. */

char *fgets(char *line, int size, void *stream);
size_t fread(void *items, size_t size, size_t count, void *stream);
ssize_t read(int descriptor, void *bytes, size_t size);

char *__fgets_chk(char *line, size_t room, int size, void *stream) { return fgets(line, size, stream); }
ssize_t __read_chk(int descriptor, void *bytes, size_t size, size_t room) { return read(descriptor, bytes, size); }

size_t __fread_chk(void *items, size_t room, size_t size, size_t count, void *stream) {
    return fread(items, size, count, stream);
}
