/* when: fopen fopen64 fdopen tmpfile tmpfile64 */
/* glibc's other names for what streams.c has. */
#include "library.h"

int fgetc(void *), fputc(int, void *), fputs(const char *, void *), fflush(void *);
int feof(void *), ferror(void *), fileno(void *);
void clearerr(void *);
char *fgets(char *, int, void *);
size_t fread(void *, size_t, size_t, void *), fwrite(const void *, size_t, size_t, void *);
ssize_t getdelim(char **, size_t *, int, void *);

int getc_unlocked(void *stream) { return fgetc(stream); }
int fgetc_unlocked(void *stream) { return fgetc(stream); }
int _IO_getc(void *stream) { return fgetc(stream); }
int putc_unlocked(int byte, void *stream) { return fputc(byte, stream); }
int fputc_unlocked(int byte, void *stream) { return fputc(byte, stream); }
int _IO_putc(int byte, void *stream) { return fputc(byte, stream); }
int fputs_unlocked(const char *text, void *stream) { return fputs(text, stream); }
int fflush_unlocked(void *stream) { return fflush(stream); }
int feof_unlocked(void *stream) { return feof(stream); }
int ferror_unlocked(void *stream) { return ferror(stream); }
int fileno_unlocked(void *stream) { return fileno(stream); }
void clearerr_unlocked(void *stream) { clearerr(stream); }
void flockfile(void *stream) { fileno(stream); }
void funlockfile(void *stream) { fileno(stream); }
char *fgets_unlocked(char *line, int size, void *stream) { return fgets(line, size, stream); }

size_t fread_unlocked(void *items, size_t size, size_t count, void *stream) {
    return fread(items, size, count, stream);
}

size_t fwrite_unlocked(const void *items, size_t size, size_t count, void *stream) {
    return fwrite(items, size, count, stream);
}

ssize_t __getdelim(char **line, size_t *size, int last, void *stream) {
    return getdelim(line, size, last, stream);
}
