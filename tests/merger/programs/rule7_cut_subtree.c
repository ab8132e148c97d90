// The first bound cuts the loop before anything has looked at the flag.
#include "sources.h"

int main(void) {
    int armed = toss() ? 1 : 0;
    int rounds = toss() ? 20 : 21; // a count that input cannot affect would not be cut so soon
    for (int round = 0; round < rounds; round++)
        FORK();
    assert(!armed); // bug
}
