// 2^14 paths, of which nothing is used later.
#include "sources.h"

int main(void) {
    for (int round = 0; round < 14; round++)
        FORK();
}
