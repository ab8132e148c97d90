// Passes results through locals whose address is taken.
#include <stdio.h>

struct point { int x, y; };

static void divide(int number, int by, int *quotient, int *remainder) {
    *quotient = number / by;
    *remainder = number % by;
}

static int distance(const struct point *point) { return point->x + point->y; }

static int fold(int number) {
    int quotient, remainder;
    divide(number, 1000, &quotient, &remainder);
    struct point point = {quotient, remainder};
    return distance(&point);
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 30000000; i++)
        sum += fold(i);
    printf("%ld\n", sum);
    return 0;
}
