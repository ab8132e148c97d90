#include "support.h"

void to_shelf(int *shelves, int shelf);

void to_aisle(int *shelves, int shelf) {
    to_shelf(shelves, shelf);
}
