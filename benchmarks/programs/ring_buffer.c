// 64 pushes, pops and flushes of a ring buffer, whose count always agrees with its ends.
// unwind: 65
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);
extern int __VERIFIER_nondet_int(void);

#define SIZE 6

struct ring {
    int items[SIZE];
    int head, tail, count;
};

static int push(struct ring *r, int item) {
    if (r->count == SIZE)
        return 0;
    r->items[r->tail] = item;
    r->tail = (r->tail + 1) % SIZE;
    r->count++;
    return 1;
}

static int pop(struct ring *r, int *item) {
    if (r->count == 0)
        return 0;
    *item = r->items[r->head];
    r->head = (r->head + 1) % SIZE;
    r->count--;
    return 1;
}

int main(void) {
    struct ring ring = {0};
    int last = 0;
    for (int i = 0; i < 64; i++) {
        unsigned char operation = __VERIFIER_nondet_uchar();
        if (operation == 0) {
            push(&ring, __VERIFIER_nondet_int());
        } else if (operation == 1) {
            pop(&ring, &last);
        } else {
            ring.head = ring.tail;
            ring.count = 0;
        }
        assert((ring.head + ring.count) % SIZE == ring.tail);
    }
    return last == 7;
}
