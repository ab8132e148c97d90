/* Gives each name a copy in the scratch folder. Names are met as in the library's names.c. */
#include "staged.h"

static struct name {
    char *text, path[PATH_MAX + 32];
    struct staged *file;
    int is_absent;
    struct name *older;
} *names;

static struct staged *new_file(unsigned permissions) {
    static struct staged *files;
    struct staged *file = REAL(calloc)(1, sizeof *file);
    file->number = files ? files->number + 1 : 1, file->permissions = permissions;
    file->older = files;
    return files = file;
}

static struct staged *meet(struct name *name, const char *text) {
    if (name->file)
        return name->file;
    int error = errno;
    enum known known = known_name(merger_named, text);
    struct staged *file = name->file = new_file(07777);
    file->first_path = name->path, file->is_foreign = 1;
    file->device = known > KNOWN_FOLDER ? known : 0;
    file->type = known == KNOWN_FOLDER ? FOLDER : known ? CHARACTER_DEVICE : ANSWER("file # type", file->number);
    if (file->type == FOLDER) {
        REAL(mkdir)(name->path, 0700);
    } else if (known == NOTHING || known == ZEROS) {
        REAL(strcpy)(name->path, text);
    } else {
        const struct named *given = find_named(merger_named, 'f', text);
        int copy = REAL(open)(name->path, O_WRONLY | O_CREAT, 0600);
        if (given)
            REAL(write)(copy, bytes_of(given), given->length);
        REAL(close)(copy);
        file->error = ANSWER("file # errno", file->number);
    }
    return FAIL_WITH(error, file);
}

static void make_path(char *path, long number) {
    int error = errno;
    REAL(sprintf)(path, "%s/file-%ld", merger_scratch, number);
    REAL(remove)(path), errno = error; /* an earlier replay may have left it */
}

static struct name *look_up(const char *text) {
    static long count;
    for (struct name *name = names; name; name = name->older)
        if (same_name(name->text, text))
            return name;
    struct name *name = REAL(calloc)(1, sizeof *name);
    name->text = REAL(strdup)(text), name->older = names;
    make_path(name->path, ++count);
    if (known_name(merger_named, text))
        meet(name, text);
    return names = name;
}

static int refuse(struct name *name, int error) {
    if (name)
        name->is_absent |= error == ENOENT;
    return FAIL(error);
}

static int is_unmet(const struct name *name) { return !name->file && !name->is_absent; }

/* Opening */

static long openings;

/* The name to open, or null if the call fails before the kernel looks at a file. */
static struct name *prepare(const char *text, int flags) {
    long number = ++openings;
    if (!REAL(strlen)(text))
        return FAIL_WITH(ENOENT, NULL);
    struct name *name = look_up(text);
    int error = ANSWER("open # errno", number);
    if (error == EEXIST)
        meet(name, text);
    if (error)
        return refuse(name, error), NULL;
    if (is_unmet(name) && !(flags & O_CREAT && flags & (O_EXCL | O_TRUNC)))
        meet(name, text);
    if (name->file && !(flags & O_CREAT && flags & O_EXCL)) {
        if (flags & O_NOFOLLOW && ANSWER("file # is a link", name->file->number))
            return FAIL_WITH(ELOOP, NULL);
        if (name->file->type == LOCAL_SOCKET)
            return FAIL_WITH(ENXIO, NULL);
    }
    return name;
}

static int opened(struct name *name, int descriptor, unsigned permissions) {
    if (descriptor < 0)
        return descriptor;
    if (!name->file)
        name->file = new_file(permissions & 07777);
    return merger_set_file(descriptor, name->file), descriptor;
}

int standin_open(const char *text, int flags, unsigned permissions) {
    if (flags & (O_DIRECTORY | O_PATH))
        merger_blocked();
    struct name *name = RUNS_OUT("open") ? NULL : prepare(text, flags);
    return name ? opened(name, REAL(open)(name->path, flags, 0600), permissions) : -1;
}

int standin_creat(const char *name, unsigned permissions) {
    return standin_open(name, O_WRONLY | O_CREAT | O_TRUNC, permissions);
}

static struct name *prepare_stream(const char *text, const char *mode) {
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT : 0;
    if (!flags && *mode != 'r')
        return FAIL_WITH(EINVAL, NULL);
    return prepare(text, flags | (REAL(strchr)(mode, 'x') ? O_EXCL : 0));
}

