/* The programs that the probes build. A macro chooses one. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
#if defined ADDRESS
    volatile char *block = malloc(1);
    block[count] = 0;
#elif defined UNDEFINED
    volatile int sum = INT_MAX;
    sum += count;
#elif defined LEAK
    /* A stale register could keep one block reachable. */
    for (int round = 0; round < 2; round++) {
        void *volatile block = malloc(7);
        block = NULL;
    }
#elif defined UNSET
    volatile char *block = malloc(1);
    if (*block) puts("set");
#elif defined TRACED
    int status = 1;
    if (fork() == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) _exit(0);
        perror("PTRACE_TRACEME");
        _exit(1);
    }
    wait(&status);
    return status != 0;
#endif
    return 0;
}
