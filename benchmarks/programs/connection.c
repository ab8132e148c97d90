// A server's side of a connection, over 40 events. Data is only ever counted on an open one.
// unwind: 41
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);

enum state { LISTEN, HALF_OPEN, OPEN, DRAINING, LINGER };
enum event { SYN, ACK, DATA, FIN, RESET, TIMEOUT };

struct connection {
    enum state state;
    int retries;
    int unread;
};

static void reset(struct connection *c) {
    c->state = LISTEN;
    c->retries = 0;
    c->unread = 0;
}

static void handle(struct connection *c, int event) {
    if (event == RESET) {
        reset(c);
        return;
    }
    switch (c->state) {
    case LISTEN:
        if (event == SYN)
            c->state = HALF_OPEN;
        break;
    case HALF_OPEN:
        if (event == ACK) {
            c->state = OPEN;
            c->retries = 0;
        } else if (event == TIMEOUT && ++c->retries == 3) {
            reset(c);
        }
        break;
    case OPEN:
        if (event == DATA && c->unread < 4)
            c->unread++;
        else if (event == ACK && c->unread > 0)
            c->unread--;
        else if (event == FIN)
            c->state = c->unread ? DRAINING : LINGER;
        break;
    case DRAINING:
        if (event == ACK && --c->unread == 0)
            c->state = LINGER;
        break;
    case LINGER:
        if (event == TIMEOUT)
            c->state = LISTEN;
        break;
    }
}

int main(void) {
    static const int backoff[3] = {1, 2, 4};
    struct connection c;
    int waited = 0;
    reset(&c);
    for (int i = 0; i < 40; i++) {
        handle(&c, __VERIFIER_nondet_uchar());
        waited += backoff[c.retries];
        assert(c.unread == 0 || c.state == OPEN || c.state == DRAINING);
    }
    return waited > 100;
}
