// Each level has a reason to tell more paths apart than the one before it.
#include "sources.h"

int printf(const char *, ...);

int main(void) {
    char row[4];
    int index = 0, shown = 0;
    if (toss())
        index += 3;
    if (toss())
        index += 1;
    for (int round = 0; round < 2; round++)
        if (toss())
            shown += 1 + round;
    FORK();
    FORK();
    printf("%d\n", shown);
    row[index] = 0; // bug
}
