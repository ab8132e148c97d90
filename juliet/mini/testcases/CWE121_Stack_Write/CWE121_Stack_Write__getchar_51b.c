#include "support.h"

void underline(int width) {
    char rule[8] = {0};
    memset(rule, '-', width); /* bug: out-of-bounds-write */
    show_number(rule[0]);
}
