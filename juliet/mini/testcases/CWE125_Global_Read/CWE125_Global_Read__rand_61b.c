#include "support.h"

int draw_up_to(int highest) {
    int drawn = rand();
    return drawn > highest ? highest : drawn;
}
