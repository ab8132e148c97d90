// The same branch leads on to different code for each caller.
#include "sources.h"

static void rest(void) { FORK(); }

int main(void) {
    if (toss()) {
        rest();
        assert(0); // bug
    } else {
        rest();
    }
}
