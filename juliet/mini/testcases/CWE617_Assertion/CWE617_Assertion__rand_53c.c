#include "support.h"

void post(int weight);

void wrap(int weight) {
    post(weight + 1);
}
