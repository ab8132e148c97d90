// Sorts a heap array by insertion, again and again.
#include <stdio.h>
#include <stdlib.h>

struct vector { unsigned *items; int count; };

static void sort(struct vector *vector) {
    unsigned *items = vector->items;
    for (int next = 1; next < vector->count; next++) {
        unsigned held = items[next];
        int at = next;
        for (; at > 0 && items[at - 1] > held; at--)
            items[at] = items[at - 1];
        items[at] = held;
    }
}

int main(void) {
    struct vector vector = {malloc(4000 * sizeof(unsigned)), 4000};
    unsigned state = 1, middles = 0;
    for (int round = 0; round < 30; round++) {
        for (int i = 0; i < vector.count; i++)
            vector.items[i] = state = state * 1664525u + 1013904223u;
        sort(&vector);
        middles ^= vector.items[2000];
    }
    printf("%u\n", middles);
    free(vector.items);
    return 0;
}
