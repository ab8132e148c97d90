/* What the stand-ins for files and streams share. The real C library does the work, on copies in the
   scratch folder. The witness gives only what the kernel would have said. */
#include "../support.h"

#include <sys/stat.h>

enum { MOST_DESCRIPTORS = 64, NO_DESCRIPTOR = 1 << 30 };
enum type { PLAIN, PIPE, CHARACTER_DEVICE, BLOCK_DEVICE, LOCAL_SOCKET, FOLDER };

/* A folder is a real one, and a file of any other type is a regular one. */
struct staged {
    long number;
    const char *first_path;
    int is_foreign, type, device, error;
    unsigned permissions;
    long times[4];
    struct staged *older;
};

#define ANSWER(question, number) numbered_answer(merger_named, question, number)

/* The file that a descriptor is open on, or null. */
struct staged *merger_file_at(int descriptor);
void merger_set_file(int descriptor, struct staged *file);
/* The file that a name stands for and the path of its copy, or null with errno set. */
struct staged *merger_find(const char *name, const char **path);
/* Closes a descriptor, with no say for the witness. */
int merger_release(int descriptor);
/* Makes the next `count` bytes of a random device those of the witness. */
void merger_supply(int descriptor, size_t count);

static inline int merger_can_seek(const struct staged *file) {
    return file->type == PLAIN || file->type == BLOCK_DEVICE || file->device;
}

/* The C library is not instrumented, so a sanitizer would miss a stream that was closed, or a
   buffer of the program's that is gone. */
static inline void touch_buffer(FILE *stream) {
    if (stream && stream->_IO_buf_base)
        (void)*(volatile char *)stream->_IO_buf_base;
}

/* A call on a stream that fails with `error`, if that is not 0. Meanwhile the stream has a
   descriptor that the kernel refuses, in place of its own. */
struct attempt { FILE *stream; int descriptor, error; };

static inline void end(struct attempt attempt) {
    if (!attempt.error)
        return;
    attempt.stream->_fileno = attempt.descriptor;
    if (errno == EBADF && attempt.stream->_flags & _IO_ERR_SEEN)
        errno = attempt.error;
}

#define ATTEMPT(call, ...)                           \
    ({                                               \
        struct attempt attempt = begin(__VA_ARGS__); \
        __auto_type result = call;                   \
        end(attempt), result;                        \
    })
