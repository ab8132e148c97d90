// Finding the first bug retires its own guards, and must leave those of the second.
#include "sources.h"

int main(void) {
    int late = toss() ? 1 : 0, early = toss() ? 1 : 0;
    FORK();
    assert(!early); // bug
    assert(!late); // bug
}
