/* The names of files. What one stands for is input until the program has used it, and from then on
   only the program changes that. */
#include "files.h"

/* functions: open creat fopen freopen tmpfile fdopen
   exact: opens what the program has made; takes the lowest descriptor
   explored: finds no such file; may not create a file; finds that a new name is taken
   on request: runs out of memory
   gaps: finds one file by an absolute and a relative name; opens /dev/full
   impossible: finds two files by two spellings of one name; finds a file that was missing */
/* functions: unlink remove rename
   exact: moves and removes what the program has made
   explored: is refused */

/* Whether two paths differ in no more than extra slashes and "." parts. */
int __merger_same_name(const char *one, const char *other);
enum known __merger_known_name(const char *name);

enum { MOST_NAMES = 256 };

/* A name with no file that is not absent has yet to be met. */
static struct name { struct file *file; int is_absent; } names[MOST_NAMES];
static const char *texts[MOST_NAMES];
static int name_count;

static struct name *look_up(const char *text) {
    for (int index = 0; index < name_count; index++)
        if (__merger_same_name(texts[index], text))
            return &names[index];
    if (name_count == MOST_NAMES)
        __merger_beyond("more than 256 names of files are used");
    struct name *name = &names[name_count];
    texts[name_count++] = copy_of(text);
    enum known known = __merger_known_name(text);
    if (known)
        name->file = __merger_foreign_file(text, known);
    return name;
}

/* The program's own text is far easier for the solver than its copy. */
static struct file *meet(struct name *name, const char *text) {
    return name->file ? name->file : (name->file = __merger_foreign_file(text, ORDINARY));
}

static void forget(struct name *name) { name->file = NULL, name->is_absent = 1; }

static int refuse(struct name *name, int error) {
    name->is_absent |= error == ENOENT;
    return FAIL(error, -1);
}

/* Opening */

static long open_errors(const struct name *name, int flags) {
    long errors = ONE(EACCES) | ONE(EMFILE) | ONE(ENFILE);
    if (name && name->file)
        return errors;
    if (flags & O_CREAT)
        errors |= ONE(ENOSPC) | QUOTA;
    if (CAN_WRITE(flags))
        errors |= ONE(EROFS);
    if (!name)
        return errors;
    errors |= ONE(ENOENT) | ONE(EPERM) | PATH_ERRORS;
    if (name->is_absent)
        return errors;
    if (flags & O_CREAT && flags & O_EXCL)
        return errors | ONE(EEXIST);
    return errors | ONE(ENXIO) | (CAN_WRITE(flags) ? ONE(EISDIR) | ONE(ETXTBSY) : 0);
}

static int open_name(const char *text, int flags, long permissions) {
    long number = __merger_count("open");
    if (text && !*text)
        return FAIL(ENOENT, -1);
    struct name *name = text ? look_up(text) : NULL;
    int creates = flags & O_CREAT, is_exclusive = creates && flags & O_EXCL;
    if (name && (name->file ? is_exclusive : !creates && name->is_absent))
        return FAIL(creates ? EEXIST : ENOENT, -1);
    int error = __merger_error("open # errno", number, open_errors(name, flags));
    if (error) {
        if (is_exclusive && error == EEXIST)
            meet(name, text);
        return name ? refuse(name, error) : FAIL(error, -1);
    }
    if (!name)
        return __merger_attach(__merger_new_file(permissions), flags);
    if (!name->file && creates && (flags & (O_EXCL | O_TRUNC) || name->is_absent))
        return __merger_attach(name->file = __merger_new_file(permissions), flags);

    struct file *file = meet(name, text);
    error = (int)ONLY_IF((file->type == FOLDER) & (CAN_WRITE(flags) | !!creates), EISDIR);
    error = (int)__merger_choose(file->type == LOCAL_SOCKET, ENXIO, error);
    error = (int)__merger_choose(file->is_link & !!(flags & O_NOFOLLOW), ELOOP, error);
    if (error)
        return FAIL(error, -1);
    if (flags & O_TRUNC)
        __merger_truncate(file);
    return __merger_attach(file, flags);
}

