/* when: socket */
/* Only a program that has sockets pays for their code in each read and write. */
#include "files.h"

ssize_t recv(int socket, void *to, size_t most, int flags);
ssize_t send(int socket, const void *bytes, size_t count, int flags);

ssize_t __merger_read_socket(int socket, void *to, size_t most) { return recv(socket, to, most, 0); }

ssize_t __merger_write_socket(int socket, const void *bytes, size_t count) {
    return send(socket, bytes, count, 0);
}
