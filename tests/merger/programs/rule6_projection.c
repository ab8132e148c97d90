// The area is a square on the first paths, which no substitution can say of it alone.
#include "sources.h"

int main(void) {
    unsigned char side = number(), area;
    if (toss())
        area = side + 1;
    else
        area = side * side;
    FORK();
    assert(area != 2); // bug
}
