/* Files in memory, their descriptors, and the answers that the outside world gives about them. */
#include "library.h"

enum { O_CREAT = 0100, O_EXCL = 0200, O_TRUNC = 01000, O_APPEND = 02000 };
enum { O_DIRECTORY = 0200000, O_NOFOLLOW = 0400000, O_PATH = 010000000 };

enum type { PLAIN, PIPE, CHARACTER_DEVICE, BLOCK_DEVICE, LOCAL_SOCKET, FOLDER };
/* What a name stands for on every system, as in runtime/file_names.h. */
enum known { ORDINARY, KNOWN_FOLDER, NOTHING, ZEROS, NOISE, FULL };
enum output { WRITING, FLUSHING, CLOSING };

/* `room` is more than `size`, and the bytes from `size` on are zero. The analysis of aliases cannot
   tell a struct's members apart, so a second pointer here would make all text look like addresses. */
struct file {
    char *bytes;
    size_t size, room;
    long number;
    int is_foreign; /* it was there before the run */
    int type, device;
    int error; /* what a stream meets in place of the end, if anything */
    /* Sets of descriptors, whose streams hold bytes that they have yet to write, bytes that they
       have read ahead, and such bytes that are out of date. */
    size_t writers, readers, stale;
    int is_uncertain; /* buffering or a failed write decides what it holds */
    int is_tested, is_terminal;
    int is_examined, has_changed, is_link, denied;
    long permissions, links, user, group, disk, inode, block_size, times[6];
    long folder_size, link_size;
};

struct opening { struct file *file; size_t position, bit; int flags, was_cut_short; };

/* Numbers the calls of one name. The result only labels an answer in the witness. */
long __merger_count(const char *call);
/* The world's answer to `question`, in which `number` follows the #. Both give 0 unless the search
   chooses otherwise. The second gives one of the set of `errors`. */
long __merger_amount(const char *question, long number, long most);
int __merger_error(const char *question, long number, long errors);

#define ONE(error) (1l << (error))
#define QUOTA (-0x7fffffffffffffffl - 1) /* EDQUOT, whose own bit would not fit */
#define PATH_ERRORS (ONE(EACCES) | ONE(ENOTDIR) | ONE(ELOOP) | ONE(ENAMETOOLONG) | ONE(EIO))
#define STORAGE_ERRORS (ONE(ENOSPC) | ONE(EIO) | ONE(EFBIG) | QUOTA)
/* Whoever starts the program chooses what the standard descriptors are, and how they were opened. */
#define STDIN_ERRORS (ONE(EIO) | ONE(EISDIR) | ONE(EBADF))
#define STDOUT_ERRORS (STORAGE_ERRORS | ONE(EPIPE) | ONE(EBADF))

int __merger_release(int descriptor);
struct file *__merger_new_file(long permissions);
struct file *__merger_foreign_file(const char *name, enum known known);
/* With a null name, the file is new and has none. */
int __merger_open(const char *name, int flags, long permissions);
int __merger_attach(struct file *file, int flags);
struct opening *__merger_opening(int descriptor);
/* The opening of a descriptor that must be a file's, or null with errno set. */
struct opening *__merger_file_opening(int descriptor);
/* The file that a name stands for, or null with errno set. */
struct file *__merger_find(const char *name);

/* Each ends the path if the result would depend on what a stream's buffer holds. */
void __merger_before_looking(const struct file *file, size_t own_bit);
void __merger_before_bypassing(const struct opening *opening);

/* The bytes not yet read. A zero follows them. */
const char *__merger_unread(struct opening *opening, size_t *count);
size_t __merger_read_file(struct opening *opening, void *to, size_t most);
void __merger_write_file(struct opening *opening, const void *bytes, size_t count);
void __merger_truncate(struct file *file);
long __merger_seek(struct opening *opening, long offset, int origin);

#define CAN_READ(flags) (((flags) & O_ACCMODE) != O_WRONLY)
#define CAN_WRITE(flags) (((flags) & O_ACCMODE) != O_RDONLY)
#define IS_ENDLESS(file) ((file)->device >= ZEROS)
#define IS_SEEKABLE(file) (((file)->type == PLAIN) | ((file)->type == BLOCK_DEVICE))

/* What read and write leave to the file that deals with each kind of descriptor. */
ssize_t __merger_read_opened(int descriptor, void *to, size_t most, long number);
ssize_t __merger_write_opened(int descriptor, const void *bytes, size_t count);
ssize_t __merger_read_socket(int socket, void *to, size_t most);
ssize_t __merger_write_socket(int socket, const void *bytes, size_t count);
/* The errors that the outside world can give a write. */
long __merger_errors_of_opened(int descriptor);
/* How many of `most` bytes a read may take, or -1 with errno set. */
ssize_t __merger_offer_to_read(long number, size_t most, long errors, int may_be_short);
