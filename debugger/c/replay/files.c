/* The real C library works on files in the scratch folder, whatever names the program gives them.
   Each name is met and each value is drawn as in the library's files.c. */
#include "support.h"

#include <sys/stat.h>

enum presence { PRESENT, ABSENT, EITHER };
struct path { char text[PATH_MAX + 32]; };

static int fails(void) {
    return MERGER_FAIL_ALLOCATIONS && merger_value() ? errno = EACCES, 1 : 0;
}

static struct path path_number(int number) {
    struct path path;
    REAL(snprintf)(path.text, sizeof path.text, "%s/file-%d", merger_scratch, number);
    return path;
}

static void create(const char *path, const struct named *given) {
    int file = REAL(open)(path, O_WRONLY | O_CREAT, 0600);
    if (given)
        REAL(write)(file, bytes_of(given), given->length);
    REAL(close)(file);
}

static struct path path_of(const char *name, enum presence at_first) {
    static struct known { char *name; int number; struct known *older; } *names;
    if (!REAL(strlen)(name))
        return (struct path){""};
    for (struct known *known = names; known; known = known->older)
        if (!REAL(strcmp)(known->name, name))
            return path_number(known->number);
    struct known *known = REAL(malloc)(sizeof *known);
    *known = (struct known){REAL(strdup)(name), names ? names->number + 1 : 1, names};
    struct path path = path_number((names = known)->number);
    int error = errno;
    REAL(unlink)(path.text); /* an earlier replay may have left it */
    if (at_first == PRESENT || (at_first == EITHER && !merger_value()))
        create(path.text, find_named(merger_named, 'f', name));
    errno = error;
    return path;
}

#define PATH(name, at_first) path_of(name, at_first).text

static enum presence for_mode(const char *mode) {
    return *mode == 'w' || (*mode == 'a' && strchr(mode, 'x')) ? ABSENT : PRESENT;
}

FILE *standin_fopen(const char *name, const char *mode) {
    return fails() || !name ? NULL : REAL(fopen)(PATH(name, for_mode(mode)), mode);
}

FILE *standin_freopen(const char *name, const char *mode, FILE *stream) {
    if (!name || stream == stdin || stream == stdout || stream == stderr)
        merger_blocked();
    return REAL(freopen)(PATH(name, for_mode(mode)), mode, stream);
}

FILE *standin_tmpfile(void) {
    struct path path = path_number(0);
    FILE *stream = fails() ? NULL : REAL(fopen)(path.text, "w+");
    if (stream)
        REAL(unlink)(path.text);
    return stream;
}

/* The C library is not instrumented, so a sanitizer would miss a stream that is closed twice. */
int standin_fclose(FILE *stream) {
    (void)*(volatile char *)stream;
    return REAL(fclose)(stream);
}

int standin_open(const char *name, int flags) {
    if (flags & O_DIRECTORY)
        merger_blocked();
    int is_new = flags & O_CREAT && flags & (O_EXCL | O_TRUNC);
    return fails() ? -1 : REAL(open)(PATH(name, is_new ? ABSENT : PRESENT), flags, 0600);
}

int standin_creat(const char *name) { return standin_open(name, O_WRONLY | O_CREAT | O_TRUNC); }
int standin_access(const char *name, int mode) { return REAL(access)(PATH(name, EITHER), mode); }
int standin_unlink(const char *name) { return REAL(unlink)(PATH(name, PRESENT)); }

int standin_stat(const char *name, struct stat *to) {
    int file = REAL(open)(PATH(name, EITHER), O_RDONLY);
    return file < 0 ? -1 : (fstat(file, to), REAL(close)(file));
}

int standin_rename(const char *from, const char *to) {
    struct path old = path_of(from, PRESENT);
    return REAL(access)(old.text, F_OK) ? -1 : REAL(rename)(old.text, PATH(to, ABSENT));
}

#define SAME_AS(name) __attribute__((alias("standin_" #name)))
void standin_fopen64() SAME_AS(fopen), standin_freopen64() SAME_AS(freopen);
void standin_tmpfile64() SAME_AS(tmpfile), standin_open64() SAME_AS(open);
void standin_creat64() SAME_AS(creat), standin_remove() SAME_AS(unlink);
void standin_lstat() SAME_AS(stat), standin_stat64() SAME_AS(stat), standin_lstat64() SAME_AS(stat);
