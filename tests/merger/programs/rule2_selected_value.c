// No input flows into the slot. It only chooses between two constants.
#include "sources.h"

static int slot;
static void overshoot(int *where) { *where = 4; }

int main(void) {
    char shelf[4];
    if (toss())
        overshoot(&slot);
    FORK();
    shelf[slot] = 1; // bug
}
