/* Books a locker at the baths. docs/algorithm.md follows the search through it.
 *
 *     merger explain examples/lockers.c --interpolation core --out graphs */
#include <stdio.h>
#include <stdlib.h>

static char taken[8];
static int people = 1;

int main(void)
{
    int locker = 0;
    if (rand() % 2) {
        locker = getchar() - '0';
        people = 2;
    }
    if (rand() % 2)
        puts("Towels are free.");
    else
        puts("Towels cost extra.");
    printf("%d each\n", 300 / people);
    if (locker >= 0 && locker <= 8)
        taken[locker] = 1;
    return 0;
}
