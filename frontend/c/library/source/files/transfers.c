/* read and write, with the failures and the short counts that the outside world can give them. */
#include "files.h"

/* functions: read
   exact: reads /dev/null and /dev/zero
   explored: fails; gives part of what will come; gives more after the end; gives any bytes from
     /dev/urandom
   gaps: misses what a stream has read ahead
   impossible: gives too few bytes from /dev/urandom */
/* functions: write fsync close
   exact: refuses a descriptor that is closed
   explored: finds the disk full; takes only a part
   impossible: takes none of the bytes and succeeds */

/* One call in a run can have a short count or EAGAIN, and the report says so. Each further one would
   multiply the ways to cut a text, and a loop that tries again would never end. */
static int is_spent;

/* Returns how many of `most` bytes the call may move, or -1 with errno set. A fork here keeps the
   usual path as simple as it is without these outcomes. */
static ssize_t offer(const char *failure, const char *part, long number, size_t most, long errors,
                     int may_be_short) {
    int error = __merger_error(failure, number, errors & ~ONLY_IF(is_spent, ONE(EAGAIN)));
    if (error)
        return is_spent |= error == EAGAIN, FAIL(error, -1);
    long fewer = __merger_amount(part, number, ONLY_IF(may_be_short & !is_spent, (long)most - 1));
    return fewer ? (is_spent = 1, fewer) : (ssize_t)most;
}

ssize_t __merger_offer_to_read(long number, size_t most, long errors, int may_be_short) {
    most = LESSER(most, MERGER_STDIN_BYTES + 1);
    return most ? offer("read # errno", "read # count", number, most, errors, may_be_short) : 0;
}

ssize_t read(int descriptor, void *to, size_t most) {
    long number = __merger_count("read");
    if (descriptor != 0 || __merger_kind_of(0) != STANDARD)
        return __merger_read_opened(descriptor, to, most, number);
    if (__merger_is_interrupted(1))
        return FAIL(EINTR, -1);
    ssize_t offered = __merger_offer_to_read(number, most, STDIN_ERRORS | ONE(EAGAIN), 1);
    /* A terminal or a named pipe can give more after its end. */
    if (offered > 0 && __merger_amount("read # meets an early end", number, !is_spent))
        return is_spent = 1, 0;
    return offered < 0 ? -1 : __real_read(0, to, (size_t)offered);
}

int __merger_is_standard_output(int descriptor) {
    return (descriptor == 1 || descriptor == 2) && __merger_kind_of(descriptor) == STANDARD;
}

ssize_t __merger_put(int descriptor, const void *bytes, size_t count) {
    if (!__merger_is_standard_output(descriptor))
        return __merger_write_opened(descriptor, bytes, count);
    __real_fwrite(bytes, 1, count, descriptor == 1 ? stdout : stderr);
    return (ssize_t)count;
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
    __merger_count("write"), __merger_check_set(bytes, count);
    return __merger_put(descriptor, bytes, count);
}

int fsync(int descriptor) {
    return __merger_count("fsync"), __merger_kind_of(descriptor) ? 0 : FAIL(EBADF, -1);
}

/* The calls whose results the program uses go to these. See failures.py. */

static long errors_of(int descriptor) {
    return __merger_is_standard_output(descriptor) ? STDOUT_ERRORS : __merger_errors_of_opened(descriptor);
}

ssize_t __merger_checked_write(int descriptor, const void *bytes, size_t count) {
    long number = __merger_count("write"), errors = errors_of(descriptor);
    __merger_check_set(bytes, count);
    if (!count | !errors)
        return __merger_put(descriptor, bytes, count);
    errors |= __merger_is_standard_output(descriptor) ? ONE(EAGAIN) : 0;
    ssize_t offered = offer("write # errno", "write # count", number, count, errors, 1);
    return offered < 0 ? -1 : __merger_put(descriptor, bytes, (size_t)offered);
}

/* A file system may report a failed write only now. The descriptor is gone all the same. */
int __merger_checked_close(int descriptor) {
    long number = __merger_count("close"), errors = errors_of(descriptor) & STORAGE_ERRORS;
    int error = __merger_error("close # errno", number, errors & ~ONE(EFBIG));
    return SET_ERRNO(error), __merger_release(descriptor) | -!!error;
}

/* EINVAL is for a pipe, a terminal or the like. */
int __merger_checked_fsync(int descriptor) {
    long number = __merger_count("fsync");
    enum kind kind = __merger_kind_of(descriptor);
    if (kind == UNUSED || kind == SOCKET)
        return FAIL(kind == SOCKET ? EINVAL : EBADF, -1);
    long errors = ONE(EIO) | ONE(ENOSPC) | QUOTA;
    errors |= ONLY_IF(kind == STANDARD ? 1 : __merger_opening(descriptor)->file->type, ONE(EINVAL));
    int error = __merger_error("fsync # errno", number, errors);
    return SET_ERRNO(error), -!!error;
}
