#include "support.h"

void to_shelf(int *shelves, int shelf) {
    shelves[shelf] = 1; /* bug: out-of-bounds-write */
}
