/* when: atexit */
#include "library.h"

/* functions: exit _exit _Exit atexit
   exact: runs the handlers in reverse; skips the handlers */

__attribute__((noreturn)) void __real_exit(int status);

enum { MOST_HANDLERS = 32 };
static void (*handlers[MOST_HANDLERS])(void);
static int count;

int atexit(void (*handler)(void)) {
    if (count == MOST_HANDLERS)
        __merger_beyond("atexit is called more than 32 times");
    handlers[count++] = handler;
    return 0;
}

void exit(int status) {
    while (count)
        handlers[--count]();
    __real_exit(status);
}
