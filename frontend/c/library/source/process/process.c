/* Who the process is, and where its standard descriptors lead, are input. */
#include "library.h"

/* functions: getpid getppid getuid geteuid
   explored: is any number
   impossible: changes, or is the process's own parent */
/* functions: isatty
   exact: fails for a closed descriptor
   explored: says no; finds that a file is a terminal
   impossible: changes its answer */

enum { LAST_PID = 1 << 22 };
static long own = -1, parent = -1;

int getpid(void) {
    if (own < 0)
        own = __merger_draw("getpid", 1, LAST_PID), __VERIFIER_assume(own != parent);
    return (int)own;
}

/* An orphan gets another parent. */
int getppid(void) {
    parent = (long)__merger_answer("getppid", 0, LAST_PID, WHEN(parent < 0, 0, parent));
    __VERIFIER_assume(own != parent);
    return (int)parent;
}

#define USER(source)        \
    static long drawn = -1; \
    return (unsigned)(drawn < 0 ? drawn = __merger_draw(source, 0, 0xfffffffe) : drawn)

unsigned getuid(void) { USER("getuid"); }
unsigned geteuid(void) { USER("geteuid"); }

int isatty(int descriptor) {
    static int known[3], answers[3];
    if (!__merger_is_open(descriptor))
        return FAIL(EBADF, 0);
    if (descriptor <= 2 && !known[descriptor])
        known[descriptor] = 1, answers[descriptor] = (int)HAPPENS("isatty");
    int answer = descriptor <= 2 ? answers[descriptor] : __merger_is_terminal(descriptor);
    return errno = (int)WHEN(answer, errno, ENOTTY), answer;
}
