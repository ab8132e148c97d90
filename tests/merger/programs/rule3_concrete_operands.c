// The sum is concrete on every path, and still depends on the choice before the fork.
#include "sources.h"

int main(void) {
    unsigned base = toss() ? 6 : 2;
    FORK();
    unsigned sum = 3 * base + 1;
    FORK();
    assert(sum != 19); // bug
}
