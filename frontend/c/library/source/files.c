/* The file system, in memory. A name that the program meets for the first time is that of a file
   whose bytes are input, unless the program is creating it. Names are compared as strings. */
#include "files.h"

enum { LARGEST_FILE = 1 << 24 };
enum presence { PRESENT, ABSENT, EITHER };

/* A null file says that nothing has the name. Both lists keep their blocks from being leaks. */
static struct name { const char *text; struct file *file; struct name *older; } *names;
static struct file *files;
static struct opening openings[MOST_DESCRIPTORS];

static struct file *new_file(void) {
    struct file *file = __real_malloc(sizeof *file);
    file->size = 0, file->room = MERGER_STDIN_BYTES + 1;
    file->bytes = __real_calloc(MERGER_STDIN_BYTES + 1, 1);
    file->older = files;
    return files = file;
}

static struct name *look_up(const char *text, enum presence at_first) {
    struct name *name = names;
    while (name && strcmp(name->text, text))
        name = name->older;
    if (name)
        return name;
    name = __real_malloc(sizeof *name);
    name->text = copy_of(text), name->file = NULL, name->older = names;
    if (at_first == EITHER)
        at_first = __merger_draw("file is missing", 0, 1) ? ABSENT : PRESENT;
    if (at_first == PRESENT) {
        struct file *file = name->file = new_file();
        file->size = (size_t)__merger_named_input(file->bytes, MERGER_STDIN_BYTES, 'f', text);
    }
    return names = name;
}

static struct name *existing(const char *text, enum presence at_first) {
    struct name *name = *text ? look_up(text, at_first) : NULL;
    return name && name->file ? name : FAIL(ENOENT, NULL);
}

static struct file *named_file(const char *text, int flags) {
    if (!*text)
        return FAIL(ENOENT, NULL);
    int is_new = flags & O_CREAT && flags & (O_EXCL | O_TRUNC);
    struct name *name = look_up(text, is_new ? ABSENT : PRESENT);
    struct file *file = name->file;
    if (!file)
        return flags & O_CREAT ? name->file = new_file() : FAIL(ENOENT, NULL);
    if (flags & O_CREAT && flags & O_EXCL)
        return FAIL(EEXIST, NULL);
    if (flags & O_TRUNC)
        memset(file->bytes, 0, file->room), file->size = 0;
    return file;
}

int __merger_open(const char *name, int flags) {
    struct file *file = name ? named_file(name, flags) : new_file();
    if (!file)
        return -1;
    int descriptor = __merger_new_descriptor(REGULAR);
    struct opening *opening = &openings[descriptor];
    opening->file = file, opening->position = 0, opening->flags = flags;
    return descriptor;
}

struct opening *__merger_opening(int descriptor) { return &openings[descriptor]; }

/* Bytes at a position that depends on input are too hard for the solver, so each position at which
   a read can start gets a path of its own. */
const char *__merger_unread(struct opening *opening, size_t *count) {
    struct file *file = opening->file;
    size_t last = file->room - 1, start = __merger_each_value(LESSER(opening->position, last));
    if (start < last)
        opening->position = start;
    *count = (size_t)__merger_choose(start < file->size, (long)(file->size - start), 0);
    return file->bytes + start;
}

size_t __merger_read_file(struct opening *opening, void *to, size_t most) {
    size_t left;
    const char *bytes = __merger_unread(opening, &left);
    size_t count = LESSER(left, most);
    memcpy(to, bytes, count);
    opening->position += count;
    return count;
}

void __merger_write_file(struct opening *opening, const void *bytes, size_t count) {
    struct file *file = opening->file;
    __merger_check_read(bytes, count);
    if (!count)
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
}

int open(const char *name, int flags, ...) {
    if (flags & O_DIRECTORY)
        __merger_beyond("a folder is opened");
    strlen(name);
    return FAILS("open") ? FAIL(EACCES, -1) : __merger_open(name, flags);
}

int open64(const char *name, int flags, ...) { return open(name, flags); }
int creat(const char *name, unsigned mode) { return open(name, O_WRONLY | O_CREAT | O_TRUNC); }
int creat64(const char *name, unsigned mode) { return creat(name, mode); }

static struct opening *regular(int descriptor) {
    if (descriptor >= 0 && descriptor <= 2)
        __merger_beyond("a standard descriptor is used as a file");
    enum kind kind = __merger_kind_of(descriptor);
    return kind == REGULAR ? &openings[descriptor] : FAIL(kind == SOCKET ? ESPIPE : EBADF, NULL);
}

long lseek(int descriptor, long offset, int origin) {
    struct opening *opening = regular(descriptor);
    if (!opening)
        return -1;
    if (origin == 3 || origin == 4)
        __merger_beyond("a file is searched for holes");
    size_t base = origin == 0 ? 0 : origin == 1 ? opening->position : opening->file->size;
    long position = (long)(base + (size_t)offset);
    if ((unsigned)origin > 2 || position < 0)
        return FAIL(EINVAL, -1);
    opening->position = (size_t)position;
    return position;
}

long lseek64(int descriptor, long offset, int origin) { return lseek(descriptor, offset, origin); }
int fsync(int descriptor) { return __merger_kind_of(descriptor) ? 0 : FAIL(EBADF, -1); }

struct stat {
    unsigned long device, number, links;
    unsigned mode, user, group;
    unsigned long special;
    long size, block_size, blocks, times[9];
};

static int describe(const struct file *file, struct stat *to) {
    memset(to, 0, sizeof *to);
    to->links = 1, to->mode = 0100600, to->size = (long)file->size, to->block_size = 4096;
    return 0;
}

int fstat(int descriptor, struct stat *to) {
    struct opening *opening = regular(descriptor);
    return opening ? describe(opening->file, to) : -1;
}

int stat(const char *text, struct stat *to) {
    struct name *name = existing(text, EITHER);
    return name ? describe(name->file, to) : -1;
}

int lstat(const char *text, struct stat *to) { return stat(text, to); }
int stat64(const char *text, struct stat *to) { return stat(text, to); }
int lstat64(const char *text, struct stat *to) { return stat(text, to); }
int fstat64(int descriptor, struct stat *to) { return fstat(descriptor, to); }

/* No file can be executed. */
int access(const char *text, int mode) {
    return !existing(text, EITHER) ? -1 : mode & 1 ? FAIL(EACCES, -1) : 0;
}

int unlink(const char *text) {
    struct name *name = existing(text, PRESENT);
    return name ? (name->file = NULL, 0) : -1;
}

int remove(const char *text) { return unlink(text); }

int rename(const char *from, const char *to) {
    struct name *old = existing(from, PRESENT);
    if (!old || !*to)
        return FAIL(ENOENT, -1);
    struct file *file = old->file;
    old->file = NULL, look_up(to, ABSENT)->file = file;
    return 0;
}
