// 512 short paths, of which no two reach a decision with the same call stack.
extern _Bool __VERIFIER_nondet_bool(void);
extern unsigned char __VERIFIER_nondet_uchar(void);

static const char table[768];

static int walk(int depth, int leaf) {
    if (depth == 0)
        return table[leaf + __VERIFIER_nondet_uchar()];
    if (__VERIFIER_nondet_bool())
        return walk(depth - 1, 2 * leaf + 1);
    return walk(depth - 1, 2 * leaf);
}

int main(void) { return walk(9, 0); }