/* A random device has only the bytes that each call asks for, so its stream must not read ahead. */
static FILE *attached(struct name *name, FILE *stream) {
    if (stream && opened(name, stream->_fileno, 0666) >= 0 && name->file->device == NOISE)
        REAL(setvbuf)(stream, NULL, _IONBF, 0);
    return stream;
}

FILE *standin_fopen(const char *text, const char *mode) {
    if (RUNS_OUT("fopen"))
        return NULL;
    struct name *name = text ? prepare_stream(text, mode) : FAIL_WITH(EFAULT, NULL);
    return name ? attached(name, REAL(fopen)(name->path, mode)) : NULL;
}

FILE *standin_freopen(const char *text, const char *mode, FILE *stream) {
    if (!text || stream == stdin || stream == stdout || stream == stderr)
        merger_blocked();
    merger_set_file(stream->_fileno, NULL);
    struct name *name = prepare_stream(text, mode);
    int error = errno;
    if (!name)
        return REAL(freopen)("", mode, stream), FAIL_WITH(error, NULL);
    return attached(name, REAL(freopen)(name->path, mode, stream));
}

FILE *standin_fdopen(int descriptor, const char *mode) {
    FILE *stream = REAL(fdopen)(descriptor, mode);
    if (stream && RUNS_OUT("fdopen"))
        return stream->_fileno = NO_DESCRIPTOR, REAL(fclose)(stream), FAIL_WITH(ENOMEM, NULL);
    struct staged *file = merger_file_at(descriptor);
    if (stream && file && file->device == NOISE)
        REAL(setvbuf)(stream, NULL, _IONBF, 0);
    return stream;
}

FILE *standin_tmpfile(void) {
    if (RUNS_OUT("tmpfile"))
        return NULL;
    int error = ANSWER("open # errno", ++openings);
    if (error)
        return FAIL_WITH(error, NULL);
    char path[sizeof names->path];
    make_path(path, 0);
    FILE *stream = REAL(fopen)(path, "w+");
    if (stream)
        merger_set_file(stream->_fileno, new_file(0600)), REAL(unlink)(path);
    return stream;
}

/* Looking, removing and renaming */

struct staged *merger_find(const char *text, const char **path) {
    static long count;
    long number = ++count;
    if (!REAL(strlen)(text))
        return FAIL_WITH(ENOENT, NULL);
    struct name *name = look_up(text);
    if (is_unmet(name)) {
        int error = __merger_draw("file is missing", 0, 1) ? ENOENT : ANSWER("look-up # errno", number);
        if (error)
            return refuse(name, error), NULL;
        meet(name, text);
    }
    *path = name->path;
    return name->file ? name->file : FAIL_WITH(ENOENT, NULL);
}

static int is_copy(const struct name *name) {
    return !name->file || (name->file->device != NOTHING && name->file->device != ZEROS);
}

static int delete(const char *text, int (*call)(const char *)) {
    static long count;
    int error = ANSWER("removal # errno", ++count);
    if (!REAL(strlen)(text))
        return FAIL(ENOENT);
    struct name *name = look_up(text);
    if (error)
        return refuse(name, error);
    if (!is_copy(name))
        merger_blocked();
    if (name->file && ANSWER("file # is a link", name->file->number))
        call = REAL(remove);
    if (!is_unmet(name) && call(name->path))
        return -1;
    return name->file = NULL, name->is_absent = 1, 0;
}

int standin_unlink(const char *name) { return delete(name, REAL(unlink)); }
int standin_remove(const char *name) { return delete(name, REAL(remove)); }

int standin_rename(const char *from, const char *to) {
    static long count;
    int error = ANSWER("rename # errno", ++count);
    struct name *old = REAL(strlen)(from) ? look_up(from) : NULL;
    if (!old || (!old->file && old->is_absent) || !REAL(strlen)(to))
        return FAIL(ENOENT);
    struct name *new = look_up(to);
    if (error)
        return refuse(old, error);
    struct staged *file = meet(old, from);
    if (!is_copy(old) || !is_copy(new))
        merger_blocked();
    if (REAL(rename)(old->path, new->path))
        return -1;
    return old->file = NULL, old->is_absent = 1, new->file = file, 0;
}
