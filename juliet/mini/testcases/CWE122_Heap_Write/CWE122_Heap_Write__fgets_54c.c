#include "support.h"

void to_aisle(int *shelves, int shelf);

void to_hall(int *shelves, int shelf) {
    to_aisle(shelves + 1, shelf);
}
