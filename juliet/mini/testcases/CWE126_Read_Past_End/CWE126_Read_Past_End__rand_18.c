/* A goto skips the access. */
#include "support.h"

#ifndef OMITBAD
void bad(void) {
    int *prizes = new_cells(5);
    int ticket = rand() % 9;
    if (ticket > 5)
        goto done;
    show_number(prizes[ticket]); /* bug: out-of-bounds-read */
done:
    free(prizes);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *prizes = new_cells(5);
    int ticket = rand() % 9;
    if (ticket >= 5)
        goto done;
    show_number(prizes[ticket]);
done:
    free(prizes);
}
#endif
