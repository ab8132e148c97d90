/* What the models of the operating system share. */
#include "library.h"

enum { ENOENT = 2, EBADF = 9, ENOMEM = 12, EACCES = 13, EEXIST = 17, EINVAL = 22, ENOTTY = 25 };
enum { ENOSPC = 28, ESPIPE = 29, EILSEQ = 84, ENOTSOCK = 88, EAFNOSUPPORT = 97, ECONNRESET = 104 };
enum { MOST_DESCRIPTORS = 64 };

/* An input from `least` to `most`, which the witness lists under `source`. */
long __merger_draw(const char *source, long least, long most);
void __merger_input_bytes(void *to, size_t count, const char *name);
/* Stores the argument ('a'), variable ('v') or file ('f') called `name`, and zeros up to `most`.
   Returns its length, or -1 if there is none. A run must ask for a name only once. */
long __merger_named_input(char *to, size_t most, int kind, const char *name);
/* Ends the path, and leaves the search incomplete. */
__attribute__((noreturn)) void __merger_beyond(const char *reason);
void __merger_check_read(const void *bytes, size_t count);

void *__real_calloc(size_t count, size_t size);
void *__real_malloc(size_t size);
void free(void *block);
void *memcpy(void *to, const void *from, size_t count);
void *memset(void *to, int byte, size_t count);
size_t strlen(const char *text);
int strcmp(const char *left, const char *right);
char *strchr(const char *text, int byte);

#if MERGER_FAIL_ALLOCATIONS
#define FAILS(call) __merger_draw(call " fails", 0, 1)
#else
#define FAILS(call) 0
#endif
#define FAIL(error, result) (errno = (error), result)
#define LESSER(a, b) ((size_t)__merger_choose((size_t)(a) < (size_t)(b), (long)(a), (long)(b)))

static inline char *copy_of(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(__real_malloc(size), text, size);
}
