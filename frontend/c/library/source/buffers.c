/* A stream points to the buffer that the program gives it, so that block is no leak. */
#include "library.h"

extern void *stdin, *stdout;
int __real_setvbuf(void *stream, char *buffer, int mode, size_t size);

static char *of_stdin, *of_stdout, *of_stderr;

int __merger_setvbuf(void *stream, char *buffer, int mode, size_t size) {
    int result = __real_setvbuf(stream, NULL, mode, size);
    if (buffer && stream == stdin)
        of_stdin = buffer;
    else if (buffer && stream == stdout)
        of_stdout = buffer;
    else if (buffer)
        of_stderr = buffer;
    return result;
}

int setvbuf(void *stream, char *buffer, int mode, size_t size) { return __merger_setvbuf(stream, buffer, mode, size); }
void setbuf(void *stream, char *buffer) { __merger_setvbuf(stream, buffer, buffer ? 0 : 2, 8192); }
