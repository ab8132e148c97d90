/* After "may:" come all the kinds of fault that the analyses leave on a line. */
#include <setjmp.h>
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
#define any() __VERIFIER_nondet_int()
int table[8], sink;

static void counted(int n) {
    for (int i = 0; i < n >> 20; i++) sink = i; // may:
    for (int i = 0; i != 8; i++) table[i] = 0; // may:
    for (int i = 8; i--;) table[i] = 0; // may:
    for (int i = 7; i > 0; i--) for (int j = i; j > 0; j--) table[j - 1] = table[j]; // may:
    for (int k = 0, i = 0; i < 50; i++) { table[k] = 1; if (++k == 8) k = 0; } // may:
    for (int i = 0; i <= 8; i++) if (i == n) table[i] = 0; // may: write
    for (int i = n | 0x7ffffff0; i <= (n | 0x7ffffffe); i++) sink = i; // may: overflow
}

static void refined(int n) {
    if ((unsigned)n < 8) table[n] = 1; // may:
    if (n >= 0 && n < 8) table[n] = 1; // may:
    if (!(n < 0 || 7 < n)) table[7 - n] = 1; // may:
    table[rand() % 8] = table[n & 7]; // may:
    if ((unsigned char)n < 8) table[n] = 1; // may: write
    if (n < 8) table[n % 8] = 1; // may: write
}

static void operators(int n) {
    sink = n / 3 + n % 5; // may:
    if (n > 0) sink = 100 / n; // may:
    sink = (n & 255) << (n & 15); // may:
    if (n > -5) sink = -n; // may:
    if (n < 0) sink = n / -1; // may: overflow
    sink = 1 << (n & 31); // may: shift
    sink = 100 / (n & 3); // may: zero
}

static void conversions(int n) {
    unsigned char byte = n & 255; // may:
    unsigned sum = byte + 1u; // may:
    signed char small = byte; // may: lossy
    sink = sum - 2 > 9 && small; // may: wrap
}

static int pick(void) { return rand() & 3; }
static void clear(int *items, int count) { for (int i = 0; i < count; i++) items[i] = 0; } // may:
static void put(int *items, int at) { items[at] = 0; } // may: write
static void indirect(int at) { table[at] = 0; } // may: write

static void calls(int n) {
    int few[4];
    void (*pointer)(int) = indirect;
    clear(table, 4), clear(few, pick() + 1), put(table, n & 7), put(few, 0);
    indirect(0), pointer(n & 15), put(few, n & 7);
}

static void lives(int n) {
    int *kept = malloc(8), *freed = malloc(8), *outer = table;
    kept[1] = 1; // may:
    if (n == 1) free(freed);
    freed[1] = 1; // may: freed
    { int inner[2]; if (n == 2) outer = inner; outer[1] = 1; } // may:
    outer[1] = 1; // may: write null scope crash
    char *text = n == 3 ? "ab" : (char *)kept;
    text[1] = 0; // may: crash
    *(int *)(long)(n & 8) = 0; // may: write null freed scope crash
}

static void strays(int n) {
    int *far = table + 100000 * (n & 1), *back = far - 100000 * (n & 1), *fixed = table + 100000;
    fixed[-99999] = 1; // may:
    if (back == table && far != fixed + 1) sink = (int)(far - back);
    back[n & 15] = 1; // may: write
}

static void filling(int n) {
    int full[6], early[6], gaps[6], late[6], part[6];
    for (int i = 0; i < 6; i++) full[i] = n;
    if (full[rand() % 6]) sink = 1; // may:
    for (int i = 0; i < 3; i++) part[i] = 1;
    if (part[2]) sink = 1; // may:
    for (int i = 0; i < 6 && i != n; i++) early[i] = 1;
    if (early[4]) sink = 1; // may: unset
    for (int i = 0; i < 6; i++) if (i + 6 != n) gaps[i] = 1;
    if (gaps[1]) sink = 1; // may: unset
    for (int i = 0; i < 6; i++) { if (n == 8 && late[i]) sink = 1; late[i] = 1; } // may: unset
}

static void recurrence(int n) {
    unsigned ways[9];
    ways[0] = 1;
    ways[1] = (unsigned)n;
    for (int i = 2; i < 9; i++) ways[i] = ways[i - 1] > 5 ? 1 : ways[i - 2]; // may:
}

static void renewed(int n) {
    for (int round = 0; round < 2; round++) {
        int cell[2];
        if (!round || n != 1) cell[1] = 1;
        if (cell[1]) sink = 1; // may: unset
    }
}

static jmp_buf landing;
static void leap(int n) { if (n & 1) longjmp(landing, 1); }

static void jumps(int n) {
    int at = 0, skipped;
    if (setjmp(landing))
        table[at] = 1; // may: write
    if (at) return;
    at = 8, leap(n);
    if (n & 2) skipped = 1;
    table[skipped] = 1; // may: write unset
}

int main(void) {
    int which = any(), n = any();
    switch (which) {
    case 0: counted(n); break;
    case 1: refined(n); break;
    case 2: operators(n); break;
    case 3: conversions(n); break;
    case 4: calls(n); break;
    case 5: lives(n); break;
    case 6: strays(n); break;
    case 7: filling(n); break;
    case 8: recurrence(n); break;
    case 9: renewed(n); break;
    case 10: jumps(n); break;
    }
    return 0;
}
