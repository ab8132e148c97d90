/* The contents of files, in memory. */
#include "files.h"

/* functions: lseek fseek fseeko ftell ftello rewind fgetpos fsetpos
   exact: moves in a regular file
   explored: is refused by a pipe */

enum { LARGEST_FILE = 1 << 24 };

/* The list keeps the blocks from being leaks. */
static struct kept { struct file *file; struct kept *older; } *files;
static long file_count;
static struct opening openings[MOST_DESCRIPTORS];

struct file *__merger_new_file(long permissions) {
    struct file *file = __real_calloc(1, sizeof *file);
    file->bytes = __real_calloc(MERGER_STDIN_BYTES + 1, 1), file->room = MERGER_STDIN_BYTES + 1;
    file->number = ++file_count, file->permissions = permissions;
    file->links = file->has_changed = 1;
    struct kept *kept = __real_malloc(sizeof *kept);
    kept->file = file, kept->older = files, files = kept;
    return file;
}

/* Its bytes and its type are input. Only one without bytes can be a folder. */
struct file *__merger_foreign_file(const char *name, enum known known) {
    if (known == FULL)
        __merger_beyond("/dev/full is used");
    struct file *file = __merger_new_file(07777);
    file->is_foreign = 1;
    if (known == KNOWN_FOLDER) {
        file->type = FOLDER, file->error = EISDIR;
    } else if (known) {
        file->type = CHARACTER_DEVICE, file->device = known;
    } else {
        size_t size = (size_t)__merger_named_input(file->bytes, MERGER_STDIN_BYTES, 'f', name);
        int type = (int)__merger_amount("file # type", file->number, FOLDER - (size != 0));
        int error = __merger_error("file # errno", file->number, ONE(EIO));
        file->size = size, file->type = type;
        file->error = (int)__merger_choose(type == FOLDER, EISDIR, error);
    }
    return file;
}

/* Descriptors */

/* stdout may come to write to a file that has taken its descriptor. */
int __merger_attach(struct file *file, int flags) {
    int descriptor = __merger_new_descriptor(REGULAR);
    struct opening *opening = &openings[descriptor];
    opening->file = file, opening->position = 0, opening->flags = flags;
    opening->was_cut_short = 0;
    opening->bit = (size_t)!file->device << descriptor;
    file->is_uncertain |= (descriptor == 1) & CAN_WRITE(flags) & !file->device;
    return descriptor;
}

struct opening *__merger_opening(int descriptor) { return &openings[descriptor]; }

struct opening *__merger_file_opening(int descriptor) {
    enum kind kind = __merger_kind_of(descriptor);
    if (kind == STANDARD)
        __merger_beyond("a standard descriptor is used as a file");
    return kind == REGULAR ? &openings[descriptor] : FAIL(kind == SOCKET ? ESPIPE : EBADF, NULL);
}

/* Buffers. A stream writes to its file at once, and reads no further than it must. That is right
   so long as the program cannot tell. */

void __merger_before_looking(const struct file *file, size_t own_bit) {
    if (((file->writers & ~own_bit) != 0) | ((file->stale & own_bit) != 0) | file->is_uncertain)
        __merger_beyond("a file is read whose contents depend on a buffer or on a failed write");
}

void __merger_before_bypassing(const struct opening *opening) {
    struct file *file = opening->file;
    if ((file->readers | file->writers) & opening->bit)
        __merger_beyond("a descriptor is used while its stream has bytes in its buffer");
}

static void change(struct file *file, size_t own_bit) {
    file->is_uncertain |= (file->writers & ~own_bit) != 0;
    file->stale |= file->readers & ~own_bit, file->has_changed = 1;
}

/* Reading and writing */

/* Bytes at a position that depends on input are too hard for the solver, so each position at which
   a read can start gets a path of its own. Those at the end share one. */
const char *__merger_unread(struct opening *opening, size_t *count) {
    struct file *file = opening->file;
    if (IS_ENDLESS(file))
        __merger_beyond("a device without an end is read as text");
    if ((opening->position != 0) & (opening->position >= file->size))
        return *count = 0, file->bytes + file->room - 1;
    size_t start = opening->position = __merger_each_value(opening->position);
    *count = file->size - start;
    return file->bytes + start;
}

size_t __merger_read_file(struct opening *opening, void *to, size_t most) {
    if (IS_ENDLESS(opening->file)) {
        if (opening->file->device == NOISE)
            __merger_input_bytes(to, most, "/dev/urandom");
        else
            memset(to, 0, most);
        return most;
    }
    /* A short count can be any number, and a path for each would cost more than the solver does. */
    size_t left = opening->file->size - opening->position;
    const char *bytes = opening->file->bytes + opening->position;
    if (!opening->was_cut_short || opening->position >= opening->file->size)
        bytes = __merger_unread(opening, &left);
    size_t count = LESSER(left, most);
    memcpy(to, bytes, count);
    opening->position += count;
    return count;
}

static void write_file(struct opening *opening, const void *bytes, size_t count) {
    struct file *file = opening->file;
    if (!count || file->device)
        return;
    size_t start = opening->flags & O_APPEND ? file->size : opening->position, end = start + count;
    if (end >= LARGEST_FILE)
        __merger_beyond("a file grows to 16 MiB");
    while (end >= file->room) {
        char *larger = memcpy(__real_calloc(file->room, 4), file->bytes, file->room);
        free(file->bytes), file->bytes = larger, file->room *= 4;
    }
    memcpy(file->bytes + start, bytes, count);
    file->size = (size_t)__merger_choose(file->size < end, (long)end, (long)file->size);
    opening->position = end;
    change(file, opening->bit);
}

SHARE(write_file);

void __merger_write_file(struct opening *opening, const void *bytes, size_t count) {
    shared_write_file(opening, bytes, count);
}

void __merger_truncate(struct file *file) {
    memset(file->bytes, 0, file->room), file->size = 0;
    file->is_uncertain = 0, change(file, 0);
}

/* Where a folder ends depends on its file system, and some refuse to say. */
long __merger_seek(struct opening *opening, long offset, int origin) {
    struct file *file = opening->file;
    if (origin == 3 || origin == 4)
        __merger_beyond("a file is searched for holes");
    if ((unsigned)origin > 2)
        return FAIL(EINVAL, -1);
    if (file->device)
        return 0;
    if (!IS_SEEKABLE(file))
        return FAIL(ESPIPE, -1);
    if (origin == 2 || opening->flags & O_APPEND)
        __merger_before_looking(file, opening->bit);
    size_t base = origin == 0 ? 0 : origin == 1 ? opening->position : file->size;
    long position = (long)(base + (size_t)offset);
    if (position < 0)
        return FAIL(EINVAL, -1);
    opening->position = (size_t)position;
    return position;
}

long lseek(int descriptor, long offset, int origin) {
    struct opening *opening = __merger_file_opening(descriptor);
    if (!opening)
        return -1;
    __merger_before_bypassing(opening);
    return __merger_seek(opening, offset, origin);
}
