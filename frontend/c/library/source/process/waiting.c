/* Waiting, in a program that has no handlers and no alarm. signals.c serves the others. */
#include "library.h"

int __merger_sleep(struct moment *time) {
    __merger_advance_clocks((size_t)time->seconds, (size_t)time->part);
    return 0;
}

int __merger_is_interrupted(int can_restart) { return 0; }

void __merger_raise_sigpipe(void) {
    __merger_beyond("SIGPIPE can end the program here; ignore it, or send with MSG_NOSIGNAL");
}
