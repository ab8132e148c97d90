/* What stat and access say of a file. */
#include "files.h"

/* functions: stat lstat fstat access
   exact: describes what the program has made
   explored: finds a folder; finds a long link; finds an old file that anyone can execute
   gaps: misses what a stream has yet to write
   impossible: changes its answer */

struct stat {
    unsigned long device, number, links;
    unsigned mode, user, group;
    unsigned long special;
    long size, block_size, blocks, times[6], unused[3];
};

enum { X_OK = 1, LARGEST_ID = 65534, USUAL_FOLDER = 4096, LONGEST_LINK = 4095 };

#define ASK(what, most) __merger_amount("file # " what, file->number, most)
#define ASK_IF_FOREIGN(what, most) ASK(what, ONLY_IF(file->is_foreign, most))

/* With every answer 0, it is a private file that cannot be executed. */
static void examine(struct file *file) {
    if (file->is_examined)
        return;
    file->is_examined = 1;
    file->permissions &= 0600 ^ ASK("permissions", 07777);
    int is_executable = !file->is_foreign & !!(file->permissions & 0100);
    file->denied = (int)ASK_IF_FOREIGN("access", 7) ^ X_OK * !is_executable;
    file->is_link = (int)ASK("is a link", file->is_foreign & !file->device);
    file->links += ASK_IF_FOREIGN("other links", 255);
    file->user = ASK("user", LARGEST_ID), file->group = ASK("group", LARGEST_ID);
    file->disk = ASK_IF_FOREIGN("device", 0xffff);
    file->inode = file->number + (ASK("inode", 1l << 32) << 16);
    file->block_size = 512 << (3 ^ ASK("block size", 7));
    file->folder_size = USUAL_FOLDER ^ ASK_IF_FOREIGN("size as a folder", 0x7fffffff);
    file->link_size = 1 + ASK_IF_FOREIGN("size as a link", LONGEST_LINK - 1);
}

/* The times of access, modification and change move on with each write. */
static void set_times(struct file *file) {
    long number = __merger_count("stat");
    if (!file->has_changed)
        return;
    file->has_changed = 0;
    file->times[0] += __merger_amount("stat # atime", number, 0xffffffff);
    file->times[2] += __merger_amount("stat # mtime", number, 0xffffffff);
    file->times[4] += __merger_amount("stat # ctime", number, 0xffffffff);
    long more = __merger_amount("stat # nanoseconds", number, 999999999 - file->times[1]);
    file->times[1] = file->times[3] = file->times[5] += more;
}

static int describe(struct file *file, struct stat *to, int follows_links) {
    enum { FORMATS = 0x4c6218, LINK = 0120777 }; /* S_IFMT of each type, in four bits */
    if (!file)
        return -1;
    __merger_before_looking(file, 0), examine(file), set_times(file);
    int is_link = file->is_link & !follows_links;
    long mode = (FORMATS >> 4 * file->type & 15) << 12 | file->permissions;
    long size = ONLY_IF(file->type == PLAIN, (long)file->size);
    size = __merger_choose(file->type == FOLDER, file->folder_size, size);
    memset(to, 0, sizeof *to);
    to->device = file->disk, to->number = file->inode + ((long)is_link << 15);
    to->mode = (unsigned)__merger_choose(is_link, LINK, mode), to->links = file->links;
    to->user = (unsigned)file->user, to->group = (unsigned)file->group;
    to->size = __merger_choose(is_link, file->link_size, size);
    to->blocks = to->size + 4095 >> 12 << 3;
    to->block_size = file->block_size;
    memcpy(to->times, file->times, sizeof to->times);
    return 0;
}

SHARE(describe);
SHARE(examine);

int fstat(int descriptor, struct stat *to) {
    if (__merger_kind_of(descriptor) == SOCKET)
        __merger_beyond("fstat is called on a socket");
    struct opening *opening = __merger_file_opening(descriptor);
    return shared_describe(opening ? opening->file : NULL, to, 1);
}

int stat(const char *name, struct stat *to) { return shared_describe(__merger_find(name), to, 1); }
int lstat(const char *name, struct stat *to) { return shared_describe(__merger_find(name), to, 0); }

int access(const char *name, int mode) {
    if (mode & ~7)
        return FAIL(EINVAL, -1);
    struct file *file = __merger_find(name);
    if (!file)
        return -1;
    shared_examine(file);
    int error = (int)ONLY_IF(mode & file->denied, EACCES);
    return SET_ERRNO(error), -!!error;
}
