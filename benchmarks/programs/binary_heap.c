// Fills a binary heap with 14 keys and empties it. No order of the keys leaves the array.
// unwind: 15
#include <assert.h>

extern int __VERIFIER_nondet_int(void);

#define CAPACITY 14

static int keys[CAPACITY];
static int size;

static void swap(int a, int b) {
    int held = keys[a];
    keys[a] = keys[b];
    keys[b] = held;
}

static void insert(int key) {
    int at = size++;
    keys[at] = key;
    while (at > 0 && keys[at] < keys[(at - 1) / 2]) {
        swap(at, (at - 1) / 2);
        at = (at - 1) / 2;
    }
}

static int take_least(void) {
    int least = keys[0], at = 0;
    keys[0] = keys[--size];
    while (2 * at + 1 < size) {
        int child = 2 * at + 1;
        if (child + 1 < size && keys[child + 1] < keys[child])
            child++;
        if (keys[at] <= keys[child])
            break;
        swap(at, child);
        at = child;
    }
    return least;
}

int main(void) {
    for (int i = 0; i < CAPACITY; i++)
        insert(__VERIFIER_nondet_int());
    for (int i = 0; i < CAPACITY; i++)
        take_least();
    assert(size == 0);
    return 0;
}
