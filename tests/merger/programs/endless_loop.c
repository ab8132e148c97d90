// The first run never leaves the loop, and the bug in it is past the first bound.
#include "sources.h"

int main(void) {
    assert(!toss()); // bug
    for (unsigned round = 0;; round++)
        if (toss())
            assert(round != 20); // bug
}
