/* stat and access. The size is that of the copy, and the rest is what the witness says. */
#include "staged.h"

#define ASK(what) ANSWER("file # " what, file->number)

static unsigned permissions_of(const struct staged *file) {
    return file->permissions & (0600 ^ ASK("permissions"));
}

static int describe(struct staged *file, struct stat *to, int follows_links) {
    static const unsigned formats[] = {S_IFREG, S_IFIFO, S_IFCHR, S_IFBLK, S_IFSOCK, S_IFDIR};
    static const char *const questions[] = {"stat # atime", "stat # mtime", "stat # ctime", "stat # nanoseconds"};
    static long count;
    enum { USUAL_FOLDER = 4096 };
    count++;
    for (int i = 0; i < 4; i++)
        file->times[i] += ANSWER(questions[i], count);
    int is_link = !follows_links && ASK("is a link");
    to->st_dev = ASK("device"), to->st_rdev = 0;
    to->st_ino = file->number + (ASK("inode") << 16) + (is_link << 15);
    to->st_mode = is_link ? S_IFLNK | 0777 : formats[file->type] | permissions_of(file);
    to->st_nlink = (to->st_nlink > 0) + ASK("other links");
    to->st_uid = ASK("user"), to->st_gid = ASK("group");
    if (is_link)
        to->st_size = 1 + ASK("size as a link");
    else if (file->type != PLAIN)
        to->st_size = file->type == FOLDER ? USUAL_FOLDER ^ ASK("size as a folder") : 0;
    to->st_blocks = (to->st_size + 4095) / 4096 * 8, to->st_blksize = 512 << (3 ^ ASK("block size"));
    to->st_atim = (struct timespec){file->times[0], file->times[3]};
    to->st_mtim = (struct timespec){file->times[1], file->times[3]};
    to->st_ctim = (struct timespec){file->times[2], file->times[3]};
    return 0;
}

/* Unlike stat and fstat, this has no stand-in. */
static int real_status(int descriptor, const char *path, struct stat *to) {
    return fstatat(descriptor, path, to, AT_EMPTY_PATH);
}

static int named_status(const char *name, struct stat *to, int follows_links) {
    const char *path;
    struct staged *file = merger_find(name, &path);
    return !file || real_status(AT_FDCWD, path, to) ? -1 : describe(file, to, follows_links);
}

int standin_stat(const char *name, struct stat *to) { return named_status(name, to, 1); }
int standin_lstat(const char *name, struct stat *to) { return named_status(name, to, 0); }

int standin_fstat(int descriptor, struct stat *to) {
    struct staged *file = merger_file_at(descriptor);
    return real_status(descriptor, "", to) ? -1 : file ? describe(file, to, 1) : 0;
}

int standin_access(const char *name, int mode) {
    const char *path;
    struct staged *file = mode & ~7 ? FAIL_WITH(EINVAL, NULL) : merger_find(name, &path);
    if (!file)
        return -1;
    int is_executable = !file->is_foreign && permissions_of(file) & S_IXUSR;
    return mode & (ASK("access") ^ X_OK * !is_executable) ? FAIL(EACCES) : 0;
}
