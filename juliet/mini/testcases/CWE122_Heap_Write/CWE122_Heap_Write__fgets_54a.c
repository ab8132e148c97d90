/* The value is handed down through five files. */
#include "support.h"

void to_depot(int *shelves, int shelf);

#ifndef OMITBAD
void bad(void) {
    int *shelves = new_cells(8);
    int shelf = read_number();
    if (shelf >= 0 && shelf < 8)
        to_depot(shelves, shelf);
    free(shelves);
}
#endif

#ifndef OMITGOOD
void good(void) {
    int *shelves = new_cells(8);
    int shelf = read_number();
    if (shelf >= 0 && shelf < 7)
        to_depot(shelves, shelf);
    free(shelves);
}
#endif
