#include "support.h"

void post(int weight) {
    assert(weight <= 30); /* bug: assertion */
}
