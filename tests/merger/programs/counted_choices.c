// 2^12 paths and 13 sums, all within the array.
#include "sources.h"

int main(void) {
    char tally[13];
    int heads = 0;
    for (int round = 0; round < 12; round++)
        if (toss())
            heads++;
    tally[heads] = 1;
}
