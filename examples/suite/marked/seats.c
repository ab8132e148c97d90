// Books a seat in a row of eight, and lets one number too many through.
// args: --stdin-bytes 4
// paths: 40
#include <stdio.h>

int main(void) {
    char taken[8] = {0};
    for (int option = 0; option < 3; option++) {
        if (getchar() == 'y')
            puts("noted");
    }
    int seat = getchar() - '0';
    if (seat < 0 || seat > 8)
        return 1;
    taken[seat] = 1; // bug: out-of-bounds-write
    return taken[0];
}
