/* The buffers that a program lends to its streams. They must outlive their use. */
#include "files.h"

/* functions: setvbuf setbuf setbuffer setlinebuf fileno flockfile funlockfile
   exact: lets a second stream see each write
   gaps: leaves output in a buffer that is gone at exit */

enum { FULLY, BY_LINES, NOT_AT_ALL, BUFSIZ = 8192 };

void __merger_set_buffering(void *stream, int mode, int has_own_buffer);
int __merger_is_alive(const void *block);

/* As in glibc, a buffer is no leak while its stream is open. */
static struct loan { void *stream; char *buffer; int has_output; struct loan *older; } *loans;

static void take_back(void *stream) {
    for (struct loan *loan = loans; loan; loan = loan->older)
        if (loan->stream == stream)
            loan->stream = loan->buffer = NULL, loan->has_output = 0;
}

int setvbuf(void *stream, char *buffer, int mode, size_t size) {
    if ((unsigned)mode > NOT_AT_ALL)
        return -1;
    int lends = buffer && size && mode != NOT_AT_ALL;
    __merger_set_buffering(stream, mode, lends);
    if (lends || mode == NOT_AT_ALL)
        take_back(stream);
    if (lends) {
        __merger_check_read(buffer, size);
        struct loan *loan = __real_malloc(sizeof *loan);
        loan->stream = stream, loan->buffer = buffer, loan->has_output = 0, loan->older = loans;
        loans = loan;
    }
    return 0;
}

void setbuffer(void *stream, char *buffer, size_t size) {
    setvbuf(stream, buffer, buffer ? FULLY : NOT_AT_ALL, size);
}

void setbuf(void *stream, char *buffer) { setbuffer(stream, buffer, BUFSIZ); }
void setlinebuf(void *stream) { setvbuf(stream, NULL, BY_LINES, 0); }

/* failures.py calls these, in a program that lends a buffer. */

static void use(void *stream, int writes) {
    for (struct loan *loan = loans; loan; loan = loan->older)
        if (stream && loan->stream == stream)
            __merger_check_read(loan->buffer, 1), loan->has_output = writes;
}

void __merger_buffer_read(void *stream) { use(stream, 0); }
void __merger_buffer_written(void *stream) { use(stream, 1); }

/* A null stream stands for all. */
void __merger_buffer_flushed(void *stream) {
    for (struct loan *loan = loans; loan; loan = loan->older)
        if (loan->has_output && (!stream || loan->stream == stream))
            __merger_check_read(loan->buffer, 1), loan->has_output = 0;
}

void __merger_buffer_closed(void *stream) { __merger_buffer_flushed(stream), take_back(stream); }

/* No line of the program is to blame for this. */
void __merger_buffers_at_exit(void) {
    for (struct loan *loan = loans; loan; loan = loan->older)
        if (loan->has_output && !__merger_is_alive(loan->buffer))
            __merger_beyond("at exit, a stream may flush a buffer that no longer exists");
}
