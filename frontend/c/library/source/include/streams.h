/* The streams that a program opens itself. */
#include "files.h"

typedef struct stream FILE;
enum { EOF = -1, NOT_BUFFERED = 2 };
enum { SEEK_SET, SEEK_CUR, SEEK_END };

struct stream {
    int descriptor; /* negative for a stream on the program's own memory */
    int flags, ended, failed;
    struct opening *opening;
    size_t bit;     /* its opening's, or 0 if it has no buffer */
    size_t pending; /* how many bytes glibc would have in the buffer */
    int is_eager;   /* the program has chosen its buffering, so any write may empty the buffer */
    int emptied;    /* the last write did */
};

/* What streams.c leaves to memory_streams.c. */
void __merger_memory_fill(FILE *stream);
void __merger_memory_push_back(FILE *stream, int byte);
void __merger_memory_forget_end(FILE *stream);
void __merger_memory_put(FILE *stream, const void *bytes, size_t count);
void __merger_memory_set_buffering(FILE *stream, int mode, int has_own_buffer);
int __merger_memory_flush(FILE *stream), __merger_memory_flush_all(void);
int __merger_memory_seek(FILE *stream, long offset, int origin);
long __merger_memory_tell(FILE *stream);
int __merger_memory_close(FILE *stream);
