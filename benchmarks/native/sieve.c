// Counts the primes below a million, many times.
#include <stdio.h>

enum { LIMIT = 1000000 };
static char composite[LIMIT];

int main(void) {
    int primes = 0;
    for (int round = 0; round < 30; round++) {
        for (int i = 0; i < LIMIT; i++)
            composite[i] = 0;
        for (int i = 2; i < LIMIT; i++)
            if (!composite[i]) {
                primes++;
                for (int multiple = 2 * i; multiple < LIMIT; multiple += i)
                    composite[multiple] = 1;
            }
    }
    printf("%d\n", primes);
    return 0;
}
