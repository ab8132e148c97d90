#include "support.h"

void to_hall(int *shelves, int shelf);

void to_depot(int *shelves, int shelf) {
    to_hall(shelves, shelf);
}
