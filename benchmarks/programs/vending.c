// A vending machine that runs for ever. It tries to sell a tenth can of nine.
// unwind: 40
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);

#define PRICE 35

int main(void) {
    int credit = 0, cans = 9, servicing = 0;
    for (;;) {
        unsigned char key = __VERIFIER_nondet_uchar();
        if (key == 'x')
            return 0;
        if (servicing) {
            if (key == 'r')
                cans = 9;
            else if (key == 's')
                servicing = 0;
            continue;
        }
        if (key == 'd' && credit < PRICE) {
            credit += 10;
        } else if (key == 'q' && credit < PRICE) {
            credit += 25;
        } else if (key == 'c') {
            credit = 0;
        } else if (key == 's' && credit == 0) {
            servicing = 1;
        } else if (key == 'v' && credit >= PRICE && cans >= 0) {
            credit -= PRICE;
            cans--;
            assert(cans >= 0); // bug: assertion
        }
    }
}
