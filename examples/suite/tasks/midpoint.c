// The midpoint of two indices lies between them, unless their sum overflows.
extern int __VERIFIER_nondet_int(void);

int main(void) {
    int low = __VERIFIER_nondet_int(), high = __VERIFIER_nondet_int();
    if (low < 0 || high < low)
        return 0;
    return (low + high) / 2 == low;
}
