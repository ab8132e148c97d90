/* Calls on descriptors. A socket holds a real one on /dev/null, so that the numbers come out right. */
#include "staged.h"

#include <sys/syscall.h>

ssize_t standin_recv(int socket, void *to, size_t most, int flags);
ssize_t standin_send(int socket, const void *bytes, size_t count, int flags);

static char is_socket[MOST_DESCRIPTORS];
static struct staged *files[MOST_DESCRIPTORS];
static int is_stderr_closed; /* it really stays open, for the sanitizers */

struct staged *merger_file_at(int descriptor) {
    return (unsigned)descriptor < MOST_DESCRIPTORS ? files[descriptor] : NULL;
}

void merger_set_file(int descriptor, struct staged *file) {
    if ((unsigned)descriptor < MOST_DESCRIPTORS)
        files[descriptor] = file, is_socket[descriptor] = 0;
}

int __merger_new_socket(void) {
    int descriptor = REAL(open)("/dev/null", O_RDONLY);
    if ((unsigned)descriptor >= MOST_DESCRIPTORS)
        merger_blocked();
    is_socket[descriptor] = 1;
    return descriptor;
}

int __merger_is_socket(int descriptor) {
    return (unsigned)descriptor < MOST_DESCRIPTORS && is_socket[descriptor];
}

static int real(int descriptor) { return descriptor == 2 && is_stderr_closed ? -1 : descriptor; }

int merger_release(int descriptor) {
    merger_set_file(descriptor, NULL);
    return real(descriptor) == 2 ? (is_stderr_closed = 1, 0) : REAL(close)(real(descriptor));
}

int standin_close(int descriptor) {
    static long count;
    int error = ANSWER("close # errno", ++count), result = merger_release(descriptor);
    return error ? FAIL(error) : result;
}

int standin_fsync(int descriptor) {
    static long count;
    int error = ANSWER("fsync # errno", ++count);
    if (error || __merger_is_socket(descriptor))
        return FAIL(error ? error : EINVAL);
    return REAL(fcntl)(real(descriptor), F_GETFD) < 0 ? -1 : 0;
}

off_t standin_lseek(int descriptor, off_t offset, int origin) {
    struct staged *file = merger_file_at(descriptor);
    if ((unsigned)origin <= 2 && (file ? !merger_can_seek(file) : __merger_is_socket(descriptor)))
        return FAIL(ESPIPE);
    return file && file->device ? 0 : REAL(lseek)(real(descriptor), offset, origin);
}

void merger_supply(int descriptor, size_t count) {
    struct staged *file = merger_file_at(descriptor);
    if (!file || file->device != NOISE || !count)
        return;
    char *bytes = REAL(malloc)(count);
    __merger_input_bytes(bytes, count, "/dev/urandom");
    int copy = REAL(open)(file->first_path, O_WRONLY);
    REAL(pwrite)(copy, bytes, count, REAL(lseek)(descriptor, 0, SEEK_CUR));
    REAL(close)(copy), REAL(free)(bytes);
}

/* The kernel refuses the descriptor before it looks at them. */
void merger_hand_over(const void *bytes, size_t count) {
    int error = errno;
    merger_touch(bytes, count), REAL(syscall)(SYS_write, -1, bytes, count);
    errno = error;
}

ssize_t standin_read(int descriptor, void *to, size_t most) {
    static long count;
    long number = ++count, error = ANSWER("read # errno", number), part = ANSWER("read # count", number);
    if (__merger_is_socket(descriptor))
        return standin_recv(descriptor, to, most, 0);
    if (descriptor == 0 && !merger_file_at(0) && merger_is_interrupted(1))
        return FAIL(EINTR);
    if (error)
        return FAIL(error);
    if (ANSWER("read # meets an early end", number))
        return 0;
    merger_supply(descriptor, most);
    return REAL(read)(real(descriptor), to, part ? part : most);
}

ssize_t standin___read_chk(int descriptor, void *to, size_t most, size_t room) {
    return standin_read(descriptor, to, most);
}

ssize_t standin_write(int descriptor, const void *bytes, size_t size) {
    static long count;
    long number = ++count, error = ANSWER("write # errno", number), part = ANSWER("write # count", number);
    merger_hand_over(bytes, size);
    if (__merger_is_socket(descriptor))
        return standin_send(descriptor, bytes, size, 0);
    return error ? FAIL(error) : REAL(write)(real(descriptor), bytes, part ? part : size);
}

int merger_may_wait(int descriptor) {
    struct staged *file = merger_file_at(descriptor);
    return file && !file->device && (file->type == PIPE || file->type == CHARACTER_DEVICE);
}

int merger_is_terminal(int descriptor) {
    struct staged *file = merger_file_at(descriptor);
    return file && file->type == CHARACTER_DEVICE && ANSWER("file # is a terminal", file->number);
}
