/* What read and write share with the files that deal with each kind of descriptor. */
#include "files.h"

ssize_t __merger_read_opened(int descriptor, void *to, size_t most, long number);
ssize_t __merger_write_opened(int descriptor, const void *bytes, size_t count);
ssize_t __merger_read_socket(int socket, void *to, size_t most);
ssize_t __merger_write_socket(int socket, const void *bytes, size_t count);
/* The errors that the outside world can give a write. */
long __merger_errors_of_opened(int descriptor);

/* How many of `most` bytes a read may take, or -1 with errno set. */
ssize_t __merger_offer_to_read(long number, size_t most, long errors, int may_be_short);
