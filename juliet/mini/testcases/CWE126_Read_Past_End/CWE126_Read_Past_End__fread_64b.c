#include "support.h"

void echo_reply(const void *request) {
    char payload[4] = "ping";
    char reply[16] = {0};
    memcpy(reply, payload, *(const int *)request); /* bug: out-of-bounds-read */
    show_number(reply[0]);
}
