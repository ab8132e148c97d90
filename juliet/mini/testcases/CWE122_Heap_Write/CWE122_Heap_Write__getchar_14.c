/* A comparison with a variable of another file picks the code that runs. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int *eggs = new_cells(12);
    int slot = getchar() - 'a';
    if (dozen == 12 && slot >= 0 && slot <= dozen)
        eggs[slot] = 1; /* bug: out-of-bounds-write */
    free(eggs);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *eggs = new_cells(12);
    int slot = getchar() - 'a';
    if (dozen == 12 && slot >= 0 && slot < dozen)
        eggs[slot] = 1;
    free(eggs);
}
#endif
