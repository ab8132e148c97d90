// A long search without a bug, for --jobs. Each bit of a message changes a checksum, and the paths
// that come to the same checksum after the same number of bits can be merged.
#include <stdlib.h>

#ifndef BITS
#define BITS 10
#endif
#define MODULUS 1009

int main(void)
{
    static char seen[MODULUS];
    unsigned sum = 1;
    for (int i = 0; i < BITS; i++) {
        if (rand() % 2)
            sum = (sum * sum + 3) % MODULUS;
        else
            sum = (sum * 7 + 1) % MODULUS;
    }
    return seen[sum];
}
