// What a function without a model makes of its argument is unknown to the engine.
#include "sources.h"

long a64l(const char *);

int main(void) {
    const char *digits = toss() ? "z" : "A";
    FORK();
    assert(a64l(digits) != 63); // bug
}
