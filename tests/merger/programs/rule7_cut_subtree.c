// The first bound cuts the loop before anything has looked at the flag.
#include "sources.h"

int main(void) {
    int armed = toss() ? 1 : 0;
    for (int round = 0; round < 20; round++)
        FORK();
    assert(!armed); // bug
}
