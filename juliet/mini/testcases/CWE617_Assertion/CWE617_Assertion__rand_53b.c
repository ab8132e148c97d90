#include "support.h"

void wrap(int weight);

void pack(int weight) {
    wrap(weight + 3);
}
