// The round is not watched, so only the key tells the rounds apart.
#include "sources.h"

int main(void) {
    int armed = 0;
    for (int round = 0; round < 3; round++) {
        if (round == 0 && toss())
            armed = 1;
        FORK();
        if (round == 1)
            assert(!armed); // bug
    }
}