SHARE(open_name);

int __merger_open(const char *name, int flags, long permissions) {
    return shared_open_name(name, flags, permissions);
}

static int open_with(const char *name, int flags, long permissions) {
    if (flags & (O_DIRECTORY | O_PATH) || (flags & O_ACCMODE) == O_ACCMODE)
        __merger_beyond("open is called with flags that its model does not cover");
    strlen(name);
    return FAILS("open") ? FAIL(ENOMEM, -1) : __merger_open(name, flags, permissions & 07777);
}

int open(const char *name, int flags, ...) {
    va_list rest;
    __builtin_va_start(rest, flags);
    unsigned permissions = flags & O_CREAT ? __builtin_va_arg(rest, unsigned) : 0;
    __builtin_va_end(rest);
    return open_with(name, flags, permissions);
}

int creat(const char *name, unsigned permissions) {
    return open_with(name, O_WRONLY | O_CREAT | O_TRUNC, permissions);
}

/* Looking, removing and renaming */

static struct file *find(const char *text) {
    long number = __merger_count("look-up");
    if (!*text)
        return FAIL(ENOENT, NULL);
    struct name *name = look_up(text);
    if (name->file)
        return name->file;
    if (name->is_absent)
        return FAIL(ENOENT, NULL);
    int is_missing = (int)__merger_draw("file is missing", 0, 1);
    int error = __merger_error("look-up # errno", number, ONLY_IF(!is_missing, PATH_ERRORS));
    error = (int)__merger_choose(is_missing, ENOENT, error);
    return error ? (refuse(name, error), NULL) : meet(name, text);
}

SHARE(find);
struct file *__merger_find(const char *name) { return shared_find(name); }

/* The program can remove a file that it has made. */
static long removal_errors(const struct name *name) {
    long errors = ONE(EACCES) | ONE(EPERM) | ONE(EBUSY) | ONE(EROFS);
    if (name->file)
        return ONLY_IF(name->file->is_foreign, errors);
    return errors | ONE(ENOENT) | PATH_ERRORS;
}

static struct name *present(const char *text) {
    struct name *name = *text ? look_up(text) : NULL;
    return name && (name->file || !name->is_absent) ? name : FAIL(ENOENT, NULL);
}

static int delete(const char *text, int takes_folders) {
    long number = __merger_count("removal");
    struct name *name = present(text);
    if (!name)
        return -1;
    struct file *file = name->file;
    int is_folder = file ? (file->type == FOLDER) & !file->is_link : 0;
    long errors = ONLY_IF(is_folder | !file, takes_folders ? ONE(ENOTEMPTY) : ONE(EISDIR));
    int error = __merger_error("removal # errno", number, errors | removal_errors(name));
    error = (int)__merger_choose(is_folder & !takes_folders & !error, EISDIR, error);
    if (error)
        return refuse(name, error);
    if (file)
        file->links -= !file->is_link;
    return forget(name), 0;
}

SHARE(delete);
int unlink(const char *text) { return shared_delete(text, 0); }
int remove(const char *text) { return shared_delete(text, 1); }

static int move(const char *from, const char *to) {
    long number = __merger_count("rename");
    struct name *old = present(from);
    if (!old || !*to)
        return FAIL(ENOENT, -1);
    struct name *new = look_up(to);
    long errors = removal_errors(old);
    if (new != old)
        errors |= ONE(EXDEV) | ONE(EACCES) | (new->file ? 0 : ONE(EISDIR) | ONE(ENOTDIR));
    int error = __merger_error("rename # errno", number, errors);
    if (error)
        return refuse(old, error);
    struct file *file = meet(old, from), *replaced = new->file;
    if (new == old)
        return 0;
    if (replaced && (file->type == FOLDER) != (replaced->type == FOLDER))
        return FAIL(file->type == FOLDER ? ENOTDIR : EISDIR, -1);
    if (replaced)
        replaced->links--;
    forget(old), new->file = file;
    return 0;
}

SHARE(move);
int rename(const char *from, const char *to) { return shared_move(from, to); }
