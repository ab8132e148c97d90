#include "support.h"

void show_sheet(int sheet) {
    int words[4] = {120, 340, 310, 90};
    show_number(words[sheet]); /* bug: out-of-bounds-read */
}
