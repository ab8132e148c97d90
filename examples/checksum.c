// A long search without a bug, for --jobs. Each bit of a message changes a checksum, which never
// becomes zero. Paths that have the same checksum after the same number of bits can be merged.
#include <stdlib.h>

#ifndef BITS
#define BITS 8
#endif
#define PRIME 1009

int main(void)
{
    unsigned sum = 2;
    for (int i = 0; i < BITS; i++) {
        if (rand() % 2)
            sum = sum * sum * 3 % PRIME;
        else
            sum = sum * 11 % PRIME;
    }
    return PRIME / sum;
}
