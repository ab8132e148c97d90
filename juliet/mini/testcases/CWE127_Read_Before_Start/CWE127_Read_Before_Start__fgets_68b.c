#include "support.h"

extern int days_ago;

void show_history(void) {
    int degrees[7] = {9, 11, 14, 12, 8, 7, 10};
    show_number(degrees[6 - days_ago]); /* bug: out-of-bounds-read */
}
