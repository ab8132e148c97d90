/* when: socket open creat fopen tmpfile */
/* Reads and writes of the descriptors that a program has opened itself. */
#include "files.h"

ssize_t __merger_read_opened(int descriptor, void *to, size_t most, long number) {
    enum kind kind = __merger_kind_of(descriptor);
    if (kind == SOCKET)
        return __merger_read_socket(descriptor, to, most);
    if (kind == STANDARD)
        __merger_beyond("stdout or stderr is read, which works on a terminal");
    if (kind != REGULAR || !CAN_READ(__merger_opening(descriptor)->flags))
        return FAIL(EBADF, -1);
    struct opening *opening = __merger_opening(descriptor);
    struct file *file = opening->file;
    __merger_before_bypassing(opening), __merger_before_looking(file, opening->bit);
    if (file->type == FOLDER)
        return FAIL(EISDIR, -1);
    if (file->is_foreign & !file->device) {
        int may_wait = !IS_SEEKABLE(file), is_impatient = may_wait & !!(opening->flags & O_NONBLOCK);
        long errors = ONE(EIO) | ONLY_IF(is_impatient, ONE(EAGAIN));
        ssize_t offered = __merger_offer_to_read(number, most, errors, may_wait);
        if (offered < 0)
            return -1;
        if (offered < LESSER(most, MERGER_STDIN_BYTES + 1))
            opening->was_cut_short = 1;
        most = (size_t)__merger_choose(offered > MERGER_STDIN_BYTES, (long)most, offered);
    }
    return (ssize_t)__merger_read_file(opening, to, most);
}

ssize_t __merger_write_opened(int descriptor, const void *bytes, size_t count) {
    enum kind kind = __merger_kind_of(descriptor);
    if (kind == SOCKET)
        return __merger_write_socket(descriptor, bytes, count);
    if (kind != REGULAR || !CAN_WRITE(__merger_opening(descriptor)->flags))
        return FAIL(EBADF, -1);
    __merger_before_bypassing(__merger_opening(descriptor));
    __merger_write_file(__merger_opening(descriptor), bytes, count);
    return (ssize_t)count;
}

long __merger_errors_of_opened(int descriptor) {
    if (__merger_kind_of(descriptor) != REGULAR)
        return 0;
    struct opening *opening = __merger_opening(descriptor);
    struct file *file = opening->file;
    long errors = STORAGE_ERRORS | ONLY_IF(file->type == PIPE, ONE(EPIPE));
    return ONLY_IF(CAN_WRITE(opening->flags) & !file->device, errors);
}

int __merger_may_wait(int descriptor) {
    struct file *file = __merger_opening(descriptor)->file;
    return !file->device & ((file->type == PIPE) | (file->type == CHARACTER_DEVICE));
}

int __merger_is_terminal(int descriptor) {
    if (__merger_kind_of(descriptor) != REGULAR)
        return 0;
    struct file *file = __merger_opening(descriptor)->file;
    int may_be = !file->device & (file->type == CHARACTER_DEVICE);
    if (!file->is_tested)
        file->is_terminal = (int)__merger_amount("file # is a terminal", file->number, may_be);
    return file->is_tested = 1, file->is_terminal;
}
