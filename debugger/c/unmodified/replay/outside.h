/* Shared by the stand-ins for sockets, clocks and signals. They have no code in common with the
   models, so that a model's mistake is not confirmed by itself. */
#include "support.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <time.h>

#define FAIL(error) (errno = (error), -1)
#define SECOND 1000000000l

/* The answer, which must lie in this range. */
long merger_between(const char *source, long least, long most, long usual);
#define HAPPENS(source) merger_between(source, 0, 1, 0)
/* The answer, which must be one of the numbers. The first is the usual one. Later zeros are void. */
int merger_one_of(const char *source, const int *numbers, size_t count);
#define ONE_OF(source, ...) \
    merger_one_of(source, (int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__} / sizeof(int))

/* Reads the bytes, since the kernel would only give EFAULT. */
void merger_touch(const void *bytes, size_t count);

void merger_pass_time(struct timespec time);
/* Returns whether a handler cut it short, and leaves the rest in `time`. */
int merger_sleep(struct timespec *time);
int merger_is_interrupted(int can_restart);

/* The program holds one end of a real socket pair, and the kernel keeps its flags and options.
   This is what the pair cannot know, since no address is ever used. */
struct channel {
    int other_end, family, type;
    struct sockaddr_in own, peer;
    int is_raw, is_bound, is_listening, is_connected, is_connecting;
    int has_sent, short_counts, has_ended, cannot_send;
};

int __merger_is_socket(int descriptor);
/* Sets errno if there is none. */
struct channel *merger_channel(int descriptor);
int merger_waits(int descriptor);
/* `option` is SO_RCVTIMEO or SO_SNDTIMEO. */
int merger_times_out(int descriptor, int option);
void merger_tell_address(struct channel *, struct sockaddr_in *known, void *to, socklen_t *size);
/* The peer will send no more. */
void merger_end(struct channel *);

#define RUNS_OUT(call) (MERGER_FAIL_ALLOCATIONS && HAPPENS(call " fails") && (errno = ENOMEM))

/* Whether the witness makes an opened file a pipe or a device, and whether a terminal. */
int merger_may_wait(int descriptor);
int merger_is_terminal(int descriptor);
