/* Files in memory, and their descriptors. */
#include "system.h"

enum { O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_CREAT = 0100, O_EXCL = 0200 };
enum { O_TRUNC = 01000, O_APPEND = 02000, O_DIRECTORY = 0200000 };
enum kind { UNUSED, STANDARD, SOCKET, REGULAR };

/* `room` is more than `size`, and the bytes from `size` on are zero. */
struct file { char *bytes; size_t size, room; struct file *older; };
struct opening { struct file *file; size_t position; int flags; };

/* Returns its argument, on a path of its own for each value. */
size_t __merger_each_value(size_t value);

int __merger_new_descriptor(enum kind kind);
enum kind __merger_kind_of(int descriptor);
/* With a null name, the file is new and has none. */
int __merger_open(const char *name, int flags);
struct opening *__merger_opening(int descriptor);
/* The bytes not yet read. A zero follows them. */
const char *__merger_unread(struct opening *opening, size_t *count);
size_t __merger_read_file(struct opening *opening, void *to, size_t most);
void __merger_write_file(struct opening *opening, const void *bytes, size_t count);
int close(int descriptor);
long lseek(int descriptor, long offset, int origin);

#define CAN_READ(flags) (((flags) & O_ACCMODE) != O_WRONLY)
#define CAN_WRITE(flags) (((flags) & O_ACCMODE) != O_RDONLY)
