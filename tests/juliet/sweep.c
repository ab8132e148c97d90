/* Runs one half of a mini case on many inputs, small ones first: sweep bad|good SOURCE. */
#include <limits.h>

#include "support.h"

static int rand_is_the_source, value, coins;

int __wrap_rand(void) {
    if (rand_is_the_source)
        return value & INT_MAX;
    int coin = coins & 1;
    coins >>= 1;
    return coin;
}

static void run(void (*half)(void), const char *source, int input) {
    char text[16] = {(char)input};
    int length = strcmp(source, "fgets") == 0 ? sprintf(text, "%d\n", input) : 1;
    for (int tosses = 0; tosses < 4; tosses++) {
        value = input;
        coins = tosses;
        stdin = fmemopen(text, length, "r");
        half();
        half(); /* at the end of stdin */
        fclose(stdin);
    }
}

int main(int count, char **arguments) {
    assert(count == 3);
    void (*half)(void) = strcmp(arguments[1], "bad") == 0 ? bad : good;
    rand_is_the_source = strcmp(arguments[2], "rand") == 0;
    for (int input = 0; input < 300; input++)
        run(half, arguments[2], input);
    for (int input = -1; input > -300; input--)
        run(half, arguments[2], input);
    run(half, arguments[2], INT_MAX);
    run(half, arguments[2], INT_MIN);
    return 0;
}
