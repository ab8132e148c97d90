// The edit distance from 10 input bytes to a fixed word, which is never more than their length.
// unwind: 12
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);

#define N 10

static int least(int a, int b) { return a < b ? a : b; }

int main(void) {
    static const unsigned char word[N + 1] = "dictionary";
    int row[N + 1];
    for (int j = 0; j <= N; j++)
        row[j] = j;
    for (int i = 1; i <= N; i++) {
        unsigned char typed = __VERIFIER_nondet_uchar();
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= N; j++) {
            int above = row[j];
            if (typed == word[j - 1])
                row[j] = diagonal;
            else
                row[j] = 1 + least(diagonal, least(above, row[j - 1]));
            diagonal = above;
        }
    }
    assert(row[N] <= N);
    return 0;
}
