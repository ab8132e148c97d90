/* What the stand-ins for sockets share. */
#include "../support.h"

#include <netinet/in.h>
#include <sys/socket.h>

/* The program holds one end of a real socket pair, and the kernel keeps its flags and options.
   This is what the pair cannot know, since no address is ever used. */
struct channel {
    int other_end, family, type;
    struct sockaddr_in own, peer;
    int is_raw, is_bound, is_listening, is_connected, is_connecting;
    int has_sent, short_counts, has_ended, cannot_send;
};

/* Sets errno if there is none. */
struct channel *merger_channel(int descriptor);
int merger_waits(int descriptor);
/* `option` is SO_RCVTIMEO or SO_SNDTIMEO. */
int merger_times_out(int descriptor, int option);
void merger_tell_address(struct channel *, struct sockaddr_in *known, void *to, socklen_t *size);
/* The peer will send no more. */
void merger_end(struct channel *);
